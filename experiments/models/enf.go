package models

import (
	"errors"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/equivariant"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
	"github.com/fieldcast/fieldcast/layers"
)

// ENFSettings describes an Equivariant Neural Field with a latent EGNN ODE, and its training.
type ENFSettings struct {
	Group     string  `json:"group" validate:"oneof=se2 se3 torus translation none" doc:"The symmetry: se2, se3, torus, translation or none."`
	Latents   int     `json:"latents" validate:"min=1,max=256" doc:"Posed latents. They start on the most even grid of that many."`
	Width     int     `json:"width" validate:"min=1,max=1024" doc:"Numbers in a latent's appearance."`
	Hidden    int     `json:"hidden" validate:"min=1,max=2048" doc:"The field's hidden width."`
	Heads     int     `json:"heads" validate:"min=1,max=16" doc:"Attention heads."`
	Frequency float64 `json:"frequency" validate:"gt=0,max=1000" doc:"Spread of the sine features' first frequencies, in radians over half of the domain."`
	Window    float64 `json:"window" validate:"min=0,max=100" doc:"Width of the Gaussian window on attention, where the domain is 2 long; 0 for none."`
	Terms     int     `json:"terms" validate:"min=0,max=16" doc:"Position-dependent terms in each value; 0 for the paper's equation 3."`
	Start     float64 `json:"start" validate:"min=-10,max=10" doc:"The value at which every appearance starts."`
	PosePace  float64 `json:"pose_pace" validate:"min=0,max=100" doc:"How fast a fit moves poses, against appearances; 0 leaves them on their grid."`

	ODEHidden int  `json:"ode_hidden" validate:"min=1,max=2048" doc:"The EGNN's hidden width."`
	ODELayers int  `json:"ode_layers" validate:"min=1,max=16" doc:"The EGNN's layers."`
	Moving    bool `json:"moving" doc:"Whether the ODE moves poses as well as appearances."`
	Integration

	FitSteps   int     `json:"fit_steps" validate:"min=1,max=100000" doc:"Adam steps that fit a new latent to the observed frame."`
	FitPoints  int     `json:"fit_points" validate:"min=1,max=65536" doc:"Observed points in each of those steps."`
	FitRate    float64 `json:"fit_rate" validate:"gt=0,max=10" doc:"Learning rate of that fit."`
	Pull       float64 `json:"pull" validate:"min=0,max=100" doc:"Weight of a latent's mean square distance from its start, in every loss that moves it."`
	SparsePull float64 `json:"sparse_pull" validate:"min=0,max=10000" doc:"A fit adds this, divided by the number of observed points, to pull."`

	Steps       int     `json:"steps" validate:"min=1,max=100000000" doc:"Training steps of stages 1, 2 and 4. Stage 4, which trains the ODE on refitted latents, gets what the others leave."`
	FieldShare  float64 `json:"field_share" validate:"min=0,max=1" doc:"The share of stage 1, which trains the field on single frames."`
	FieldFrames int     `json:"field_frames" validate:"min=1,max=10000000" doc:"Training frames that own a latent in stage 1."`
	FieldPoints int     `json:"field_points" validate:"min=1,max=65536" doc:"Random points of each frame in stage 1."`
	Noise       float64 `json:"noise" validate:"min=0,max=10" doc:"Spread of the noise on latents in stage 1."`
	JointShare  float64 `json:"joint_share" validate:"min=0,max=1" doc:"The share of stage 2: the paper's single objective, for field, ODE and latents together."`
	Refits      int     `json:"refits" validate:"min=1,max=64" doc:"Stage 3: how often each training trajectory gets a latent by the test-time fit."`
	Points      int     `json:"points" validate:"min=1,max=65536" doc:"Random points of each frame of a rollout."`
	Batch       int     `json:"batch" validate:"min=1,max=4096" doc:"Frames or trajectories in a step."`
	LatentRate  float64 `json:"latent_rate" validate:"gt=0,max=10" doc:"Learning rate of the stored latents in stages 1 and 2."`
	Learning
}

