package dino

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
)

func TestFiltersEqualTheLayerByLayerDecoder(t *testing.T) {
	const groups, states, code, count = 2, 3, 5, 7
	f := filters{Width: 6, Depth: 2, Channels: 2, Frequency: 3}
	decode := func(v graphtest.Values, a, x []float64) (h []float64) {
		for l := range f.Depth + 1 {
			name := fmt.Sprint("filter", l)
			next := graphtest.Affine(append(slices.Clone(a), 1), v.Weight(name+"/shift"), nil)
			for i := 0; i < f.Width && l > 0; i++ {
				next[i] += floats.Dot(v.Weight(name + "/mix")[i*f.Width:][:f.Width], h)
			}
			phases := graphtest.Affine(x, v.Weight(name+"/waves"), nil)
			floats.Scale(f.Frequency, phases)
			floats.Mul(next, append(graphtest.Map(phases, math.Sin), graphtest.Map(phases, math.Cos)...))
			h = next
		}
		return h
	}
	graphtest.Check(t, graphtest.Case{
		Inputs: [][]int{{groups, states, code}, {groups, 2, count}},
		Build:  func(s graphs.Scope, in []graphs.Node) graphs.Node { return f.Apply(s, in[0], in[1]) },
		Oracle: func(v graphtest.Values) (y []float64) {
			for n := range groups * states * f.Channels * count {
				state, c, x := n/count/f.Channels, n/count%f.Channels, v.In[1][n/count/f.Channels/states*2*count+n%count:]
				h := decode(v, v.In[0][state*code:][:code], []float64{x[0], x[count]})
				y = append(y, floats.Dot(h, v.Weight("readout")[c*f.Width:][:f.Width])+v.Weight("bias")[c])
			}
			return y
		},
	})
}

func TestSwish(t *testing.T) {
	graphtest.Check(t, graphtest.Case{
		Inputs: [][]int{{3, 19}},
		Build:  func(s graphs.Scope, in []graphs.Node) graphs.Node { return swish(s, in[0]) },
		Oracle: func(v graphtest.Values) []float64 {
			k := math.Log1p(math.Exp(v.Weight("beta")[0]))
			return graphtest.Map(v.In[0], func(x float64) float64 { return x / (1 + math.Exp(-k*x)) / 1.1 })
		},
	})
}
