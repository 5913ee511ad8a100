package layers_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
	"github.com/fieldcast/fieldcast/graphs/kernels"
	"github.com/fieldcast/fieldcast/layers"
)

func TestDense(t *testing.T) {
	graphtest.Check(t, graphtest.Case{
		Inputs: [][]int{{3, 67, 5}},
		Build: func(s graphs.Scope, in []graphs.Node) graphs.Node {
			h := layers.Siren{Width: 19, Frequency: 2}.Apply(s.In("siren"), in[0])
			h = layers.Dense{Width: 7, Activation: kernels.GELU}.Apply(s.In("hidden"), h)
			return layers.Dense{Width: 1, NoBias: true}.Apply(s.In("out"), h)
		},
		Oracle: func(v graphtest.Values) (y []float64) {
			for x := range slices.Chunk(v.In[0], 5) {
				h := graphtest.Map(v.Dense("siren", floats.ScaleTo(make([]float64, 5), 2, x)), math.Sin)
				y = append(y, v.Dense("out", graphtest.Map(v.Dense("hidden", h), graphtest.GELU))...)
			}
			return y
		},
	})
}
