package layers

import (
	"fmt"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// An Integrator is an explicit Runge-Kutta method, given by its Butcher tableau. Gradients pass through its steps.
type Integrator struct {
	Name  string
	Order int
	A     [][]float32 // a row for each stage but the first: the weights of the earlier stages' rates
	B     []float32   // the weights of all the stages' rates in the step
}

// IntegratorNamed returns the integrator "euler", "midpoint" or "rk4".
func IntegratorNamed(name string) (Integrator, error) {
	for _, m := range []Integrator{
		{Name: "euler", Order: 1, B: []float32{1}},
		{Name: "midpoint", Order: 2, A: [][]float32{{0.5}}, B: []float32{0, 1}},
		{Name: "rk4", Order: 4, A: [][]float32{{0.5}, {0, 0.5}, {0, 0, 1}}, B: []float32{1. / 6, 1. / 3, 1. / 3, 1. / 6}},
	} {
		if m.Name == name {
			return m, nil
		}
	}
	return Integrator{}, fmt.Errorf("there is no integrator %q; use euler, midpoint or rk4", name)
}

// Advance integrates d state/dt = f(state) over span, in equal steps. The span is a node that broadcasts
// against the state, so each sample may have its own, and it need not be whole.
func (m Integrator) Advance(f func(state graphs.Node) graphs.Node, state, span graphs.Node, steps int) graphs.Node {
	graphs.Require(steps > 0, "an integrator takes 1 or more steps, not %d", steps)
	graphs.Require(len(m.B) == len(m.A)+1, "the tableau of the integrator %q needs one more weight in B than rows in A", m.Name)
	span = graphs.Expand(span, graphs.Shape(state)...)
	for range steps {
		var rates []graphs.Node
		after := func(weights []float32) graphs.Node {
			graphs.Require(len(weights) <= len(rates), "a stage of the integrator %q depends on itself or a later one", m.Name)
			terms := []graphs.Term{{Factor: 1, Node: state}}
			for i, w := range weights {
				if w != 0 {
					terms = append(terms, graphs.Term{Factor: w / float32(steps), Node: rates[i]})
				}
			}
			return graphs.Combine(terms...)
		}
		rates = append(rates, graphs.Mul(span, f(state)))
		for _, row := range m.A {
			rates = append(rates, graphs.Mul(span, f(after(row))))
		}
		state = after(m.B)
	}
	return state
}

// WithContext appends a context [batch, parameter], which may be nil, to the last axis of x [batch, ..., width].
func WithContext(x, context graphs.Node) graphs.Node {
	if context == nil {
		return x
	}
	shape := graphs.Shape(x)
	shape[len(shape)-1] = graphs.Dim(context, 1)
	repeated := graphs.Expand(graphs.Reshape(context, shape[0], 1, -1), shape[0], kernels.Size(shape[1:len(shape)-1]), shape[len(shape)-1])
	return graphs.Concat(-1, x, graphs.Reshape(repeated, shape...))
}