func defaultENF() ENFSettings {
	return ENFSettings{
		Group: "translation", Latents: 4, Width: 32, Hidden: 128, Heads: 2, Frequency: 3, Window: 0.7, Terms: 1,
		ODEHidden: 128, ODELayers: 2, Integration: Integration{"midpoint", 1},
		FitSteps: 300, FitPoints: 128, FitRate: 0.1, Pull: 1e-3, SparsePull: 0.5,
		Steps: 30000, FieldShare: 0.7, FieldFrames: 4096, FieldPoints: 128, Noise: 0.02, Refits: 1, Points: 64,
		Batch: 16, LatentRate: 0.15, Learning: Learning{Rate: 2e-3, Anneal: true, Beta2: 0.99, Decay: 0.01, Clip: 1, SOAP: true},
	}
}

// Check reports settings that do not suit the task.
func (c ENFSettings) Check(task Task) error {
	g, _, err := posedSpace(task, c.Group)
	switch {
	case err != nil:
		return err
	case g.Rotates() && hasVectors(task.Layout):
		return errors.New("group: enf does not rotate vector fields; use translation, or the model enf-plus")
	case c.FieldShare+c.JointShare > 1:
		return errors.New("field_share: it and joint_share add up to more than 1; lower one")
	case c.JointShare == 0 && (c.FieldShare == 0 || c.FieldShare == 1):
		return errors.New("field_share: without a joint stage, the field and the ODE each need steps; set it between 0 and 1")
	}
	return nil
}

// Bytes estimates the memory that training takes.
func (c ENFSettings) Bytes(task Task) float64 {
	latents, hidden, ode := float64(c.Latents), float64(c.Hidden), float64(c.ODEHidden)
	rows, states := latents*float64(c.Heads*(1+c.Terms)), float64(c.Batch*task.Frames)
	weights := 2*float64(c.Heads)*hidden*hidden + 6*float64(c.ODELayers)*ode*ode
	decoding := (states + fitBatch*float64(task.Workers)) * 4 * rows * (hidden + float64(max(c.Points, c.FieldPoints, c.FitPoints)))
	rollout := states * c.calls() * float64(c.ODELayers) * latents * (4*latents + 10) * ode
	stored := latents * float64(c.Width+7) * float64(3*c.FieldFrames+(3+c.Refits)*task.Trajectories)
	return 4 * (weights*float64(6+3*task.Workers) + decoding + rollout + stored)
}

// ENF is the model of Knigge et al. A latent is fitted to the observed frame by gradient descent,
// an EGNN moves it through time, and an equivariant attention field decodes it.
type ENF struct {
	latentODE
	settings     ENFSettings
	start, paces []float32 // a state is start + paces * offset; fits and tables hold the offset
	fitters      teams[int, fitter]
	training     *enfTraining
}

// NewENF returns an untrained ENF.
func NewENF(c ENFSettings, task Task) (*ENF, error) {
	if err := c.Check(task); err != nil {
		return nil, err
	}
	g, sp, _ := posedSpace(task, c.Group)
	field := equivariant.Field{
		Attention: equivariant.Attention{Group: g, Hidden: c.Hidden, Frequency: c.Frequency, Heads: c.Heads, Window: c.Window},
		Terms:     c.Terms, Channels: task.Layout.Channels(),
	}
	ode := equivariant.EGNN{Group: g, Hidden: c.ODEHidden, Layers: c.ODELayers, Still: !c.Moving}
	m := &ENF{settings: c, fitters: teams[int, fitter]{}, latentODE: latentODE{
		space: sp, Integration: c.Integration, shape: []int{c.Latents, g.PoseSize() + c.Width},
		field: func(s graphs.Scope, start, context graphs.Node) layers.Field {
			if ode.Still {
				return ode.FieldNear(s.In("ode"), start, context)
			}
			return ode.Field(s.In("ode"), context)
		},
		decode: func(s graphs.Scope, states, points graphs.Node) graphs.Node {
			poses, appearances := g.Split(states)
			if !c.Moving { // a group's states are frames of one trajectory
				groups := graphs.Dim(points, 0)
				poses = graphs.Reshape(graphs.Slice(graphs.Reshape(poses, groups, -1, c.Latents*g.PoseSize()), 1, 0, 1), groups, c.Latents, -1)
			}
			return field.Apply(s.In("field"), poses, appearances, points)
		},
		poses: func(state []float32) []Pose { return sp.drawPoses(g, state, g.PoseSize()+c.Width) },
	}}
	for pose := range slices.Chunk(g.Anchors(sp.anchorGrid(c.Latents), sp.reach), g.PoseSize()) {
		m.start = slices.Concat(m.start, pose, slices.Repeat([]float32{float32(c.Start)}, c.Width))
		m.paces = slices.Concat(m.paces, slices.Repeat([]float32{float32(c.PosePace)}, len(pose)), slices.Repeat([]float32{1}, c.Width))
	}
	return m, m.create()
}

