package latent

import (
	"math"
	"testing"

	"github.com/fieldcast/fieldcast/graphs"
)

func TestTableFollowsAdamW(t *testing.T) {
	table := NewTable("latents", 2, 1, graphs.AdamW{Decay: 0.5})
	table.Row(1)[0] = 1
	want, first, second := 1.0, 0.0, 0.0
	for i, g := range []float64{3, -1, 0.5} {
		table.Update(1, []float32{float32(g)}, 0.1)
		first, second = 0.9*first+0.1*g, 0.999*second+0.001*g*g
		n := float64(i + 1)
		want = 0.95*want - 0.1*first/(1-math.Pow(0.9, n))/math.Sqrt(second/(1-math.Pow(0.999, n)))
	}
	if got := table.Row(1)[0]; math.Abs(float64(got)-want) > 1e-6 || table.Row(0)[0] != 0 {
		t.Errorf("the rows are %v and %v, want 0 and %v", table.Row(0), got, want)
	}
}
