package models

import (
	"errors"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/equivariant"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
	"github.com/fieldcast/fieldcast/layers"
)

// PlusSettings describes enf-plus and its training.
type PlusSettings struct {
	Group     string  `json:"group" validate:"oneof=se2 se3 torus translation none" doc:"The symmetry: se2, se3, torus, translation or none."`
	Latents   int     `json:"latents" validate:"min=1,max=512" doc:"Posed latents. They stand on the most even grid of that many."`
	Width     int     `json:"width" validate:"min=1,max=1024" doc:"Numbers in a latent's appearance, for each channel and frame of history."`
	Hidden    int     `json:"hidden" validate:"min=1,max=2048" doc:"The field's sine features."`
	Frequency float64 `json:"frequency" validate:"gt=0,max=1000" doc:"Spread of the sine features' first frequencies, in radians over half of the domain."`
	Window    float64 `json:"window" validate:"min=0,max=100" doc:"Width of the Gaussian window on attention, where the domain is 2 long; 0 for none."`
	Repeats   int     `json:"repeats" validate:"min=1,max=512" doc:"How often the physics repeats along a periodic axis. The model is equivariant to shifts by that part of it."`

	Ridge       float64 `json:"ridge" validate:"min=0.0001,max=1000" doc:"The encoder's penalty: about the variance of the observations' noise, over that of the field."`
	PriorLayers int     `json:"prior_layers" validate:"min=0,max=16" doc:"Layers of the network that guesses what few points leave open; 0 for none."`
	ODEHidden   int     `json:"ode_hidden" validate:"min=1,max=2048" doc:"Hidden width of the ODE and of that network."`
	ODELayers   int     `json:"ode_layers" validate:"min=1,max=16" doc:"The ODE's layers."`
	Integration

	Steps       int     `json:"steps" validate:"min=1,max=100000000" doc:"Training steps."`
	Batch       int     `json:"batch" validate:"min=1,max=4096" doc:"Trajectories in a step."`
	Rollout     int     `json:"rollout" validate:"min=1,max=1000" doc:"The most frames that a training forecast runs for, from a random start."`
	Points      int     `json:"points" validate:"min=1,max=65536" doc:"Random points of each frame that the loss sees."`
	Many        int     `json:"many" validate:"min=1,max=16384" doc:"Points that the encoder sees in most steps."`
	Few         int     `json:"few" validate:"min=1,max=16384" doc:"In a sparse step it sees from this many to twice as many."`
	SparseShare float64 `json:"sparse_share" validate:"min=0,max=1" doc:"The share of sparse steps."`
	Noise       float64 `json:"noise" validate:"min=0,max=10" doc:"Spread of the noise on the first latent of a training forecast."`
	Turns       bool    `json:"turns" doc:"Also train on the data's quarter turns about the centre. For scalar fields on a square whose physics has that symmetry."`
	Glide       bool    `json:"glide" doc:"Also train on the data mirrored, negated and shifted by a quarter of the torus: a symmetry of the navier-stokes preset."`
	Learning
}

func defaultPlus() PlusSettings {
	return PlusSettings{
		Group: "translation", Latents: 16, Width: 16, Hidden: 64, Frequency: 4, Window: 0.4, Repeats: 1,
		Ridge: 1e-3, PriorLayers: 2, ODEHidden: 96, ODELayers: 2, Integration: Integration{"midpoint", 1},
		Steps: 10000, Batch: 16, Rollout: 3, Points: 256, Many: 768, Few: 160, SparseShare: 0.25,
		// So low a clip gives every gradient one length, and the sparse steps' large errors do not drown the others.
		Learning: Learning{Rate: 5e-3, Anneal: true, Beta2: 0.99, Decay: 0.01, Clip: 1e-3, SOAP: true},
	}
}

func hasVectors(layout datasets.Layout) bool {
	return slices.ContainsFunc(layout.Fields, func(f datasets.Field) bool { return f.Vector })
}

// Check reports settings that do not suit the task.
func (c PlusSettings) Check(task Task) error {
	_, sp, err := posedSpace(task, c.Group)
	if err != nil {
		return err
	}
	square := sp.Layout.Dims() == 2 && !hasVectors(task.Layout) && newSpace(task, true).reach[0] == newSpace(task, true).reach[1] && sp.periodic[0] == sp.periodic[1]
	switch {
	case c.Turns && !square:
		return errors.New("turns: this needs scalar fields on a square; set it to false")
	case c.Glide && (!square || !sp.periodic[0]):
		return errors.New("glide: this needs scalar fields on a square torus; set it to false")
	}
	return nil
}

