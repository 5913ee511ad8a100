// Package budget times short trials, to turn a training time into steps and to estimate how long a run takes.
package budget

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/checkpoint"
	"github.com/fieldcast/fieldcast/experiments/internal/forecast"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/internal/machine"
	"github.com/fieldcast/fieldcast/experiments/internal/preflight"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
	"github.com/fieldcast/fieldcast/experiments/internal/runfolder"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/internal/train"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// A trial times steps at trialStages places along a model's schedule, for about 1/trialShare of its
// budget in all and at most maxTrial.
const (
	trialStages = 4
	trialRound  = 4 // steps timed together, since neighbouring steps may differ in cost
	trialShare  = 40
	maxTrial    = 10 * time.Second
)

// SetSteps turns train.budget into a number of steps for each model. A model with a checkpoint
// keeps the number stored there, so that resuming gives the same weights as never stopping.
func SetSteps(ctx context.Context, log progress.Log, c *config.Config, dir string, data source.Source) error {
	if c.Train.Budget == 0 {
		return nil
	}
	checkpoints, err := runfolder.ReadCheckpoints(os.DirFS(dir), dir)
	if err != nil {
		return err
	}
	origins, err := preflight.Origins(c, checkpoints)
	if err != nil {
		return err
	}
	var names []string
	for _, name := range c.Models {
		if _, err := keys.Of(c).Find(name + ".steps"); err == nil {
			names = append(names, name)
		} else if kind, _ := models.Find(name); !kind.Baseline {
			log.Printf("%s has no key %[1]s.steps, so train.budget does not bind it", name)
		}
	}
	for _, name := range names {
		var steps string
		key := name + ".steps"
		if file := checkpoints[name]; file != nil {
			steps = file.Settings[key]
		} else if steps, err = affordableSteps(ctx, log, c, name, data, origins[name], c.Train.Budget/time.Duration(len(names))); err != nil {
			return err
		}
		if err := keys.Of(c).Set(key, steps); err != nil {
			return err
		}
	}
	if err := c.Validate(); err != nil {
		return fmt.Errorf("with train.budget=%s, %w", c.Train.Budget, err)
	}
	return nil
}

// affordableSteps times a model that is then thrown away, and says what training will take.
func affordableSteps(ctx context.Context, log progress.Log, c *config.Config, name string, data source.Source, origin *checkpoint.File, budget time.Duration) (string, error) {
	set, task, err := source.LoadExamples(ctx, c, data)
	if err != nil {
		return "", err
	}
	if origin != nil {
		task = preflight.Tuned(task, origin)
	}
	subject, err := forecast.Build(name, c.Settings[name], task, machine.Workers(c.Workers))
	if err != nil {
		return "", err
	}
	began := time.Now()
	perStep, err := timeStep(ctx, subject.Model, set, min(budget/trialShare, maxTrial))
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	if c.Train.Validate {
		checks, err := timeChecks(ctx, c, data, subject, int(budget/perStep))
		if err != nil {
			return "", err
		}
		budget -= min(checks, budget/2)
		if source.ThroughValidation(data) != nil {
			perStep += perStep / train.RefitShare
		}
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	steps := max(1, int(max(budget-time.Since(began), budget/2)/perStep)) // a slow trial must not leave a model untrained
	log.Printf("%s: expect %d steps in about %s, and %s of memory besides mapped files", name, steps,
		progress.Duration(float64(steps)*perStep.Seconds()), machine.Bytes(float64(memory.Sys-memory.HeapReleased)))
	return strconv.Itoa(steps), nil
}

// timeChecks returns the time that validation adds to a training of so many steps.
func timeChecks(ctx context.Context, c *config.Config, data source.Source, subject forecast.Subject, steps int) (time.Duration, error) {
	validator, err := train.NewValidator(ctx, data, c.Score, steps)
	if validator == nil || err != nil {
		return 0, err
	}
	began := time.Now()
	_, err = validator.Check(ctx, subject)
	return time.Since(began) * time.Duration(len(validator.Steps)), err
}

// timeStep returns the mean time of a step. A model too slow for the trial is timed at fewer places.
func timeStep(ctx context.Context, model models.Model, set *datasets.Set, trial time.Duration) (time.Duration, error) {
	round := func(first int) (err error) {
		for step := first; step < first+trialRound && err == nil; step++ {
			_, err = model.Train(set, min(step, model.Steps()-1))
			err = cmp.Or(err, context.Cause(ctx))
		}
		return err
	}
	var total time.Duration
	start, stages := time.Now(), 0
	for ; stages < trialStages && (stages == 0 || time.Since(start) < 3*trial); stages++ {
		first := model.Steps() * (2*stages + 1) / (2 * trialStages)
		err := round(first) // untimed, as it may build graphs
		began, taken := time.Now(), 0
		for ; err == nil && (taken == 0 || time.Since(began) < trial/trialStages); taken += trialRound {
			err = round(first + trialRound + taken)
		}
		if err != nil {
			return 0, err
		}
		total += time.Since(began) / time.Duration(taken)
	}
	return max(total/time.Duration(stages), time.Microsecond), nil
}
