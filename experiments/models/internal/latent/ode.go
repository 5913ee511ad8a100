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

// A Flow is a Derivative that also depends on the known scalars [batch, scalar], which are nil if there are none.
// The features of any known fields are appended to the last axis of the states.
type Flow = func(states, scalars graphs.Node) graphs.Node

// An ODE is a continuous model, less the way from observations to its first state.
// A family sets the exported fields down to PosesOf, and then calls Init.
type ODE struct {
	Space
	Integration
	Shape []int // of one state

	// Dynamics returns the ODE for a rollout from states [batch, shape...].
	Dynamics func(s graphs.Scope, start graphs.Node) Flow
	// Encode takes known fields [batch, step, field, point] to [batch, step, latent, feature]. They lie at
	// points [group, axis, point], and count where mask [group, 1, point] is 1. It is nil for a model that reads none.
	Encode func(s graphs.Scope, fields, points, mask graphs.Node) graphs.Node
	// Decode takes states [count, shape...] and points [group, axis, point] to [count, channel, point].
	Decode func(s graphs.Scope, states, points graphs.Node) graphs.Node
	// PosesOf returns a state's poses. It is nil for a model without any.
	PosesOf func(state []float32) []models.Pose

	Store *graphs.Weights

	solver   layers.Integrator
	steppers batching.Teams[[2]int, stepper]
	decoders batching.Teams[[2]int, decoder]
}

// Init makes the weights, by compiling the plans for a forecast once.
func (m *ODE) Init() (err error) {
	if m.solver, err = layers.IntegratorNamed(m.Integrator); err != nil {
		return err
	}
	m.Store, m.steppers, m.decoders = graphs.NewWeights(m.Seed), batching.Teams[[2]int, stepper]{}, batching.Teams[[2]int, decoder]{}
	_, _, err = graphs.Compile(m.Store, func(s graphs.Scope) bool {
		m.newStepper(s, 1, 1)
		m.newDecoder(s, 1, 1)
		return true
	})
	return err
}

// Weights implements models.Model.
func (m *ODE) Weights() []*graphs.Tensor { return m.Store.Tensors() }

// BatchOf returns the shape of so many states.
func (m *ODE) BatchOf(count int) []int { return slices.Concat([]int{count}, m.Shape) }

// Advance moves states on by spans [batch], in so many steps, with what is known from step first on.
func (m *ODE) Advance(flow Flow, states, spans graphs.Node, known *Known, first, steps int) graphs.Node {
	spans = graphs.Reshape(spans, slices.Concat([]int{-1}, slices.Repeat([]int{1}, len(m.Shape)))...)
	if steps > 1 {
		spans = graphs.Scale(spans, 1/float32(steps))
	}
	for step := range steps {
		states = m.solver.Advance(known.during(flow, first+step), states, spans, 1)
	}
	return states
}

// Rollout follows states [batch, shape...] through a sample's frames, to [batch*frame, shape...].
func (m *ODE) Rollout(s graphs.Scope, start graphs.Node, x *Sample, known *Known) graphs.Node {
	states := []graphs.Node{start}
	if x.Frames > 1 {
		flow := m.Dynamics(s, start)
		for k := range x.Frames - 1 {
			states = append(states, m.Advance(flow, states[k], graphs.Slice(x.Spans.Node, 1, k+1, k+2), known, k*m.Substeps, m.Substeps))
		}
	}
	return graphs.Reshape(graphs.Concat(1, states...), m.BatchOf(-1)...)
}
