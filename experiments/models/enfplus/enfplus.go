// Package enfplus registers the model "enf-plus": an equivariant neural field whose encoder has a closed form.
package enfplus

import (
	"cmp"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/equivariant"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/experiments/models/internal/latent"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/layers"
)

// A model has its latents on a grid of anchors, and a field that is linear in their appearances:
//
//	f(x) = Σ_i softmax_i(·) φ(p_i⁻¹x)·a_i
//
// So the best appearances for any set of points have a closed form, which is its encoder.
// A Mixer moves them through time. The components of a vector field are kept in each anchor's frame.
type model struct {
	latent.ODE
	settings  Settings
	attention equivariant.Attention
	anchors   []float32                       // [latent, pose]
	orbits    []float32                       // [latent, orbit]: an orbit is the anchors that the symmetry exchanges
	encoders  batching.Teams[[2]int, encoder] // by the numbers of points and of masks
	windows   batching.Teams[windowShape, window]

	optimiser *graphs.Optimiser
	sampler   *batching.Sampler
	gaps      *models.Gaps                                // the training set's, once it has been seen
	trainers  batching.Plans[int, *graphs.Trainer[ports]] // by the number of observed points
}

func newModel(c Settings, task models.Task) (models.Model, error) {
	if len(c.Modes) > 0 {
		return newLatticeModel(c, task)
	}
	g, groupErr := latent.NewGroup(c.Group, task.Layout)
	generators, err := c.symmetries(task.Layout)
	if err := cmp.Or(groupErr, err); err != nil {
		return nil, err
	}
	sp, err := latent.NewSpace(task, g.Rotates(), generators)
	if err != nil {
		return nil, err
	}
	m := &model{
		settings: c, anchors: sp.Anchors(g, c.Latents),
		attention: equivariant.Attention{Group: g, Hidden: c.Hidden, Frequency: c.Frequency, Heads: 1, Window: c.Window},
		encoders:  batching.Teams[[2]int, encoder]{}, trainers: batching.Plans[int, *graphs.Trainer[ports]]{},
	}
	m.windows = batching.Teams[windowShape, window]{}
	m.orbits = g.Orbits(m.anchors, c.Repeats)
	drawn := sp.Poses(g, m.anchors, g.PoseSize())
	m.ODE = latent.ODE{
		Space: sp, Integration: c.Integration, Shape: []int{c.Latents, task.History * task.Layout.Channels() * c.Width},
		Dynamics: func(s graphs.Scope, _ graphs.Node) latent.Flow { return m.network(s.In("ode"), c.ODELayers) },
		Encode:   m.encodeKnown,
		Decode:   m.decodeField,
		PosesOf:  func([]float32) []models.Pose { return drawn },
	}
	if err := m.Init(); err != nil {
		return nil, err
	}
	m.optimiser = graphs.NewOptimiser("adam", m.Store, c.AdamW())
	m.sampler = batching.NewSampler(m.Seed, "enf-plus", m.Trajectories, c.Batch)
	_, _, err = graphs.Compile(m.Store, func(s graphs.Scope) encoder { return m.newEncoder(s, 1, 1, 1, 1) })
	return m, err
}

func (m *model) poseNode(s graphs.Scope) graphs.Node {
	return s.Constant(m.anchors, 1, m.settings.Latents, m.attention.Group.PoseSize())
}

// network returns a Mixer from states to changes in them.
func (m *model) network(s graphs.Scope, depth int) latent.Flow {
	c := m.settings
	mixer := equivariant.Mixer{Group: m.attention.Group, Hidden: c.ODEHidden, Layers: depth}
	apply := mixer.Network(s, m.poseNode(s), s.Constant(m.orbits, c.Latents, len(m.orbits)/c.Latents), m.Shape[1])
	return func(states, scalars graphs.Node) graphs.Node { return apply(layers.WithContext(states, scalars)) }
}

// basis returns what each number of the appearances adds to the field at points [group, axis, point],
// as [group, latent*width, point].
func (m *model) basis(s graphs.Scope, points graphs.Node) graphs.Node {
	c, groups, field := m.settings, graphs.Dim(points, 0), s.In("field")
	keys := graphs.Scale(field.Weight("keys", graphs.FanIn(c.Hidden, 1), c.Width, c.Hidden), float32(2/math.Sqrt(float64(c.Width))))
	poses := graphs.Expand(m.poseNode(s), groups, c.Latents, m.attention.Group.PoseSize())
	return graphs.Reshape(m.attention.Apply(field.In("siren"), poses, keys, points), groups, c.Latents*c.Width, -1)
}

// toStates takes coefficients [group, batch/group*history*channel, latent*width] to states.
func (m *model) toStates(s graphs.Scope, coefficients graphs.Node) graphs.Node {
	c, channels := m.settings, m.Layout.Channels()
	x := graphs.Transpose(graphs.Reshape(coefficients, -1, m.History, channels, c.Latents, c.Width), 0, 3, 1, 2, 4)
	return graphs.Reshape(m.turnVectors(s, x, true), m.BatchOf(-1)...)
}

// toCoefficients undoes toStates for the frames of history from first on.
func (m *model) toCoefficients(s graphs.Scope, states graphs.Node, groups, first int) graphs.Node {
	c := m.settings
	x := graphs.Slice(graphs.Reshape(states, -1, c.Latents, m.History, m.Layout.Channels(), c.Width), 2, first, m.History)
	return graphs.Reshape(graphs.Transpose(m.turnVectors(s, x, false), 0, 2, 3, 1, 4), groups, -1, c.Latents*c.Width)
}

// turnVectors rotates the vector fields in x [batch, latent, frame, channel, width] into their anchors' frames, or back.
func (m *model) turnVectors(s graphs.Scope, x graphs.Node, into bool) graphs.Node {
	g, channels := m.attention.Group, m.Layout.Channels()
	if !g.Rotates() || !latent.HasVectors(m.Layout) {
		return x
	}
	var turns []float32
	for pose := range slices.Chunk(m.anchors, g.PoseSize()) {
		turn, first := make([]float32, channels*channels), 0
		for _, f := range m.Layout.Fields {
			r := [3][3]float32{{1}}
			if f.Vector {
				r = g.Rotation(pose)
			}
			for i := range m.Layout.Width(f) {
				copy(turn[(first+i)*channels+first:], r[i][:m.Layout.Width(f)])
			}
			first += m.Layout.Width(f)
		}
		turns = append(turns, turn...)
	}
	matrices := s.Constant(turns, m.settings.Latents, 1, channels, channels)
	if into {
		matrices = graphs.Transpose(matrices, 0, 1, 3, 2)
	}
	return graphs.MatMul(matrices, x)
}

func (m *model) decodeField(s graphs.Scope, states, points graphs.Node) graphs.Node {
	y := graphs.MatMul(m.toCoefficients(s, states, graphs.Dim(points, 0), m.History-1), m.basis(s, points))
	return graphs.Reshape(y, graphs.Dim(states, 0), m.Layout.Channels(), -1)
}

// Forecast implements models.Model.
func (m *model) Forecast(requests []models.Request) ([]models.Forecast, error) {
	requests, err := m.assimilate(requests)
	if err != nil {
		return nil, err
	}
	return m.ForecastFrom(requests, m.encode)
}
