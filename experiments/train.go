package experiments

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/disk"
	"github.com/fieldcast/fieldcast/experiments/checkpoint"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/score"
)

// ErrDiverged says that a model's loss stopped being a number.
var ErrDiverged = errors.New("training diverged")

// A Metric is one line of a model's log: the mean loss of the steps since the line before.
type Metric struct {
	Step    int     `json:"step"`
	Loss    float64 `json:"loss"`
	Seconds float64 `json:"seconds"` // wall time since training began
}

// metricLines is about how many lines a model's log ends up with.
const metricLines = 500

// ReadMetrics returns the log of a model in a run folder, as far as it is whole.
func ReadMetrics(dir, model string) []Metric {
	text, _ := os.ReadFile(filepath.Join(dir, model+metricsSuffix)) // no file is an empty log
	var metrics []Metric
	for line := range strings.Lines(string(text)) {
		var m Metric
		if json.Unmarshal([]byte(line), &m) != nil {
			break
		}
		metrics = append(metrics, m)
	}
	return metrics
}

// A trainer takes one model from its last checkpoint to its last step.
type trainer struct {
	Lab
	score.Subject
	dir     string
	header  checkpoint.Header
	before  checkpoint.Progress // when this sitting began
	watch   stopwatch
	metrics []Metric
}

// train finishes the named model, from its checkpoint if it has one.
func (l Lab) train(ctx context.Context, c *config.Config, dir, name string, from *checkpoint.File, task models.Task, set *datasets.Set) error {
	t := trainer{Lab: l, dir: dir, watch: startStopwatch()}
	workers := c.Threads()
	if from != nil {
		// The bits depend on the number of workers, so a run keeps its own unless it is told otherwise.
		t.before, workers = from.Progress, cmp.Or(c.Workers, from.Workers)
	}
	var err error
	if t.Subject, err = build(c, name, task, workers); err != nil {
		return err
	}
	t.header = checkpoint.Header{Model: name, Settings: c.Trained(name), Task: task, Progress: t.before}
	t.header.Steps, t.header.Workers = t.Model.Steps(), workers
	if from != nil {
		if err := from.Restore(t.Model.State()); err != nil {
			return err
		}
		l.Logf("%s: resuming from step %d of %d", name, from.Step, from.Steps)
	} else if !t.Kind.Baseline {
		l.Logf("%s: training %d parameters for %d steps on %d workers", name, parameters(t.Model), t.header.Steps, workers)
	}
	for _, m := range ReadMetrics(dir, name) {
		if m.Step <= t.header.Step {
			t.metrics = append(t.metrics, m)
		}
	}
	if err := disk.RemoveLeftovers(t.path()); err != nil {
		return err
	}
	return t.loop(ctx, set, c.Train.CheckpointEvery)
}

func (t *trainer) loop(ctx context.Context, set *datasets.Set, saveEvery time.Duration) error {
	h := &t.header
	bar := t.progress(h.Model, h.Step, h.Steps)
	defer bar.close()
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
			t.metrics = append(t.metrics, Metric{h.Step, sum / count, t.before.WallSeconds + time.Since(t.watch.wall).Seconds()})
			note, sum, count = fmt.Sprintf(", loss %.3e", sum/count), 0, 0
		}
		bar.update(h.Step, note)
		if time.Since(saved) >= saveEvery {
			if err := t.save(); err != nil {
				return err
			}
			saved = time.Now()
		}
	}
	err := t.save()
	if bar.close(); err == nil && !t.Kind.Baseline {
		t.Logf("%s: trained in %s%s", h.Model, Duration(h.WallSeconds), note)
	}
	return err
}

func (t *trainer) path() string { return filepath.Join(t.dir, t.header.Model+checkpoint.Extension) }

// save writes the log and then the checkpoint. A finished checkpoint drops all but the weights.
func (t *trainer) save() error {
	wall, cpu := t.watch.seconds()
	t.header.WallSeconds, t.header.CPUSeconds = t.before.WallSeconds+wall, t.before.CPUSeconds+cpu
	tensors := t.Model.State()
	if t.header.Finished() {
		tensors = t.Model.Weights()
	}
	if err := t.saveMetrics(); err != nil {
		return err
	}
	return disk.WriteAtomic(t.path(), func(file *os.File) error { return checkpoint.Write(file, t.header, tensors) })
}

func (t *trainer) saveMetrics() error {
	if t.Kind.Baseline {
		return nil
	}
	var text []byte
	for _, m := range t.metrics {
		line, err := json.Marshal(m)
		if err != nil {
			return err
		}
		text = append(append(text, line...), '\n')
	}
	return WriteFile(filepath.Join(t.dir, t.header.Model+metricsSuffix), text)
}

func parameters(model models.Model) int {
	n := 0
	for _, weight := range model.Weights() {
		n += len(weight.Data)
	}
	return n
}
