package models

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs"
)

// Steps implements Model.
func (m *Plus) Steps() int { return m.settings.Steps }

// State implements Model.
func (m *Plus) State() []*graphs.Tensor { return append(m.Weights(), m.optimiser.State()...) }

type plusPorts struct {
	seen   encoder
	target sample
	noise  graphs.Port
	shared bool // the batch has one set of points, and so one basis and one factorisation
}

// objective is the error of a whole forecast, from observed points to later frames.
func (m *Plus) objective(s graphs.Scope, batch, observed int, shared bool) plusPorts {
	groups, frames := batch, 1+min(m.settings.Rollout, m.Frames-m.History)
	if shared {
		groups = 1
	}
	p := plusPorts{
		seen: m.newEncoder(s, groups, batch, observed), target: m.newSample(s, s.Input, groups, batch, frames, m.settings.Points),
		noise: s.Input(m.batchOf(batch)...), shared: shared,
	}
	states := m.rollout(s, graphs.Add(p.seen.states, p.noise.Node), p.target)
	s.Minimise(p.target.loss(m.decode(s, states, p.target.points.Node)))
	return p
}

// Train implements Model.
func (m *Plus) Train(train *datasets.Set, step int) (float64, error) {
	c, items := m.settings, m.deck.deal(step)
	sparse := math.Floor(float64(step+1)*c.SparseShare) > math.Floor(float64(step)*c.SparseShare)
	places := min(c.Many, roundUp(m.count(train.Trajectories[0].Points)))
	if sparse {
		places = min(places, 2*c.Few)
	}
	trainer, err := m.trainers.get(places, func() (*graphs.Trainer[plusPorts], error) {
		shared := sharePoints(train) && shareGaps(train)
		newTrainer := graphs.NewTrainer[plusPorts]
		if shared { // the basis and its factor are half of the work, so the workers make them together
			newTrainer = graphs.NewJointTrainer
		}
		return newTrainer(m.optimiser, len(items), m.Workers, func(s graphs.Scope, share graphs.Share) plusPorts {
			return m.objective(s, share.Count, places, shared)
		})
	})
	if err != nil {
		return 0, err
	}
	return trainer.Step(c.Rate*c.schedule(step, c.Steps), func(share graphs.Share, p plusPorts) {
		var observed []int
		for i, item := range items[share.First:][:share.Count] {
			t, r := train.Trajectories[item], graphs.Random(m.Seed, "points", step*len(items)+share.First+i)
			if i == 0 || !p.shared {
				count := min(places, m.count(t.Points))
				if sparse {
					count = max(1, int(float64(count)*math.Exp2(-r.Float64())))
				}
				observed = r.Perm(m.count(t.Points))[:count]
				p.seen.setPoints(i, t, observed)
				p.target.setPoints(i, t, p.target.draw(r, t))
			}
			first := r.IntN(1 + max(0, len(t.Times)-m.History-p.target.frames+1))
			p.seen.setFrames(i, t, first, observed)
			p.target.setFrames(i, t, first+m.History-1, p.target.chosen)
			if c.Noise > 0 {
				graphs.Normal(c.Noise)(r, slot(p.noise.Data, i, graphs.Size(m.shape)))
			}
		}
		p.seen.weigh(c.Ridge)
		m.augment(graphs.Random(m.Seed, "symmetry", step*len(items)+share.First), p.seen.sample, p.target)
	}), nil
}

// augment moves the samples by one random symmetry of the physics, of those that the settings name.
func (m *Plus) augment(r *rand.Rand, samples ...sample) {
	turns, glides := 0, m.settings.Glide && r.IntN(2) == 1
	if m.settings.Turns {
		turns = r.IntN(4)
	}
	if turns == 0 && !glides {
		return
	}
	for _, s := range samples {
		places := len(s.chosen)
		for group := range slices.Chunk(s.points.Data, 2*places) {
			x, y := group[:places], group[places:]
			for i := range x {
				for range turns {
					x[i], y[i] = -y[i], x[i]
				}
				if glides {
					x[i], y[i] = 0.5-x[i], 0.5+y[i]
				}
			}
		}
		for i := 0; i < len(s.values.Data) && glides; i++ {
			channel := i / places % len(m.Scale.Mean)
			s.values.Data[i] = s.mask.Data[i] * m.Scale.Normalise(-m.Scale.Restore(s.values.Data[i], channel), channel)
		}
	}
}

// shareGaps reports whether trajectories with the same points lack the same values, as around an
// obstacle. It looks at the first few; a wrong yes costs observed points, but not correctness.
func shareGaps(set *datasets.Set) bool {
	first := set.Trajectories[0].Frame(0)
	for _, t := range set.Trajectories[:min(16, len(set.Trajectories))] {
		for i, v := range t.Values {
			if missing(v) != missing(first[i%len(first)]) {
				return false
			}
		}
	}
	return true
}