// Bytes estimates the memory that training takes.
func (c PlusSettings) Bytes(task Task) float64 {
	latents, hidden, depth := float64(c.Latents), float64(c.ODEHidden), float64(c.ODELayers+c.PriorLayers)
	unknowns, groups := latents*float64(c.Width), float64(task.Workers)
	if task.Layout.Grid == nil {
		groups = float64(c.Batch)
	}
	weights := hidden*(3*depth*hidden+4*float64(c.Width*task.History*task.Layout.Channels())) + float64(c.Width*c.Hidden)
	fitting := groups * unknowns * (unknowns + 6*float64(c.Many+2*c.Few+c.Points))
	rollout := float64(c.Batch*min(c.Rollout, task.Frames)) * (c.calls()*(7*depth+2)*latents*hidden + 5*float64(c.Points*task.Layout.Channels()))
	pairs := float64(task.Workers) * latents * latents * 4 * (depth*hidden + 64)
	return 4 * (weights*float64(3+2*task.Workers) + fitting + 2*(rollout+pairs))
}

// Plus is enf-plus. Its latents stand on a grid of anchors, and its field is linear in their appearances:
//
//	f(x) = Σ_i softmax_i(·) φ(p_i⁻¹x)·a_i
//
// So the best appearances for any set of points have a closed form, which is its encoder.
// A Mixer moves them through time. The components of a vector field are kept in each anchor's frame.
type Plus struct {
	latentODE
	settings  PlusSettings
	attention equivariant.Attention
	anchors   []float32 // [latent, pose]
	kinds     []float32 // [latent, kind]: 1 for the anchors that the symmetry exchanges
	encoders  teams[int, encoder]

	optimiser *graphs.Optimiser
	deck      *deck
	trainers  plans[int, *graphs.Trainer[plusPorts]] // by the number of observed points
}

// NewPlus returns an untrained enf-plus.
func NewPlus(c PlusSettings, task Task) (*Plus, error) {
	if err := c.Check(task); err != nil {
		return nil, err
	}
	g, sp, _ := posedSpace(task, c.Group)
	m := &Plus{
		settings: c, anchors: g.Anchors(sp.anchorGrid(c.Latents), sp.reach),
		attention: equivariant.Attention{Group: g, Hidden: c.Hidden, Frequency: c.Frequency, Heads: 1, Window: c.Window},
		encoders:  teams[int, encoder]{}, trainers: plans[int, *graphs.Trainer[plusPorts]]{},
	}
	m.kinds = g.Kinds(m.anchors, c.Repeats)
	drawn := sp.drawPoses(g, m.anchors, g.PoseSize())
	m.latentODE = latentODE{
		space: sp, Integration: c.Integration, shape: []int{c.Latents, task.History * task.Layout.Channels() * c.Width},
		field: func(s graphs.Scope, _, context graphs.Node) layers.Field {
			return m.network(s.In("ode"), c.ODELayers, context)
		},
		decode: m.decodeField,
		poses:  func([]float32) []Pose { return drawn },
	}
	if err := m.create(); err != nil {
		return nil, err
	}
	m.optimiser = graphs.NewOptimiser("adam", m.weights, c.adamW())
	m.deck = newDeck(m.Seed, "enf-plus", m.Trajectories, c.Batch)
	_, _, err := graphs.Compile(m.weights, func(s graphs.Scope) encoder { return m.newEncoder(s, 1, 1, 1) })
	return m, err
}

func (m *Plus) poseNode(s graphs.Scope) graphs.Node {
	return s.Constant(m.anchors, 1, m.settings.Latents, m.attention.Group.PoseSize())
}

// network returns a Mixer from states to changes in them.
func (m *Plus) network(s graphs.Scope, depth int, context graphs.Node) layers.Field {
	c := m.settings
	mixer := equivariant.Mixer{Group: m.attention.Group, Hidden: c.ODEHidden, Layers: depth}
	apply := mixer.Network(s, m.poseNode(s), s.Constant(m.kinds, c.Latents, len(m.kinds)/c.Latents), m.shape[1])
	return func(states graphs.Node) graphs.Node { return apply(layers.WithContext(states, context)) }
}

// basis returns what each number of the appearances adds to the field at points [group, axis, point],
// as [group, latent*width, point].
func (m *Plus) basis(s graphs.Scope, points graphs.Node) graphs.Node {
	c, groups, field := m.settings, graphs.Dim(points, 0), s.In("field")
	keys := graphs.Scale(field.Weight("keys", graphs.FanIn(c.Hidden, 1), c.Width, c.Hidden), float32(2/math.Sqrt(float64(c.Width))))
	poses := graphs.Expand(m.poseNode(s), groups, c.Latents, m.attention.Group.PoseSize())
	return graphs.Reshape(m.attention.Apply(field.In("siren"), poses, keys, points), groups, c.Latents*c.Width, -1)
}

