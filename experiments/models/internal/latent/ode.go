// Package latent holds what the continuous models have in common: a state that an ODE moves through
// time and a decoder turns into a field, and the samples of points that they train on.
package latent

import (
	"slices"

	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/layers"
)

// Integration holds the settings of a latent ODE's solver.
type Integration struct {
	Integrator string `json:"integrator" validate:"oneof=euler midpoint rk4" doc:"The latent ODE's solver: euler, midpoint or rk4."`
	Substeps   int    `json:"substeps" validate:"min=1,max=64" doc:"Solver steps for each frame."`
}

// Evaluations returns how often the ODE's network runs for each frame.
func (i Integration) Evaluations() int {
	solver, _ := layers.IntegratorNamed(i.Integrator) // the tag allows no other names
	return i.Substeps * len(solver.B)
}

// A Derivative takes states [batch, shape...] to their rates of change.
type Derivative = func(states graphs.Node) graphs.Node

// An ODE is a continuous model, less the way from observations to its first state.
// A family sets the exported fields down to PosesOf, and then calls Init.
type ODE struct {
	Space
	Integration
	Shape []int // of one state

	// Dynamics returns the ODE for a rollout from states [batch, shape...], with parameters [batch, parameter] or nil.
	Dynamics func(s graphs.Scope, start, context graphs.Node) Derivative
	// Decode takes states [count, shape...] and points [group, axis, point] to [count, channel, point].
	Decode func(s graphs.Scope, states, points graphs.Node) graphs.Node
	// PosesOf returns a state's poses. It is nil for a model without any.
	PosesOf func(state []float32) []models.Pose

	Store *graphs.Weights

	solver   layers.Integrator
	steppers batching.Teams[int, stepper]
	decoders batching.Teams[[2]int, decoder]
}

// Init makes the weights, by compiling the plans for a forecast once.
func (m *ODE) Init() (err error) {
	if m.solver, err = layers.IntegratorNamed(m.Integrator); err != nil {
		return err
	}
	m.Store, m.steppers, m.decoders = graphs.NewWeights(m.Seed), batching.Teams[int, stepper]{}, batching.Teams[[2]int, decoder]{}
	_, _, err = graphs.Compile(m.Store, func(s graphs.Scope) bool {
		m.newStepper(s, 1)
		m.newDecoder(s, 1, 1)
		return true
	})
	return err
}

// Weights implements models.Model.
func (m *ODE) Weights() []*graphs.Tensor { return m.Store.Tensors() }

// BatchOf returns the shape of so many states.
func (m *ODE) BatchOf(count int) []int { return slices.Concat([]int{count}, m.Shape) }

// Advance moves states on by spans [batch], in so many steps.
func (m *ODE) Advance(f Derivative, states, spans graphs.Node, steps int) graphs.Node {
	spans = graphs.Reshape(spans, slices.Concat([]int{-1}, slices.Repeat([]int{1}, len(m.Shape)))...)
	return m.solver.Advance(f, states, spans, steps)
}

// Rollout follows states [batch, shape...] through a sample's frames, to [batch*frame, shape...].
func (m *ODE) Rollout(s graphs.Scope, start graphs.Node, x *Sample) graphs.Node {
	states := []graphs.Node{start}
	if x.Frames > 1 {
		f := m.Dynamics(s, start, x.Context.Node)
		for k := 1; k < x.Frames; k++ {
			states = append(states, m.Advance(f, states[k-1], graphs.Slice(x.Spans.Node, 1, k, k+1), m.Substeps))
		}
	}
	return graphs.Reshape(graphs.Concat(1, states...), m.BatchOf(-1)...)
}
