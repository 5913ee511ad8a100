package train

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fieldcast/fieldcast/experiments/internal/checkpoint"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/score"
	"github.com/fieldcast/fieldcast/graphs"
)

// sampleEvery is the number of steps between the weights that go into a mean.
const sampleEvery = 8

// planChecks prepares validation. A resumed model keeps the settings of its curve, so that the errors compare.
func (t *trainer) planChecks(ctx context.Context, data source.Source, settings score.Settings) (err error) {
	curve := cmp.Or(t.header.Curve, &checkpoint.Curve{Settings: settings})
	if t.validator, err = NewValidator(ctx, data, curve.Settings, t.header.Steps); t.validator == nil {
		return err
	}
	t.header.Curve = curve
	for _, weight := range t.Model.Weights() {
		t.best = append(t.best, graphs.NewTensor("best/"+weight.Name, weight.Shape...))
		t.mean = append(t.mean, graphs.NewTensor("mean/"+weight.Name, weight.Shape...))
	}
	return err
}

// validate does what validation needs after a step.
func (t *trainer) validate(ctx context.Context) error {
	if t.validator == nil {
		return nil
	}
	if t.header.Step%sampleEvery == 0 {
		t.addToMean()
	}
	if !slices.Contains(t.validator.Steps, t.header.Step) {
		return nil
	}
	return t.check(ctx)
}

// samples returns the number of weights that have gone into the mean since the last check.
func (t *trainer) samples() int {
	last := 0
	if checks := t.header.Curve.Checks; len(checks) > 0 {
		last = checks[len(checks)-1].Step
	}
	return t.header.Step/sampleEvery - last/sampleEvery
}

func (t *trainer) addToMean() {
	samples := t.samples()
	if samples == 1 {
		copyValues(t.mean, t.Model.Weights())
		return
	}
	for i, weight := range t.Model.Weights() {
		mean := t.mean[i].Data
		for j, v := range weight.Data {
			mean[j] += (v - mean[j]) / float32(samples)
		}
	}
}

// check adds a point to the curve, copies the weights if they are the best so far, and ends a training
// that overfits. Like a step, it is not interrupted, so that no checkpoint lies between a step and its check.
//
// Until the last step it judges the mean of the weights since the check before. At a high learning rate the weights
// jump about a minimum, and their mean is about what annealing would make of them.
func (t *trainer) check(ctx context.Context) error {
	h := &t.header
	if t.samples() > 0 && h.Step < h.Steps {
		swapValues(t.mean, t.Model.Weights())
		defer swapValues(t.mean, t.Model.Weights())
	}
	check, err := t.validator.Check(context.WithoutCancel(ctx), t.Subject)
	if err != nil {
		return fmt.Errorf("validating at step %d: %w", h.Step, err)
	}
	check.Step = h.Step
	checks := append(slices.Clip(h.Curve.Checks), check)
	h.Curve = &checkpoint.Curve{Settings: h.Curve.Settings, Checks: checks}
	if best(checks) == len(checks)-1 {
		h.Kept = new(h.Step)
		copyValues(t.best, t.Model.Weights())
	}
	h.Overfit = h.Step < h.Steps && overfits(checks, h.Steps)
	return nil
}

func swapValues(a, b []*graphs.Tensor) {
	for i := range a {
		for j, v := range a[i].Data {
			a[i].Data[j], b[i].Data[j] = b[i].Data[j], v
		}
	}
}

func copyValues(dst, src []*graphs.Tensor) {
	for i := range dst {
		copy(dst[i].Data, src[i].Data)
	}
}

func (t *trainer) logKept() {
	h := &t.header
	if t.validator == nil {
		return
	}
	kept, last := h.Curve.Checks[best(h.Curve.Checks)], h.Curve.Checks[len(h.Curve.Checks)-1]
	if h.Overfit {
		t.log.Printf("%s: stopped at step %d of %d, as it overfits: its error was %.3g in training and %.3g on validation",
			h.Model, h.Step, h.Steps, last.Train, last.Validation)
	}
	t.log.Printf("%s: kept the weights of step %d, with an error of %.3g in training and %.3g on validation", h.Model, kept.Step, kept.Train, kept.Validation)
}
