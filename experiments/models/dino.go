package models

import (
	"errors"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
	"github.com/fieldcast/fieldcast/layers"
)

// DINoSettings describes DINo and its training.
type DINoSettings struct {
	Code      int     `json:"code" validate:"min=1,max=4096" doc:"Numbers in a frame's code."`
	Width     int     `json:"width" validate:"min=2,max=2048" doc:"The decoder's width, which is even."`
	Depth     int     `json:"depth" validate:"min=0,max=16" doc:"The decoder's layers after the first."`
	Frequency float64 `json:"frequency" validate:"gt=0,max=1000" doc:"The factor on the filters' frequencies, where the domain is 2 long."`
	ODEHidden int     `json:"ode_hidden" validate:"min=1,max=8192" doc:"The ODE network's hidden width."`
	ODELayers int     `json:"ode_layers" validate:"min=1,max=16" doc:"The ODE network's hidden layers."`
	Integration

	FitSteps int     `json:"fit_steps" validate:"min=1,max=100000" doc:"Adam steps that fit a new code to the observed frame."`
	FitRate  float64 `json:"fit_rate" validate:"gt=0,max=10" doc:"Learning rate of that fit."`
	Pull     float64 `json:"pull" validate:"min=0,max=100" doc:"Weight of a code's mean square in every loss that moves it; 0 as published."`

	Steps       int     `json:"steps" validate:"min=1,max=100000000" doc:"Training steps."`
	Batch       int     `json:"batch" validate:"min=1,max=4096" doc:"Trajectories in a step."`
	Points      int     `json:"points" validate:"min=1,max=65536" doc:"Random points of each frame in a step."`
	DecoderRate float64 `json:"decoder_rate" validate:"gt=0,max=10" doc:"Learning rate of the decoder; rate is that of the ODE."`
	CodeRate    float64 `json:"code_rate" validate:"gt=0,max=10" doc:"Learning rate of the stored codes."`
	Learning
}

func defaultDINo() DINoSettings {
	return DINoSettings{
		Code: 100, Width: 64, Depth: 3, Frequency: 8, ODEHidden: 512, ODELayers: 3, Integration: Integration{"rk4", 1},
		FitSteps: 300, FitRate: 0.01, Pull: 0.01, Steps: 10000, Batch: 32, Points: 512, DecoderRate: 3e-3, CodeRate: 0.05,
		Learning: Learning{Rate: 1e-3, Anneal: true, Beta2: 0.999},
	}
}

// Check reports settings that do not suit the task.
func (c DINoSettings) Check(Task) error {
	if c.Width%2 != 0 {
		return errors.New("width: it holds sines and cosines, so make it even")
	}
	return nil
}

// Bytes estimates the memory that training takes.
func (c DINoSettings) Bytes(task Task) float64 {
	hidden, states := float64(c.ODEHidden)*float64(c.ODELayers), float64(c.Batch*task.Frames)
	weights := hidden*float64(c.ODEHidden+c.Code) + float64((c.Depth+1)*c.Width*(c.Width+c.Code))
	groups := float64(task.Workers)
	if task.Layout.Grid == nil {
		groups = float64(c.Batch)
	}
	decoding := groups * float64(c.Points*task.Layout.Channels()) * float64((c.Depth+1)*(4*c.Width+c.Code))
	return 4 * (weights*float64(3+task.Workers) + decoding + 3*states*c.calls()*hidden + 3*float64(task.Trajectories)*float64(task.Frames*c.Code))
}

// DINo is the baseline of Yin et al. (2023): a code for each frame, a decoder that is affine in the
// code, and an MLP as the ODE between codes. It knows no symmetry.
type DINo struct {
	latentODE
	settings DINoSettings
	filters  layers.Filters
	fitters  teams[int, codeFitter]

	codes     *graphs.Table // [trajectory, frame*code]; made when training needs it
	optimiser *graphs.Optimiser
	deck      *deck
	trainer   *graphs.Trainer[dinoPorts]
}

