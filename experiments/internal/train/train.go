// Package train takes a model through its training steps, saving checkpoints from which it resumes exactly.
package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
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
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/score"
	"github.com/fieldcast/fieldcast/graphs"
)

// ErrDiverged says that a model's loss stopped being a number.
var ErrDiverged = errors.New("training diverged")

// metricLines is about how many lines a model's log ends up with.
const metricLines = 500

// A Job is the training of one model.
type Job struct {
	Model    string
	Data     source.Source
	Set      *datasets.Set // what the model learns from
	Training match.Training

	Resume *checkpoint.File // the model's own checkpoint, if it has one
	Origin *checkpoint.File // or else that of train.from, whose weights it starts with
}

// A trainer takes one model from its last checkpoint to its last step.
type trainer struct {
	log progress.Log
	score.Subject
	dir     string
	header  checkpoint.Header
	before  checkpoint.Progress // when this process took over
	watch   machine.Stopwatch
	metrics []runfolder.Metric

	validator *Validator       // nil without validation
	best      []*graphs.Tensor // the weights at header.Kept
	mean      []*graphs.Tensor // of the weights since the last check
}

// Finish does a job in a run's folder.
func Finish(ctx context.Context, log progress.Log, c *config.Config, dir string, job Job) error {
	t := trainer{log: log, dir: dir, watch: machine.Start()}
	name, from, task, workers := job.Model, job.Resume, job.Training.Task, machine.Workers(c.Workers)
	t.header = checkpoint.Header{Model: name, Settings: runfolder.Trained(c, name), Sized: c.Sized[name], Data: &job.Training.Description}
	if from != nil {
		// The bits depend on the number of workers, so a run keeps its own unless it is told otherwise.
		t.before, task, workers = from.Progress, from.Task, cmp.Or(c.Workers, from.Workers)
		t.header.Curve = from.Curve
	}
	var err error
	if t.Subject, err = forecast.Build(name, c.Settings[name], task, workers); err != nil {
		return err
	}
	t.header.Task, t.header.Progress = task, t.before
	t.header.Steps, t.header.Workers = t.Model.Steps(), workers
	if c.Train.Validate && !t.Kind.Baseline && t.header.Steps > 0 {
		if err := t.planChecks(ctx, job.Data, c.Score); err != nil {
			return err
		}
	}
	if err := t.start(ctx, job, c.Train.From); err != nil {
		return err
	}
	return t.loop(ctx, job.Set, c.Train.CheckpointEvery)
}

// start brings the model to where its training goes on from.
func (t *trainer) start(ctx context.Context, job Job, origin string) error {
	h := &t.header
	switch {
	case job.Resume != nil:
		t.metrics = slices.DeleteFunc(runfolder.ReadMetrics(t.dir, h.Model), func(m runfolder.Metric) bool { return m.Step > h.Step })
		t.log.Printf("%s: resuming from step %d of %d", h.Model, h.Step, h.Steps)
		return job.Resume.Restore(slices.Concat(t.Model.State(), t.best, t.mean))
	case job.Origin != nil:
		if job.Origin.Restore(t.Model.Weights()) != nil {
			return fmt.Errorf("train.from: %s has other sizes in %s: remove the keys that set them", h.Model, origin)
		}
		t.log.Printf("%s: training the %d parameters from %s for %d steps on %d workers", h.Model, t.Parameters(), origin, h.Steps, h.Workers)
		if t.validator != nil { // so that what is kept is never worse than the start
			return t.check(ctx)
		}
	case !t.Kind.Baseline:
		t.log.Printf("%s: training %d parameters for %d steps on %d workers", h.Model, t.Parameters(), h.Steps, h.Workers)
	}
	return nil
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
		if err := t.validate(ctx); err != nil {
			return err
		}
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
		t.logKept()
	}
	return err
}

// save writes the log and then the checkpoint. A finished checkpoint drops all but the weights, which are the best ones.
func (t *trainer) save() error {
	t.header.WallSeconds, t.header.CPUSeconds = t.before.WallSeconds+t.watch.Wall(), t.before.CPUSeconds+t.watch.CPU()
	tensors := slices.Concat(t.Model.State(), t.best, t.mean)
	if t.header.Finished() {
		if tensors = t.Model.Weights(); t.validator != nil {
			copyValues(tensors, t.best)
		}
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
