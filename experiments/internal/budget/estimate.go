package budget

import (
	"context"
	"fmt"
	"time"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/forecast"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/internal/machine"
	"github.com/fieldcast/fieldcast/experiments/internal/preflight"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
	"github.com/fieldcast/fieldcast/experiments/internal/runfolder"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/score"
)

// An Estimator predicts how long a run takes, by timing a small sample of each job. It remembers what
// it has seen, so that over several configs it counts shared data and shared models once.
type Estimator struct {
	costs   map[string]cost // by a model's settings, less its seed
	counted map[string]bool
}

type cost struct{ training, scoring float64 } // seconds; scoring is for one trajectory

const (
	sampleTrajectories = 8
	sampleTime         = 100 * time.Millisecond
)

// Seconds returns about how much wall time a config adds to those before it.
func (e *Estimator) Seconds(ctx context.Context, c config.Config) (float64, error) {
	if e.costs == nil {
		e.costs, e.counted = map[string]cost{}, map[string]bool{}
	}
	data, err := preflight.Open(ctx, progress.Log{}, &c, nil)
	if err != nil {
		return 0, err
	}
	defer data.Close()
	seconds, err := e.generation(ctx, &c, data)
	for _, name := range c.Models {
		unseeded := runfolder.Trained(&c, name)
		delete(unseeded, "seed")
		key := fmt.Sprint(name, unseeded, c.Score, c.Workers)
		if _, known := e.costs[key]; !known && err == nil {
			e.costs[key], err = timeModel(ctx, &c, data, name)
		}
		if e.first(name, runfolder.Trained(&c, name), c.Workers) {
			seconds += e.costs[key].training
		}
		for _, p := range source.Scored(&c, data) {
			seconds += e.costs[key].scoring * float64(p.Count)
		}
	}
	return seconds, err
}

// first reports whether a job has not been counted before.
func (e *Estimator) first(job ...any) bool {
	key := fmt.Sprint(job...)
	defer func() { e.counted[key] = true }()
	return !e.counted[key]
}

// generation times the solver on the data that is not cached.
func (e *Estimator) generation(ctx context.Context, c *config.Config, data source.Source) (seconds float64, err error) {
	solver, ok := data.(*source.Solver)
	if !ok {
		return 0, nil
	}
	for _, p := range append(source.Scored(c, data), source.Training(c, data)) {
		r := solver.Request(p)
		if _, cached, _ := r.Size(); r.Initial == nil && !cached && e.first(keys.Of(&r.Settings).Values(), r.Seed, p) {
			r.Count = min(p.Count, 4*sampleTrajectories)
			began := time.Now()
			if err := r.Stream(ctx, func(int, []float32) error { return nil }); err != nil {
				return 0, err
			}
			seconds += time.Since(began).Seconds() * float64(p.Count) / float64(r.Count)
		}
	}
	return seconds, nil
}

// timeModel trains a model for a few steps from all over its schedule, on a few trajectories
// repeated to the size of the training set.
func timeModel(ctx context.Context, c *config.Config, data source.Source, name string) (cost, error) {
	training := source.Training(c, data)
	_, frames := data.Outline()
	sample, err := data.Load(ctx, source.Part{Split: training.Split, Count: min(training.Count, sampleTrajectories), Frames: frames})
	if err != nil {
		return cost{}, err
	}
	task, set := models.NewTask(sample, training.Frames, c.Data.History), &datasets.Set{Layout: sample.Layout}
	task.Trajectories = training.Count
	for i := range training.Count {
		t := sample.Trajectories[i%len(sample.Trajectories)]
		set.Trajectories = append(set.Trajectories, t.Window(0, min(training.Frames, len(t.Times))))
	}
	set, task = source.Examples(c, data, set, task)
	subject, err := forecast.Build(name, c.Settings[name], task, machine.Workers(c.Workers))
	if err != nil {
		return cost{}, err
	}
	var began time.Time
	sample = source.Head(sample, 2)
	for range 2 { // the first use builds the model's graphs
		began = time.Now()
		if _, err := score.Split(ctx, subject, "", sample, c.Score); err != nil {
			return cost{}, err
		}
	}
	total := cost{scoring: time.Since(began).Seconds() / float64(len(sample.Trajectories))}
	switch {
	case subject.Kind.Baseline:
	case c.Train.Budget > 0:
		total.training = c.Train.Budget.Seconds() / float64(len(c.Models))
	case subject.Model.Steps() > 0:
		var step time.Duration
		step, err = timeStep(ctx, subject.Model, set, sampleTime)
		total.training = step.Seconds() * float64(subject.Model.Steps())
	}
	return total, err
}
