// Package train takes a model through its training steps, saving checkpoints from which it resumes exactly.
package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/disk"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/checkpoint"
	"github.com/fieldcast/fieldcast/experiments/internal/forecast"
	"github.com/fieldcast/fieldcast/experiments/internal/machine"
	"github.com/fieldcast/fieldcast/experiments/internal/match"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
	"github.com/fieldcast/fieldcast/experiments/internal/runfolder"
	"github.com/fieldcast/fieldcast/experiments/score"
)

// ErrDiverged says that a model's loss stopped being a number.
var ErrDiverged = errors.New("training diverged")

// metricLines is about how many lines a model's log ends up with.
const metricLines = 500

// A trainer takes one model from its last checkpoint to its last step.
type trainer struct {
	log progress.Log
	score.Subject
	dir     string
	header  checkpoint.Header
	before  checkpoint.Progress // when this process took over
	watch   machine.Stopwatch
	metrics []runfolder.Metric
}

// Finish trains the named model, from its checkpoint if it has one.
func Finish(ctx context.Context, log progress.Log, c *config.Config, dir, name string, from *checkpoint.File, data match.Training, set *datasets.Set) error {
	t := trainer{log: log, dir: dir, watch: machine.Start()}
	task, workers := data.Task, machine.Workers(c.Workers)
	if from != nil {
		// The bits depend on the number of workers, so a run keeps its own unless it is told otherwise.
		t.before, task, workers = from.Progress, from.Task, cmp.Or(c.Workers, from.Workers)
	}
	var err error
	if t.Subject, err = forecast.Build(name, c.Settings[name], task, workers); err != nil {
		return err
	}
	t.header = checkpoint.Header{Model: name, Settings: runfolder.Trained(c, name), Sized: c.Sized[name], Task: task, Data: &data.Description, Progress: t.before}
	t.header.Steps, t.header.Workers = t.Model.Steps(), workers
	if from != nil {
		if err := from.Restore(t.Model.State()); err != nil {
			return err
		}
		log.Printf("%s: resuming from step %d of %d", name, from.Step, from.Steps)
	} else if !t.Kind.Baseline {
		log.Printf("%s: training %d parameters for %d steps on %d workers", name, t.Parameters(), t.header.Steps, workers)
	}
	for _, m := range runfolder.ReadMetrics(dir, name) {
		if m.Step <= t.header.Step {
			t.metrics = append(t.metrics, m)
		}
	}
	return t.loop(ctx, set, c.Train.CheckpointEvery)
}

func (t *trainer) loop(ctx context.Context, set *datasets.Set, saveEvery time.Duration) error {
	h := &t.header
	bar := t.log.Bar(h.Model, h.Step, h.Steps)
	defer bar.Close()
	var sum, count float64
	note, saved := "", time.Now()
	for !h.Finished() {
		if err := ctx.Err(); err != nil {
			return errors.Join(fmt.Errorf("%s stopped at step %d of %d, and the same command resumes it: %w", h.Model, h.Step, h.Steps, context.Cause(ctx)), t.save())
		}
		loss, err := t.Model.Train(set, h.Step)
		if math.IsNaN(loss) || math.IsInf(loss, 0) {
			return errors.Join(fmt.Errorf("%w: the loss of %s is %v at step %d: lower its learning rate (see `fieldcast config --keys`), and use a new --out",
				ErrDiverged, h.Model, loss, h.Step+1), t.saveMetrics())
		} else if err != nil {
			return fmt.Errorf("%s, step %d: %w", h.Model, h.Step+1, err)
		}
		h.Step, sum, count = h.Step+1, sum+loss, count+1
		if h.Step%max(1, h.Steps/metricLines) == 0 || h.Finished() {
			t.metrics = append(t.metrics, runfolder.Metric{Step: h.Step, Loss: sum / count, Seconds: t.before.WallSeconds + t.watch.Wall()})
			note, sum, count = fmt.Sprintf(", loss %.3e", sum/count), 0, 0
		}
		bar.Update(h.Step, note)
		if time.Since(saved) >= saveEvery {
			if err := t.save(); err != nil {
				return err
			}
			saved = time.Now()
		}
	}
	err := t.save()
	if bar.Close(); err == nil && !t.Kind.Baseline {
		t.log.Printf("%s: trained in %s%s", h.Model, progress.Duration(h.WallSeconds), note)
	}
	return err
}

// save writes the log and then the checkpoint. A finished checkpoint drops all but the weights.
func (t *trainer) save() error {
	t.header.WallSeconds, t.header.CPUSeconds = t.before.WallSeconds+t.watch.Wall(), t.before.CPUSeconds+t.watch.CPU()
	tensors := t.Model.State()
	if t.header.Finished() {
		tensors = t.Model.Weights()
	}
	if err := t.saveMetrics(); err != nil {
		return err
	}
	return disk.WriteAtomic(runfolder.CheckpointPath(t.dir, t.header.Model), func(file *os.File) error { return checkpoint.Write(file, t.header, tensors) })
}

func (t *trainer) saveMetrics() error {
	if t.Kind.Baseline {
		return nil
	}
	return runfolder.WriteMetrics(t.dir, t.header.Model, t.metrics)
}
