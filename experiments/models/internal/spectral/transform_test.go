package spectral

import (
	"fmt"
	"testing"

	"github.com/fieldcast/fieldcast/graphs/graphtest"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

func TestTwoStagesAgreeWithOne(t *testing.T) {
	const fields = 2
	for _, c := range []struct {
		basis Basis
		grid  []int
	}{
		{Basis{{105, 1, true}, {81, 1, true}}, []int{208, 176}},
		{Basis{{170, 1, false}, {160, 1, false}}, []int{176, 160}},
		{Basis{{3, 1, false}, {90, 1, true}, {2, 1, true}}, []int{5, 272, 3}},
	} {
		for _, odd := range []parity{0, 1, 2, 3} {
			staged := c.basis.transform(c.basis.Lines(c.grid), odd, odd == 1 || odd == 2)
			plain := Transform{staged.waves, make([]*factors, len(c.grid))}
			if staged.factors[1] == nil {
				t.Fatalf("%v has no stages", c.basis)
			}
			coefficients, points := staged.sizes()
			var results [2][2][]float32
			for i, transform := range []Transform{staged, plain} {
				results[i] = [2][]float32{random(fields * points), random(fields * coefficients)}
				transform.Expand(results[i][0], random(fields*coefficients), random(transform.Scratch(fields)))
				transform.Contract(results[i][1], random(fields*points), random(transform.Scratch(fields)))
			}
			for i, name := range []string{"expand", "contract"} {
				graphtest.Close(t, fmt.Sprint(name, c.basis, odd), graphtest.Widen(results[0][i]), graphtest.Widen(results[1][i]), 1e-5)
			}
		}
	}
}

func BenchmarkTransform(b *testing.B) {
	for _, size := range [][2]int{{33, 64}, {33, 96}, {65, 128}, {53, 160}, {81, 208}, {129, 256}, {257, 512}} {
		basis, grid := Basis{{size[0], 1, true}, {size[0], 1, true}}, []int{size[1], size[1]}
		staged := basis.synthesis(grid)
		for i, transform := range []Transform{staged, {staged.waves, make([]*factors, 2)}} {
			b.Run(fmt.Sprint(size, []string{"chosen", "plain"}[i]), func(b *testing.B) {
				values, coefficients, scratch := random(kernels.Size(grid)), random(basis.Blocks()*basis.Modes()), random(transform.Scratch(1))
				spare := make([]float32, len(coefficients))
				for b.Loop() {
					transform.Expand(values, coefficients, scratch)
					transform.Contract(spare, values, scratch)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(values)), "ns/point")
			})
		}
	}
}
