package layers_test

import (
	"math"
	"testing"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
	"github.com/fieldcast/fieldcast/layers"
)

func integrators(t *testing.T) (all []layers.Integrator) {
	t.Helper()
	for _, name := range []string{"euler", "midpoint", "rk4"} {
		m, err := layers.IntegratorNamed(name)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, m)
	}
	return all
}

func TestBadIntegratorsAreRefused(t *testing.T) {
	if _, err := layers.IntegratorNamed("rk5"); err == nil {
		t.Error("rk5 is accepted")
	}
	for steps, m := range []layers.Integrator{0: {B: []float32{1}}, 1: {}, 2: {A: [][]float32{{1, 1}}, B: []float32{0, 1}}} {
		if _, _, err := graphs.Compile(graphs.NewWeights(1), func(s graphs.Scope) graphs.Node {
			return m.Advance(graphs.Detach, s.Input(1).Node, s.Input().Node, steps)
		}); err == nil {
			t.Errorf("%d steps of %+v are accepted", steps, m)
		}
	}
}

// On dz/dt = kz, a step of order n multiplies z by the first n+1 terms of exp(kh).
func TestIntegratorsOnALinearField(t *testing.T) {
	for _, m := range integrators(t) {
		t.Run(m.Name, func(t *testing.T) {
			graphtest.Check(t, graphtest.Case{
				Inputs: [][]int{{3, 5}, {5}, {3, 1}},
				Build: func(_ graphs.Scope, in []graphs.Node) graphs.Node {
					return m.Advance(func(z graphs.Node) graphs.Node { return graphs.Mul(z, in[1]) }, in[0], in[2], 3)
				},
				Oracle: func(v graphtest.Values) (y []float64) {
					for i, z := range v.In[0] {
						var growth float64
						for n := range m.Order + 1 {
							growth += math.Pow(v.In[1][i%5]*v.In[2][i/5]/3, float64(n)) / math.Gamma(float64(n+1))
						}
						y = append(y, z*growth*growth*growth)
					}
					return y
				},
			})
		})
	}
}

// dz/dt = z² from z = 1 reaches 1/(1 - t).
func TestIntegratorsConvergeAtTheirOrder(t *testing.T) {
	const span = 0.7
	for _, m := range integrators(t) {
		miss := func(steps int) float64 {
			z := graphtest.Evaluate(t, graphs.NewWeights(1), func(s graphs.Scope) graphs.Node {
				square := func(z graphs.Node) graphs.Node { return graphs.Mul(z, z) }
				return m.Advance(square, s.Constant([]float32{1}), s.Constant([]float32{span}), steps)
			})
			return math.Abs(z[0] - 1/(1-span))
		}
		steps := 32 / m.Order
		if order := math.Log2(miss(steps) / miss(2*steps)); math.Abs(order-float64(m.Order)) > 0.3 {
			t.Errorf("%s converges at order %.2f", m.Name, order)
		}
	}
}
