package enf

import (
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/experiments/models/internal/latent"
	"github.com/fieldcast/fieldcast/graphs"
)

// Many latents decode to one frame, and a new fit does not land on the one that training stored.
// So the ODE is trained last, on latents made exactly as they will be at test time.

// A stage trains on latents that are kept from step to step.
type stage struct {
	name                  string
	steps, frames, points int
	noise                 float64
	table                 *latent.Table // of offsets; nil in the last stage, whose states are fixed
	optimiser             *graphs.Optimiser
	sampler               *batching.Sampler
	trainer               *graphs.Trainer[ports] // compiled at the first step
}

type ports struct {
	*latent.Sample
	known          *latent.Known
	latents, noise graphs.Port
}

type training struct {
	field, joint, ode stage
	refitted          *graphs.Tensor // [refit*trajectory, state]
}

// refitBatch is how many latents a step of stage 3 fits.
const refitBatch = 128

// refitRates are the shares of the points that refits see, in turn.
var refitRates = []float64{1, 0.05, 0.25}

func (m *model) stages() *training {
	if m.training != nil {
		return m.training
	}
	c, rollout := m.settings, m.Frames-m.History+1
	field, joint, ode := c.stageSteps()
	newStage := func(name string, steps, items, frames, points int) stage {
		return stage{
			name: name, steps: steps, frames: frames, points: points, sampler: batching.NewSampler(m.Seed, name, items, c.Batch),
			optimiser: graphs.NewOptimiser(name, m.Store, c.AdamW()),
		}
	}
	t := &training{
		field:    newStage("field", field, min(c.FieldFrames, m.Trajectories*m.Frames), 1, c.FieldPoints),
		joint:    newStage("joint", joint, m.Trajectories, rollout, c.Points),
		ode:      newStage("ode", ode, c.Refits*m.Trajectories, rollout, c.Points),
		refitted: graphs.NewTensor("refitted", c.Refits*m.Trajectories, len(m.start)),
	}
	t.field.noise = c.Noise
	t.field.table = latent.NewTable("field/latents", t.field.sampler.Count, len(m.start), c.LatentAdam())
	t.joint.table = latent.NewTable("joint/latents", t.joint.sampler.Count, len(m.start), c.LatentAdam())
	m.training = t
	return t
}

func (c Settings) stageSteps() (field, joint, ode int) {
	field, both := int(math.Round(c.FieldShare*float64(c.Steps))), int(math.Round((c.FieldShare+c.JointShare)*float64(c.Steps)))
	return field, both - field, c.Steps - both
}

func (m *model) refitSteps() int {
	_, _, ode := m.settings.stageSteps()
	return min(ode, 1) * batching.Chunks(m.settings.Refits*m.Trajectories, refitBatch)
}

// Steps implements models.Model.
func (m *model) Steps() int { return m.settings.Steps + m.refitSteps() }

// State implements models.Model.
func (m *model) State() []*graphs.Tensor {
	t := m.stages()
	state := append(m.Weights(), t.refitted)
	for _, st := range []*stage{&t.field, &t.joint, &t.ode} {
		if st.steps > 0 {
			state = append(state, st.optimiser.State()...)
		}
		if st.steps > 0 && st.table != nil {
			state = append(state, st.table.State()...)
		}
	}
	return state
}

// Train implements models.Model.
func (m *model) Train(train *datasets.Set, step int) (float64, error) {
	t := m.stages()
	for _, st := range []*stage{&t.field, &t.joint} {
		if step < st.steps {
			return m.trainStage(st, train, step)
		}
		step -= st.steps
	}
	if step < m.refitSteps() {
		return m.refit(train, step)
	}
	return m.trainStage(&t.ode, train, step-m.refitSteps())
}