// NewDINo returns an untrained DINo.
func NewDINo(c DINoSettings, task Task) (*DINo, error) {
	m := &DINo{
		settings: c, fitters: teams[int, codeFitter]{},
		filters: layers.Filters{Width: c.Width, Depth: c.Depth, Channels: task.Layout.Channels(), Frequency: c.Frequency},
	}
	m.latentODE = latentODE{
		space: newSpace(task, false), Integration: c.Integration, shape: []int{c.Code},
		field: func(s graphs.Scope, _, context graphs.Node) layers.Field {
			const gain = 0.577 // weights start uniform on ±1/√inputs
			return func(codes graphs.Node) graphs.Node {
				h := layers.WithContext(codes, context)
				for l := range c.ODELayers {
					layer := s.In("ode").At("layer", l)
					h = layers.Swish(layer, layers.Dense{Width: c.ODEHidden, Gain: gain}.Apply(layer, h))
				}
				return layers.Dense{Width: c.Code, Gain: gain}.Apply(s.In("ode").In("rates"), h)
			}
		},
		decode: func(s graphs.Scope, codes, points graphs.Node) graphs.Node {
			y := m.filters.Apply(s.In("decoder"), graphs.Reshape(codes, graphs.Dim(points, 0), -1, c.Code), points)
			return graphs.Reshape(y, graphs.Dim(codes, 0), m.filters.Channels, -1)
		},
	}
	return m, m.create()
}

// Forecast implements Model.
func (m *DINo) Forecast(requests []Request) ([]Forecast, error) { return m.forecast(requests, m.fit) }

type codeFitter struct {
	sample
	code, share graphs.Port // share is 1 over the number of observed values
}

// newFitter writes the error of a code as a quadratic form, whose matrix is made once for each fit.
// A step then costs the same however many points were observed.
func (m *DINo) newFitter(s graphs.Scope, points int) codeFitter {
	f := codeFitter{sample: m.newSample(s, s.Steady, 1, 1, 1, points), code: s.Variable(1, 1, m.settings.Code), share: s.Steady()}
	slopes, offset := m.filters.Affine(s.Pace(0).In("decoder"), f.points.Node, m.settings.Code)
	seen := graphs.Mul(slopes, graphs.Mul(graphs.Reshape(f.mask.Node, -1), f.share.Node))
	gram, aim := graphs.MatMulT(seen, slopes), graphs.MatMulT(graphs.Sub(graphs.Reshape(f.values.Node, -1), offset), seen)
	form := graphs.Mul(f.code.Node, graphs.Sub(graphs.MatMul(f.code.Node, gram), graphs.Scale(aim, 2)))
	s.Minimise(graphs.Add(graphs.Sum(graphs.Reshape(form, -1), 0), graphs.Scale(graphs.MeanSquare(f.code.Node), float32(m.settings.Pull))))
	return f
}

// fit finds a code for the last frame that each request has seen, by Adam from zero.
func (m *DINo) fit(requests []Request) ([][]float32, error) {
	places := m.placesFor(requests)
	team, err := m.fitters.get(places, m.weights, m.Workers, func(s graphs.Scope) codeFitter { return m.newFitter(s, places) })
	if err != nil {
		return nil, err
	}
	codes := make([][]float32, len(requests))
	team.Each(len(requests), func(job int, plan *graphs.Plan, f codeFitter) {
		seen := requests[job].Seen
		chosen := m.observed(seen)
		f.setPoints(0, seen, chosen)
		f.setFrames(0, seen, len(seen.Times)-1, chosen)
		f.share.Data[0] = 1 / float32(len(chosen)*m.filters.Channels)
		clear(f.code.Data)
		first, second := slices.Clone(f.code.Data), slices.Clone(f.code.Data)
		for step, run := 1, plan.Run; step <= m.settings.FitSteps; step, run = step+1, plan.Rerun {
			run()
			kernels.Adam(f.code.Data, first, second, f.code.Grad, m.settings.latentAdam().Update(float64(step), m.settings.FitRate*m.settings.schedule(step-1, m.settings.FitSteps), 0))
		}
		codes[job] = slices.Clone(f.code.Data)
	})
	return codes, nil
}

// Steps implements Model.
func (m *DINo) Steps() int { return m.settings.Steps }