// toStates takes coefficients [group, batch/group*history*channel, latent*width] to states.
func (m *Plus) toStates(s graphs.Scope, coefficients graphs.Node) graphs.Node {
	c, channels := m.settings, m.Layout.Channels()
	x := graphs.Transpose(graphs.Reshape(coefficients, -1, m.History, channels, c.Latents, c.Width), 0, 3, 1, 2, 4)
	return graphs.Reshape(m.turnVectors(s, x, true), m.batchOf(-1)...)
}

// toCoefficients undoes toStates for the frames of history from first on.
func (m *Plus) toCoefficients(s graphs.Scope, states graphs.Node, groups, first int) graphs.Node {
	c := m.settings
	x := graphs.Slice(graphs.Reshape(states, -1, c.Latents, m.History, m.Layout.Channels(), c.Width), 2, first, m.History)
	return graphs.Reshape(graphs.Transpose(m.turnVectors(s, x, false), 0, 2, 3, 1, 4), groups, -1, c.Latents*c.Width)
}

// turnVectors rotates the vector fields in x [batch, latent, frame, channel, width] into their anchors' frames, or back.
func (m *Plus) turnVectors(s graphs.Scope, x graphs.Node, into bool) graphs.Node {
	g, channels := m.attention.Group, m.Layout.Channels()
	if !g.Rotates() || !hasVectors(m.Layout) {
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

func (m *Plus) decodeField(s graphs.Scope, states, points graphs.Node) graphs.Node {
	y := graphs.MatMul(m.toCoefficients(s, states, graphs.Dim(points, 0), m.History-1), m.basis(s, points))
	return graphs.Reshape(y, graphs.Dim(states, 0), m.Layout.Channels(), -1)
}

type encoder struct {
	sample
	known   graphs.Port // [group, 1, point]: 1 where every value of the group is known
	penalty graphs.Port // [group, 1, 1]
	states  graphs.Node
	output  []float32
}

// newEncoder fits the observations, lets a network guess from that fit what they leave open, and
// fits again with that guess as the prior.
func (m *Plus) newEncoder(s graphs.Scope, groups, batch, points int) encoder {
	e := encoder{sample: m.newSample(s, s.Input, groups, batch, m.History, points), known: s.Steady(groups, 1, points), penalty: s.Steady(groups, 1, 1)}
	e.points = s.Steady(graphs.Shape(e.points.Node)...) // requests that see the same points share the basis and its factor
	basis, values := graphs.Mul(m.basis(s, e.points.Node), e.known.Node), graphs.Mul(graphs.Reshape(e.values.Node, groups, -1, points), e.known.Node)
	ridge := layers.NewRidge(basis, e.penalty.Node)
	e.states = m.toStates(s, ridge.Fit(values))
	if m.settings.PriorLayers > 0 {
		guess := graphs.Add(e.states, m.network(s.In("prior"), m.settings.PriorLayers, e.context.Node)(e.states))
		unexplained := graphs.Sub(values, graphs.MatMul(m.toCoefficients(s, guess, groups, 0), basis))
		e.states = graphs.Add(guess, m.toStates(s, ridge.Fit(unexplained)))
	}
	e.output = s.Output(e.states)
	return e
}

// weigh sets known and penalty once the frames are in place. It returns the last group's number of known points.
func (e encoder) weigh(ridge float64) (count float32) {
	places := len(e.chosen)
	for group := range e.penalty.Data {
		known := slot(e.known.Data, group, places)
		graphs.Fill(1)(nil, known)
		for mask := range slices.Chunk(slot(e.mask.Data, group, len(e.mask.Data)/len(e.penalty.Data)), places) {
			kernels.Mul(known, known, mask)
		}
		count = 0
		for _, k := range known {
			count += k
		}
		// The system's entries grow with the count, and float32 must still see the penalty among them.
		e.penalty.Data[group] = float32(ridge) * (1 + count/500)
	}
	return count
}

// Forecast implements Model.
func (m *Plus) Forecast(requests []Request) ([]Forecast, error) {
	return m.forecast(requests, m.encode)
}

func (m *Plus) encode(requests []Request) ([][]float32, error) {
	places := m.placesFor(requests)
	team, err := m.encoders.get(places, m.weights, m.Workers, func(s graphs.Scope) encoder { return m.newEncoder(s, 1, 1, places) })
	if err != nil {
		return nil, err
	}
	states := make([][]float32, len(requests))
	team.Each(len(requests), func(job int, plan *graphs.Plan, e encoder) {
		seen := requests[job].Seen
		chosen := m.observed(seen)
		e.setPoints(0, seen, chosen)
		e.setFrames(0, seen, len(seen.Times)-m.History, chosen)
		if e.weigh(m.settings.Ridge) > 0 {
			plan.Refresh()
			states[job] = slices.Clone(e.output)
		}
	})
	if slices.ContainsFunc(states, func(state []float32) bool { return state == nil }) {
		return nil, errors.New("enf-plus needs a point at which every channel of every starting frame is observed")
	}
	return states, nil
}
