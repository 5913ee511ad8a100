package dino

import (
	"fmt"
	"math"
	"runtime"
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

// BenchmarkYardstick times the gradient of 80 codes decoded at 1024 shared points, which the cores split.
func BenchmarkYardstick(b *testing.B) {
	b.Run("dino_decoder", func(b *testing.B) {
		optimiser, f := graphs.NewOptimiser("adam", graphs.NewWeights(0), graphs.AdamW{}), filters{Width: 64, Depth: 3, Channels: 1, Frequency: 1}
		trainer, err := graphs.NewTrainer(optimiser, 1024, runtime.GOMAXPROCS(0), func(s graphs.Scope, share graphs.Share) bool {
			points, values := s.Input(1, 2, share.Count), s.Input(1, 80, 1, share.Count)
			graphs.Normal(1)(graphs.Random(0, "points", 0), points.Data)
			graphs.Normal(1)(graphs.Random(0, "values", 0), values.Data)
			s.Minimise(graphs.MeanSquare(graphs.Sub(f.Apply(s, s.Weight("codes", graphs.Normal(1), 1, 80, 100), points.Node), values.Node)))
			return true
		})
		if err != nil {
			b.Fatal(err)
		}
		step := func() { trainer.Gradient(func(graphs.Share, bool) {}) }
		step() // touches every page
		for b.Loop() {
			step()
		}
	})
}
