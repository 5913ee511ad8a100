package layers

import "github.com/fieldcast/fieldcast/graphs"

// A Field gives the rate of change of a state, in the state's shape.
type Field func(state graphs.Node) graphs.Node

// An Integrator is an explicit Runge-Kutta method. Gradients pass through its steps.
type Integrator struct {
	Name    string
	Order   int
	stages  [][]float32 // row i holds the weights of the rates before stage i+1
	weights []float32
}

// The integrators.
var (
	Euler    = Integrator{"euler", 1, nil, []float32{1}}
	Midpoint = Integrator{"midpoint", 2, [][]float32{{0.5}}, []float32{0, 1}}
	RK4      = Integrator{"rk4", 4, [][]float32{{0.5}, {0, 0.5}, {0, 0, 1}}, []float32{1. / 6, 1. / 3, 1. / 3, 1. / 6}}
)

// IntegratorNamed returns the integrator of that name, and abandons the build if there is none.
func IntegratorNamed(name string) Integrator {
	for _, m := range []Integrator{Euler, Midpoint, RK4} {
		if m.Name == name {
			return m
		}
	}
	graphs.Require(false, "there is no integrator %q; use euler, midpoint or rk4", name)
	return Integrator{}
}

// Advance integrates f from state over span, in equal steps. The span is a node that broadcasts
// against the state, so each sample may have its own, and it need not be whole.
func (m Integrator) Advance(f Field, state, span graphs.Node, steps int) graphs.Node {
	span = graphs.Expand(span, graphs.Shape(state)...)
	for range steps {
		var rates []graphs.Node
		after := func(weights []float32) graphs.Node {
			terms := []graphs.Term{{Factor: 1, Node: state}}
			for i, w := range weights {
				if w != 0 {
					terms = append(terms, graphs.Term{Factor: w / float32(steps), Node: rates[i]})
				}
			}
			return graphs.Combine(terms...)
		}
		rates = append(rates, graphs.Mul(span, f(state)))
		for _, row := range m.stages {
			rates = append(rates, graphs.Mul(span, f(after(row))))
		}
		state = after(m.weights)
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
	repeated := graphs.Expand(graphs.Reshape(context, shape[0], 1, -1), shape[0], graphs.Size(shape[1:len(shape)-1]), shape[len(shape)-1])
	return graphs.Concat(-1, x, graphs.Reshape(repeated, shape...))
}