// State implements Model.
func (m *DINo) State() []*graphs.Tensor {
	m.prepare()
	return slices.Concat(m.Weights(), m.optimiser.State(), m.codes.State())
}

func (m *DINo) prepare() {
	if m.codes == nil {
		m.codes = graphs.NewTable("codes", m.Trajectories, m.Frames*m.settings.Code, m.settings.latentAdam())
		m.optimiser = graphs.NewOptimiser("adam", m.weights, m.settings.adamW())
		m.deck = newDeck(m.Seed, "dino", m.Trajectories, m.settings.Batch)
	}
}

type dinoPorts struct {
	sample
	codes    graphs.Port // [batch, frame, code]
	restarts graphs.Port // [batch, frame]: 1 where the ODE starts again from the stored code
	shared   bool        // all trajectories have the same points
}

// objective adds DINo's two losses, which have no weight or code in common: the ODE sees the codes as constants.
func (m *DINo) objective(s graphs.Scope, batch int, shared bool) dinoPorts {
	c, groups := m.settings, batch
	if shared {
		groups = 1
	}
	p := dinoPorts{m.newSample(s, s.Input, groups, batch, m.Frames, c.Points), s.Variable(batch, m.Frames, c.Code), s.Input(batch, m.Frames), shared}
	field := m.decode(s.Pace(float32(c.DecoderRate/c.Rate)), graphs.Reshape(p.codes.Node, -1, c.Code), p.points.Node)
	terms := []graphs.Term{{Factor: 1, Node: p.loss(field)}, {Factor: float32(c.Pull), Node: graphs.MeanSquare(p.codes.Node)}}

	f, stored := m.field(s, nil, p.context.Node), graphs.Detach(p.codes.Node)
	at := func(x graphs.Node, k int) graphs.Node { return graphs.Reshape(graphs.Slice(x, 1, k, k+1), batch, -1) }
	state := at(stored, 0)
	for k := 1; k < m.Frames; k++ {
		state = m.advance(f, state, at(p.spans.Node, k), m.Substeps)
		miss := graphs.Sub(at(stored, k), state)
		// Scaling by the span drops the frames past a short trajectory's end.
		terms = append(terms, graphs.Term{Factor: 1 / float32(m.Frames-1), Node: graphs.MeanSquare(graphs.Mul(miss, at(p.spans.Node, k)))})
		state = graphs.Add(state, graphs.Mul(miss, at(p.restarts.Node, k)))
	}
	s.Minimise(graphs.Combine(terms...))
	return p
}

// Train implements Model.
func (m *DINo) Train(train *datasets.Set, step int) (loss float64, err error) {
	m.prepare()
	if m.trainer == nil {
		shared := sharePoints(train)
		m.trainer, err = graphs.NewTrainer(m.optimiser, m.deck.batch, m.Workers, func(s graphs.Scope, share graphs.Share) dinoPorts {
			return m.objective(s, share.Count, shared)
		})
		if err != nil {
			return 0, err
		}
	}
	c, items, size := m.settings, m.deck.deal(step), m.Frames*m.settings.Code
	anneal, restart := c.schedule(step, c.Steps), 0.99*max(0, 1-1.5*float64(step)/float64(c.Steps))
	loss = m.trainer.Step(c.Rate*anneal, func(share graphs.Share, p dinoPorts) {
		for i, item := range items[share.First:][:share.Count] {
			t, r := train.Trajectories[item], graphs.Random(m.Seed, "points", step*len(items)+share.First+i)
			if i == 0 || !p.shared {
				p.setPoints(i, t, p.draw(r, t))
			}
			p.setFrames(i, t, 0, p.chosen)
			copy(slot(p.codes.Data, i, size), m.codes.Row(item))
			for k := range m.Frames {
				p.restarts.Data[i*m.Frames+k] = float32(math.Floor(r.Float64() + restart))
			}
		}
	})
	if !math.IsNaN(loss) {
		m.trainer.Each(func(share graphs.Share, p dinoPorts) {
			for i, item := range items[share.First:][:share.Count] {
				m.codes.Update(item, slot(p.codes.Grad, i, size), c.CodeRate*anneal)
			}
		})
	}
	return loss, nil
}
