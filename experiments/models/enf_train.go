package models

import (
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs"
)

// Many latents decode to one frame, and a new fit does not land on the one that training stored.
// So the ODE is trained last, on latents made exactly as they will be at test time.

// An enfStage trains on latents that are kept from step to step.
type enfStage struct {
	steps, frames, points int
	noise                 float64
	table                 *graphs.Table // of offsets; nil in the last stage, whose states are fixed
	optimiser             *graphs.Optimiser
	deck                  *deck
	trainer               *graphs.Trainer[enfPorts] // compiled at the first step
}

type enfPorts struct {
	sample
	latents, noise graphs.Port
}

type enfTraining struct {
	field, joint, ode enfStage
	refitted          *graphs.Tensor // [refit*trajectory, state]
}

// refitBatch is how many latents a step of stage 3 fits.
const refitBatch = 128

// refitRates are the shares of the points that refits see, in turn.
var refitRates = []float64{1, 0.05, 0.25}

func (m *ENF) stages() *enfTraining {
	if m.training != nil {
		return m.training
	}
	c, rollout := m.settings, m.Frames-m.History+1
	field, joint, ode := c.stageSteps()
	stage := func(name string, steps, items, frames, points int) enfStage {
		return enfStage{
			steps: steps, frames: frames, points: points, deck: newDeck(m.Seed, name, items, c.Batch),
			optimiser: graphs.NewOptimiser(name, m.weights, c.adamW()),
		}
	}
	t := &enfTraining{
		field:    stage("field", field, min(c.FieldFrames, m.Trajectories*m.Frames), 1, c.FieldPoints),
		joint:    stage("joint", joint, m.Trajectories, rollout, c.Points),
		ode:      stage("ode", ode, c.Refits*m.Trajectories, rollout, c.Points),
		refitted: graphs.NewTensor("refitted", c.Refits*m.Trajectories, len(m.start)),
	}
	t.field.noise = c.Noise
	t.field.table = graphs.NewTable("field/latents", t.field.deck.count, len(m.start), c.latentAdam())
	t.joint.table = graphs.NewTable("joint/latents", t.joint.deck.count, len(m.start), c.latentAdam())
	m.training = t
	return t
}

func (c ENFSettings) stageSteps() (field, joint, ode int) {
	field, both := int(math.Round(c.FieldShare*float64(c.Steps))), int(math.Round((c.FieldShare+c.JointShare)*float64(c.Steps)))
	return field, both - field, c.Steps - both
}

func (m *ENF) refitSteps() int {
	_, _, ode := m.settings.stageSteps()
	return min(ode, 1) * chunks(m.settings.Refits*m.Trajectories, refitBatch)
}

// Steps implements Model.
func (m *ENF) Steps() int { return m.settings.Steps + m.refitSteps() }

// State implements Model.
func (m *ENF) State() []*graphs.Tensor {
	t := m.stages()
	state := append(m.Weights(), t.refitted)
	for _, stage := range []*enfStage{&t.field, &t.joint, &t.ode} {
		if stage.steps > 0 {
			state = append(state, stage.optimiser.State()...)
		}
		if stage.steps > 0 && stage.table != nil {
			state = append(state, stage.table.State()...)
		}
	}
	return state
}

// Train implements Model.
func (m *ENF) Train(train *datasets.Set, step int) (float64, error) {
	t := m.stages()
	for _, stage := range []*enfStage{&t.field, &t.joint} {
		if step < stage.steps {
			return m.trainStage(stage, train, step)
		}
		step -= stage.steps
	}
	if step < m.refitSteps() {
		return m.refit(train, step)
	}
	return m.trainStage(&t.ode, train, step-m.refitSteps())
}

// objective is equation 1 of the paper, over the stage's frames.
func (m *ENF) objective(s graphs.Scope, stage *enfStage, batch int) enfPorts {
	p := enfPorts{sample: m.newSample(s, s.Input, batch, batch, stage.frames, stage.points)}
	if stage.table == nil {
		p.latents = s.Input(m.batchOf(batch)...)
		s.Minimise(p.loss(m.decode(s.Pace(0), m.rollout(s, p.latents.Node, p.sample), p.points.Node)))
		return p
	}
	p.latents, p.noise = s.Variable(m.batchOf(batch)...), s.Input(m.batchOf(batch)...)
	states := m.rollout(s, m.latents(s, graphs.Add(p.latents.Node, p.noise.Node)), p.sample)
	s.Minimise(graphs.Add(p.loss(m.decode(s, states, p.points.Node)), graphs.Scale(graphs.MeanSquare(p.latents.Node), float32(m.settings.Pull))))
	return p
}

func (m *ENF) trainStage(stage *enfStage, train *datasets.Set, step int) (loss float64, err error) {
	if stage.trainer == nil {
		stage.trainer, err = graphs.NewTrainer(stage.optimiser, stage.deck.batch, m.Workers, func(s graphs.Scope, share graphs.Share) enfPorts {
			return m.objective(s, stage, share.Count)
		})
		if err != nil {
			return 0, err
		}
	}
	items, size := stage.deck.deal(step), len(m.start)
	loss = stage.trainer.Step(m.settings.Rate*m.settings.schedule(step, stage.steps), func(share graphs.Share, p enfPorts) {
		for i, item := range items[share.First:][:share.Count] {
			t, first := train.Trajectories[item%m.Trajectories], m.History-1
			if stage.frames == 1 {
				first = (item%m.Trajectories + item/m.Trajectories) % len(t.Times)
			}
			r := graphs.Random(m.Seed, stage.deck.purpose+"/points", step*len(items)+share.First+i)
			p.setPoints(i, t, p.draw(r, t))
			p.setFrames(i, t, first, p.chosen)
			if stage.table == nil {
				copy(slot(p.latents.Data, i, size), slot(m.training.refitted.Data, item, size))
				continue
			}
			copy(slot(p.latents.Data, i, size), stage.table.Row(item))
			graphs.Normal(stage.noise)(r, slot(p.noise.Data, i, size))
		}
	})
	if stage.table != nil && !math.IsNaN(loss) {
		stage.trainer.Each(func(share graphs.Share, p enfPorts) {
			for i, item := range items[share.First:][:share.Count] {
				stage.table.Update(item, slot(p.latents.Grad, i, size), m.settings.LatentRate*m.settings.schedule(step, stage.steps))
			}
		})
	}
	return loss, nil
}

// refit fits a batch of training trajectories as at test time, and returns the mean square of the states.
func (m *ENF) refit(train *datasets.Set, step int) (float64, error) {
	refitted := m.training.refitted
	var requests []Request
	for _, item := range indices(step*refitBatch, min((step+1)*refitBatch, refitted.Shape[0])) {
		t := train.Trajectories[item%m.Trajectories].Window(m.History-1, m.History)
		count, rate := m.count(t.Points), refitRates[(item%m.Trajectories+item/m.Trajectories)%len(refitRates)]
		seen := datasets.Trajectory{Times: t.Times}
		for _, p := range graphs.Random(m.Seed, "refit", item).Perm(count)[:int(math.Ceil(rate*float64(count)))] {
			seen.Points = append(seen.Points, slot(t.Points, p, m.Layout.Dims())...)
			seen.Values = append(seen.Values, slot(t.Values, p, m.Layout.Channels())...)
		}
		requests = append(requests, Request{Seen: seen})
	}
	states, err := m.fit(requests)
	all, square := slices.Concat(states...), 0.0
	copy(refitted.Data[step*refitBatch*len(m.start):], all)
	for _, v := range all {
		square += float64(v*v) / float64(len(all))
	}
	return square, err
}