// Forecast implements Model.
func (m *ENF) Forecast(requests []Request) ([]Forecast, error) { return m.forecast(requests, m.fit) }

// latents turns offsets [batch, shape...] into states.
func (m *ENF) latents(s graphs.Scope, offsets graphs.Node) graphs.Node {
	return graphs.Add(s.Constant(m.start, m.shape...), graphs.Mul(s.Constant(m.paces, m.shape...), offsets))
}

// fitBatch is the most latents that one plan fits at a time.
const fitBatch = 16

type fitter struct {
	sample
	offsets, pulls graphs.Port
	first, second  []float32 // Adam's moments
}

func (m *ENF) newFitter(s graphs.Scope, batch int) fitter {
	f := fitter{
		sample:  m.newSample(s, s.Input, batch, batch, 1, m.settings.FitPoints),
		offsets: s.Variable(m.batchOf(batch)...), pulls: s.Input(batch, 1, 1),
	}
	f.first, f.second = slices.Clone(f.offsets.Data), slices.Clone(f.offsets.Data)
	field := m.decode(s.Pace(0), m.latents(s, f.offsets.Node), f.points.Node)
	s.Minimise(graphs.Add(f.loss(field), graphs.MeanSquare(graphs.Mul(f.offsets.Node, f.pulls.Node))))
	return f
}

// fit finds a new state for the last frame that each request has seen. Each step takes the next
// few points of a fixed shuffle, so the cost does not grow with the number observed.
func (m *ENF) fit(requests []Request) ([][]float32, error) {
	c, batch := m.settings, m.batchSize(len(requests), fitBatch)
	team, err := m.fitters.get(batch, m.weights, m.Workers, func(s graphs.Scope) fitter { return m.newFitter(s, batch) })
	if err != nil {
		return nil, err
	}
	states := make([][]float32, len(requests))
	team.Each(chunks(len(requests), batch), func(job int, plan *graphs.Plan, f fitter) {
		own, orders := requests[job*batch:min((job+1)*batch, len(requests))], make([][]int, batch)
		for i, r := range own {
			orders[i] = graphs.Random(m.Seed, "fit", 0).Perm(m.count(r.Seen.Points))
			f.pulls.Data[i] = float32(math.Sqrt(c.Pull + c.SparsePull/float64(len(orders[i]))))
		}
		clear(f.offsets.Data)
		clear(f.first)
		clear(f.second)
		for step, run := 0, plan.Run; step < c.FitSteps; step, run = step+1, plan.Rerun {
			for i, r := range own {
				for n := range f.chosen {
					f.chosen[n] = orders[i][(step*c.FitPoints+n)%len(orders[i])]
				}
				f.setPoints(i, r.Seen, f.chosen)
				f.setFrames(i, r.Seen, len(r.Seen.Times)-1, f.chosen)
			}
			run()
			kernels.Adam(f.offsets.Data, f.first, f.second, f.offsets.Grad, c.latentAdam().Update(float64(step+1), c.FitRate*c.schedule(step, c.FitSteps), 0))
		}
		for i := range own {
			states[job*batch+i] = slices.Clone(m.start)
			kernels.MulAdd(states[job*batch+i], m.paces, slot(f.offsets.Data, i, len(m.start)))
		}
	})
	return states, nil
}
