package grid

import (
	"math"
	"slices"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
)

func torus(grid ...int) datasets.Layout {
	return datasets.Layout{Axes: slices.Repeat([]datasets.Axis{{Max: 1, Periodic: true}}, len(grid)), Grid: grid, Fields: []datasets.Field{{}, {Vector: true}}}
}

func TestFillRecoversASmoothField(t *testing.T) {
	layout := torus(40, 32)
	l := newLattice(layout.Axes, layout.GridPoints())
	var want []float64
	field, random := make([]float32, len(l.cells)), graphs.Random(0, "seen", 0)
	for i := range field {
		want = append(want, math.Sin(2*math.Pi*float64(l.points[2*i]))+0.5*math.Cos(2*math.Pi*float64(l.points[2*i+1])))
		if field[i] = float32(want[i]); random.Float64() > 0.1 {
			field[i] = float32(math.NaN())
		}
	}
	l.fill(field)
	graphtest.Close(t, "the field from a tenth of its points", graphtest.Widen(field), want, 0.06)
}

// A checkpoint stores only the twin's width, so these must never change.
func TestWidthsMatchTheCliffordTwin(t *testing.T) {
	counts := map[bool][]float64{}
	for _, c := range []struct {
		name     string
		features features
		want     [2]int
	}{
		{"resnet", reals, [2]int{32, 32}}, {"cresnet", multivectors, [2]int{16, 16}}, {"cresnet-rot", rotational, [2]int{13, 16}},
		{"cresnet-eq", equivariant, [2]int{30, 30}}, {"fno", reals, [2]int{16, 16}}, {"cfno", multivectors, [2]int{8, 8}},
	} {
		kind, _ := models.Find(c.name)
		a := kind.Defaults().(architecture)
		n, parameters, err := network{common: a.shared(), family: a, task: models.Task{Layout: torus(16, 16), History: 2}, features: c.features}.matchTwin()
		if err != nil || [2]int{n.width, n.hidden} != c.want {
			t.Fatalf("%s is %+v (%v), want the widths %v", c.name, n, err, c.want)
		}
		counts[a.traits().spectral] = append(counts[a.traits().spectral], parameters)
	}
	for _, family := range counts {
		if slices.Max(family) > 1.05*slices.Min(family) {
			t.Errorf("the parameter counts %v differ by more than 5%%", family)
		}
	}
}
