package models

import (
	"slices"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/layers"
)

// Integration holds the settings of a latent ODE's solver.
type Integration struct {
	Integrator string `json:"integrator" validate:"oneof=euler midpoint rk4" doc:"The latent ODE's solver: euler, midpoint or rk4."`
	Substeps   int    `json:"substeps" validate:"min=1,max=16" doc:"Solver steps for each frame."`
}

// calls returns how often the ODE's network runs for each frame.
func (i Integration) calls() float64 {
	return float64(i.Substeps * layers.IntegratorNamed(i.Integrator).Order)
}

// A latentODE is what the continuous models have in common: a state that an ODE moves through time
// and a decoder turns into a field. A model adds the way from observations to the first state.
type latentODE struct {
	space
	Integration
	weights *graphs.Weights
	shape   []int // of one state

	// field returns the ODE for a rollout from states [batch, shape...], with parameters [batch, parameter] or nil.
	field func(s graphs.Scope, start, context graphs.Node) layers.Field
	// decode takes states [count, shape...] and points [group, axis, point] to [count, channel, point].
	decode func(s graphs.Scope, states, points graphs.Node) graphs.Node
	// poses returns a state's poses. It is nil for a model without any.
	poses func(state []float32) []Pose

	steppers teams[int, stepper]
	decoders teams[[2]int, decoder]
}

// create makes the weights, by compiling the plans for a forecast once.
func (m *latentODE) create() error {
	m.weights, m.steppers, m.decoders = graphs.NewWeights(m.Seed), teams[int, stepper]{}, teams[[2]int, decoder]{}
	_, _, err := graphs.Compile(m.weights, func(s graphs.Scope) bool {
		m.newStepper(s, 1)
		m.newDecoder(s, 1, 1)
		return true
	})
	return err
}

// Weights implements Model.
func (m *latentODE) Weights() []*graphs.Tensor { return m.weights.Tensors() }

// batchOf returns the shape of so many states.
func (m *latentODE) batchOf(count int) []int { return slices.Concat([]int{count}, m.shape) }

// advance moves states on by spans [batch], in so many steps.
func (m *latentODE) advance(f layers.Field, states, spans graphs.Node, steps int) graphs.Node {
	spans = graphs.Reshape(spans, slices.Concat([]int{-1}, slices.Repeat([]int{1}, len(m.shape)))...)
	return layers.IntegratorNamed(m.Integrator).Advance(f, states, spans, steps)
}

// rollout follows states [batch, shape...] through a sample's frames, to [batch*frame, shape...].
func (m *latentODE) rollout(s graphs.Scope, start graphs.Node, x sample) graphs.Node {
	states := []graphs.Node{start}
	if x.frames > 1 {
		f := m.field(s, start, x.context.Node)
		for k := 1; k < x.frames; k++ {
			states = append(states, m.advance(f, states[k-1], graphs.Slice(x.spans.Node, 1, k, k+1), m.Substeps))
		}
	}
	return graphs.Reshape(graphs.Stack(1, states...), m.batchOf(-1)...)
}
