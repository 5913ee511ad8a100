package dino

import (
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/experiments/models/internal/latent"
	"github.com/fieldcast/fieldcast/graphs"
)

// Steps implements models.Model.
func (m *model) Steps() int { return m.settings.Steps }

// State implements models.Model.
func (m *model) State() []*graphs.Tensor {
	m.prepare()
	return slices.Concat(m.Weights(), m.optimiser.State(), m.codes.State())
}

func (m *model) prepare() {
	if m.codes == nil {
		items := m.settings.copies() * m.Trajectories
		m.codes = latent.NewTable("codes", items, m.Frames*m.settings.Code, m.settings.LatentAdam())
		m.optimiser = graphs.NewOptimiser("adam", m.Store, m.settings.AdamW())
		m.sampler = batching.NewSampler(m.Seed, "dino", items, m.settings.Batch)
	}
}

type ports struct {
	*latent.Sample
	known    *latent.Known
	codes    graphs.Port // [batch, frame, code]
	restarts graphs.Port // [batch, frame]: 1 where the ODE starts again from the stored code
	shared   bool        // all trajectories have the same points
}

// objective adds DINo's two losses, which have no weight or code in common: the ODE sees the codes as constants.
func (m *model) objective(s graphs.Scope, batch int, shared bool) ports {
	c, groups := m.settings, batch
	if shared {
		groups = 1
	}
	p := ports{
		Sample: m.NewSample(s.Input, groups, batch, m.Frames, c.Points), known: m.NewKnown(s, 0, batch, (m.Frames-1)*m.Substeps, 0),
		codes: s.Variable(batch, m.Frames, c.Code), restarts: s.Input(batch, m.Frames), shared: shared,
	}
	field := m.Decode(s.Pace(float32(c.DecoderRate/c.Rate)), graphs.Reshape(p.codes.Node, -1, c.Code), p.Points.Node)
	terms := []graphs.Term{{Factor: 1, Node: p.Loss(field)}, {Factor: float32(c.Pull), Node: graphs.MeanSquare(p.codes.Node)}}

	f, stored := m.Dynamics(s, nil), graphs.Detach(p.codes.Node)
	at := func(x graphs.Node, k int) graphs.Node { return graphs.Reshape(graphs.Slice(x, 1, k, k+1), batch, -1) }
	state := at(stored, 0)
	for k := 1; k < m.Frames; k++ {
		state = m.Advance(f, state, at(p.Spans.Node, k), p.known, (k-1)*m.Substeps, m.Substeps)
		miss := graphs.Sub(at(stored, k), state)
		// Scaling by the span drops the frames past a short trajectory's end.
		terms = append(terms, graphs.Term{Factor: 1 / float32(m.Frames-1), Node: graphs.MeanSquare(graphs.Mul(miss, at(p.Spans.Node, k)))})
		state = graphs.Add(state, graphs.Mul(miss, at(p.restarts.Node, k)))
	}
	s.Minimise(graphs.Combine(terms...))
	return p
}

// Train implements models.Model.
func (m *model) Train(train *datasets.Set, step int) (loss float64, err error) {
	m.prepare()
	if m.trainer == nil {
		shared := latent.SharePoints(train) && !m.settings.Augment
		m.trainer, err = graphs.NewTrainer(m.optimiser, m.sampler.Size, m.Workers, func(s graphs.Scope, share graphs.Share) ports {
			return m.objective(s, share.Count, shared)
		})
		if err != nil {
			return 0, err
		}
	}
	c, items, size := m.settings, m.sampler.Batch(step), m.Frames*m.settings.Code
	anneal, restart := c.Schedule(step, c.Steps), 0.99*max(0, 1-1.5*float64(step)/float64(c.Steps))
	loss = m.trainer.Step(c.Rate*anneal, func(share graphs.Share, p ports) {
		for i, item := range items[share.First:][:share.Count] {
			t, r := train.Trajectories[item%m.Trajectories], graphs.Random(m.Seed, "points", step*len(items)+share.First+i)
			if i == 0 || !p.shared {
				p.SetPoints(i, t, p.Draw(r, t), m.Augmenter.Motion(item)) // an item keeps its motion, as it does its codes
			}
			p.SetFrames(i, t, 0)
			p.known.SetSteps(i, t, t.Times)
			copy(batching.Slot(p.codes.Data, i, size), m.codes.Row(item))
			for k := range m.Frames {
				p.restarts.Data[i*m.Frames+k] = float32(math.Floor(r.Float64() + restart))
			}
		}
	})
	if !math.IsNaN(loss) {
		m.trainer.Each(func(share graphs.Share, p ports) {
			for i, item := range items[share.First:][:share.Count] {
				m.codes.Update(item, batching.Slot(p.codes.Grad, i, size), c.CodeRate*anneal)
			}
		})
	}
	return loss, nil
}

// Trace is for models.Trace.
func (m *model) Trace() (*graphs.Plan, []*graphs.Tensor) {
	if m.trainer == nil {
		return nil, nil
	}
	p := m.trainer.Ports[0]
	return m.trainer.Plans[0], append(p.Trace(""), batching.Named("latents", p.codes), batching.Named("restarts", p.restarts))
}
