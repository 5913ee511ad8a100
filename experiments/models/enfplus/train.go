package enfplus

import (
	"maps"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/experiments/models/internal/latent"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// Steps implements models.Model.
func (m *model) Steps() int { return m.settings.Steps }

// State implements models.Model.
func (m *model) State() []*graphs.Tensor { return append(m.Weights(), m.optimiser.State()...) }

type ports struct {
	seen   encoder
	target *latent.Sample
	known  *latent.Known
	noise  graphs.Port
	shared bool // the batch has one set of points, and so one basis and one factorisation
}

// objective is the error of a whole forecast, from observed points to later frames.
func (m *model) objective(s graphs.Scope, batch, observed, known int, shared bool) ports {
	groups, frames := batch, 1+min(m.settings.Rollout, m.Frames-m.History)
	if shared {
		groups = 1
	}
	p := ports{
		seen: m.newEncoder(s, groups, batch, observed, countMasks(m.Task, *m.gaps)), target: m.NewSample(s.Input, groups, batch, frames, m.settings.Points),
		known: m.NewKnown(s, groups, batch, (frames-1)*m.Substeps, known), noise: s.Input(m.BatchOf(batch)...), shared: shared,
	}
	states := m.Rollout(s, graphs.Add(p.seen.states, p.noise.Node), p.target, p.known)
	s.Minimise(p.target.Loss(m.Decode(s, states, p.target.Points.Node)))
	return p
}

// Train implements models.Model.
func (m *model) Train(train *datasets.Set, step int) (float64, error) {
	c, items := m.settings, m.sampler.Batch(step)
	sparse := math.Floor(float64(step+1)*c.SparseShare) > math.Floor(float64(step)*c.SparseShare)
	places := min(c.Many, batching.RoundUp(m.Count(train.Trajectories[0].Points)))
	if sparse {
		places = min(places, 2*c.Few)
	}
	trainer, err := m.trainers.Get(places, func() (*graphs.Trainer[ports], error) {
		if m.gaps == nil {
			m.gaps = new(models.FindGaps(train.Trajectories, m.Layout.Channels()))
		}
		shared := fixed(*m.gaps) && latent.SharePoints(train)
		newTrainer := graphs.NewTrainer[ports]
		if shared { // the basis and its factor are half of the work, so the workers make them together
			newTrainer = graphs.NewJointTrainer
		}
		return newTrainer(m.optimiser, len(items), m.Workers, func(s graphs.Scope, share graphs.Share) ports {
			return m.objective(s, share.Count, places, min(c.Many, m.Count(train.Trajectories[0].Known.Points)), shared)
		})
	})
	if err != nil {
		return 0, err
	}
	return trainer.Step(c.Rate*c.Schedule(step, c.Steps), func(share graphs.Share, p ports) {
		for i, item := range items[share.First:][:share.Count] {
			example := step*len(items) + share.First + i
			t, r := train.Trajectories[item], graphs.Random(m.Seed, "points", example)
			if i == 0 || !p.shared {
				count := min(places, m.Count(t.Points))
				if sparse {
					count = max(1, int(float64(count)*math.Exp2(-r.Float64())))
				}
				motion := m.Augmenter.Motion(example)
				p.seen.SetPoints(i, t, r.Perm(m.Count(t.Points))[:count], motion)
				p.target.SetPoints(i, t, p.target.Draw(r, t), motion)
				p.known.SetPoints(i, t, r.Perm)
			}
			first := r.IntN(1 + max(0, len(t.Times)-m.History-p.target.Frames+1))
			m.setHistory(p.seen, i, t, first)
			p.target.SetFrames(i, t, first+m.History-1)
			p.known.SetSteps(i, t, t.Times[first+m.History-1:])
			if c.Noise > 0 {
				graphs.Normal(c.Noise)(r, batching.Slot(p.noise.Data, i, kernels.Size(m.Shape)))
			}
		}
		p.seen.weigh(c.Ridge)
	}), nil
}

// Trace covers a model whose steps are all alike, for models.Trace.
func (m *model) Trace() (*graphs.Plan, []*graphs.Tensor) {
	trainers := slices.Collect(maps.Values(m.trainers))
	if len(trainers) != 1 {
		return nil, nil
	}
	p, latents := trainers[0].Ports[0], m.settings.Latents
	return trainers[0].Plans[0], append(append(p.target.Trace(""), p.seen.Trace("seen/")...),
		batching.Named("known", p.seen.known), batching.Named("penalty", p.seen.penalty), batching.Named("noise", p.noise),
		batching.Rows("anchors", m.anchors, latents), batching.Rows("kinds", m.orbits, latents))
}