// objective is equation 1 of the paper, over the stage's frames.
func (m *model) objective(s graphs.Scope, st *stage, batch int) ports {
	p := ports{Sample: m.NewSample(s.Input, batch, batch, st.frames, st.points), known: m.NewKnown(s, 0, batch, (st.frames-1)*m.Substeps, 0)}
	if st.table == nil {
		p.latents = s.Input(m.BatchOf(batch)...)
		s.Minimise(p.Loss(m.Decode(s.Pace(0), m.Rollout(s, p.latents.Node, p.Sample, p.known), p.Points.Node)))
		return p
	}
	p.latents, p.noise = s.Variable(m.BatchOf(batch)...), s.Input(m.BatchOf(batch)...)
	states := m.Rollout(s, m.latents(s, graphs.Add(p.latents.Node, p.noise.Node)), p.Sample, p.known)
	s.Minimise(graphs.Add(p.Loss(m.Decode(s, states, p.Points.Node)), graphs.Scale(graphs.MeanSquare(p.latents.Node), float32(m.settings.Pull))))
	return p
}

func (m *model) trainStage(st *stage, train *datasets.Set, step int) (loss float64, err error) {
	if st.trainer == nil {
		st.trainer, err = graphs.NewTrainer(st.optimiser, st.sampler.Size, m.Workers, func(s graphs.Scope, share graphs.Share) ports {
			return m.objective(s, st, share.Count)
		})
		if err != nil {
			return 0, err
		}
	}
	items, size := st.sampler.Batch(step), len(m.start)
	loss = st.trainer.Step(m.settings.Rate*m.settings.Schedule(step, st.steps), func(share graphs.Share, p ports) {
		for i, item := range items[share.First:][:share.Count] {
			t, first := train.Trajectories[item%m.Trajectories], m.History-1
			if st.frames == 1 {
				first = (item%m.Trajectories + item/m.Trajectories) % len(t.Times)
			}
			r := graphs.Random(m.Seed, st.name+"/points", step*len(items)+share.First+i)
			p.SetPoints(i, t, p.Draw(r, t), m.Augmenter.Motion(item)) // an item keeps its motion, as it does its latent
			p.SetFrames(i, t, first)
			p.known.SetSteps(i, t, t.Times[first:])
			if st.table == nil {
				copy(batching.Slot(p.latents.Data, i, size), batching.Slot(m.training.refitted.Data, item, size))
				continue
			}
			copy(batching.Slot(p.latents.Data, i, size), st.table.Row(item))
			graphs.Normal(st.noise)(r, batching.Slot(p.noise.Data, i, size))
		}
	})
	if st.table != nil && !math.IsNaN(loss) {
		st.trainer.Each(func(share graphs.Share, p ports) {
			for i, item := range items[share.First:][:share.Count] {
				st.table.Update(item, batching.Slot(p.latents.Grad, i, size), m.settings.LatentRate*m.settings.Schedule(step, st.steps))
			}
		})
	}
	return loss, nil
}

// refit fits a batch of training trajectories as at test time, and returns the mean square of the states.
func (m *model) refit(train *datasets.Set, step int) (float64, error) {
	refitted := m.training.refitted
	var requests []models.Request
	for _, item := range batching.Range(step*refitBatch, min((step+1)*refitBatch, refitted.Shape[0])) {
		t := train.Trajectories[item%m.Trajectories].Window(m.History-1, m.History)
		count, rate := m.Count(t.Points), refitRates[(item%m.Trajectories+item/m.Trajectories)%len(refitRates)]
		chosen := graphs.Random(m.Seed, "refit", item).Perm(count)[:int(math.Ceil(rate*float64(count)))]
		t.Points, t.Values = batching.Gather(t.Points, m.Layout.Dims(), chosen), batching.Gather(t.Values, m.Layout.Channels(), chosen)
		if motion := m.Augmenter.Motion(item); motion != nil {
			motion.MovePoints(m.Layout, t.Points)
			motion.MoveValues(m.Layout, t.Values)
		}
		requests = append(requests, models.Request{Seen: t})
	}
	states, err := m.fit(requests)
	all, square := slices.Concat(states...), 0.0
	copy(refitted.Data[step*refitBatch*len(m.start):], all)
	for _, v := range all {
		square += float64(v*v) / float64(len(all))
	}
	return square, err
}

// Trace covers the joint stage, for models.Trace.
func (m *model) Trace() (*graphs.Plan, []*graphs.Tensor) {
	t, latents := m.stages().joint.trainer, m.settings.Latents
	if t == nil {
		return nil, nil
	}
	return t.Plans[0], append(t.Ports[0].Trace(""),
		batching.Named("latents", t.Ports[0].latents), batching.Rows("start", m.start, latents), batching.Rows("paces", m.paces, latents))
}
