// Package enf registers the model "enf": the Equivariant Neural Field of Knigge et al., with a latent EGNN ODE.
package enf

import (
	"cmp"
	"slices"

	"github.com/fieldcast/fieldcast/equivariant"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/experiments/models/internal/latent"
	"github.com/fieldcast/fieldcast/graphs"
)

// A model fits a latent to the observed frame by gradient descent, moves it through time with an EGNN,
// and decodes it with an equivariant attention field.
type model struct {
	latent.ODE
	settings     Settings
	start, paces []float32 // a state is start + paces * offset; fits and tables hold the offset
	fitters      batching.Teams[int, fitter]
	training     *training
}

func newModel(c Settings, task models.Task) (models.Model, error) {
	g, groupErr := latent.NewGroup(c.Group, task.Layout)
	generators, err := c.Generators(task.Layout)
	if err := cmp.Or(groupErr, err); err != nil {
		return nil, err
	}
	sp, err := latent.NewSpace(task, g.Rotates(), generators)
	if err != nil {
		return nil, err
	}
	field := equivariant.Field{
		Attention: equivariant.Attention{Group: g, Hidden: c.Hidden, Frequency: c.Frequency, Heads: c.Heads, Window: c.Window},
		Terms:     c.Terms, Channels: task.Layout.Channels(),
	}
	ode := equivariant.EGNN{Group: g, Hidden: c.ODEHidden, Layers: c.ODELayers, Still: !c.Moving}
	m := &model{settings: c, fitters: batching.Teams[int, fitter]{}, ODE: latent.ODE{
		Space: sp, Integration: c.Integration, Shape: []int{c.Latents, g.PoseSize() + c.Width},
		Dynamics: func(s graphs.Scope, start graphs.Node) latent.Flow { return ode.Field(s.In("ode"), start) },
		Decode: func(s graphs.Scope, states, points graphs.Node) graphs.Node {
			poses, appearances := equivariant.Split(g, states)
			if !c.Moving { // a group's states are frames of one trajectory
				groups := graphs.Dim(points, 0)
				poses = graphs.Reshape(graphs.Slice(graphs.Reshape(poses, groups, -1, c.Latents*g.PoseSize()), 1, 0, 1), groups, c.Latents, -1)
			}
			return field.Apply(s.In("field"), poses, appearances, points)
		},
		PosesOf: func(state []float32) []models.Pose { return sp.Poses(g, state, g.PoseSize()+c.Width) },
	}}
	for pose := range slices.Chunk(sp.Anchors(g, c.Latents), g.PoseSize()) {
		m.start = slices.Concat(m.start, pose, slices.Repeat([]float32{float32(c.Start)}, c.Width))
		m.paces = slices.Concat(m.paces, slices.Repeat([]float32{float32(c.PosePace)}, len(pose)), slices.Repeat([]float32{1}, c.Width))
	}
	return m, m.Init()
}

// Forecast implements models.Model.
func (m *model) Forecast(requests []models.Request) ([]models.Forecast, error) {
	return m.ForecastFrom(requests, m.fit)
}

// latents turns offsets [batch, shape...] into states.
func (m *model) latents(s graphs.Scope, offsets graphs.Node) graphs.Node {
	return graphs.Add(s.Constant(m.start, m.Shape...), graphs.Mul(s.Constant(m.paces, m.Shape...), offsets))
}
