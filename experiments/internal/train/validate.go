package train

import (
	"context"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/internal/checkpoint"
	"github.com/fieldcast/fieldcast/experiments/internal/choice"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/score"
)

// All checks together forecast about one frame for every two steps of training, each of which takes several frames
// forward and back. Within that, these bound the checks, and the validation cases in each.
const (
	minChecks, maxChecks = 4, 20
	minCases, maxCases   = 2, 32
	minFrames            = 144 // that the cases of a check forecast, so that short ones are not judged by too few
)

// A Validator measures a model's forecasts at some steps of its training. Its steps and cases follow
// from the settings alone, never from a clock, so that a resumed run makes the same choices.
type Validator struct {
	Steps []int // rising; the last is the end of training

	settings          score.Settings
	cases             int // of validation; training has half as many
	train, validation *datasets.Set
}

// NewValidator plans the checks of a training of so many steps. It returns nil if the data has no validation split.
func NewValidator(ctx context.Context, data source.Source, settings score.Settings, steps int) (v *Validator, err error) {
	train, validation := source.Whole(data, solvers.Train), source.Whole(data, solvers.Validation)
	if validation.Count == 0 {
		return nil, nil
	}
	leads := validation.Frames
	if settings.Protocol == "starts" && settings.Horizon > 0 {
		leads = settings.Horizon
	}
	affordable := steps / (3 * leads * len(settings.Observed)) // validation cases, over all checks
	v = &Validator{settings: settings, cases: min(max(affordable/maxChecks, minFrames/leads, minCases), maxCases)}
	// Checks crowd toward the start, where a model with little data is at its best.
	checks := min(max(affordable/v.cases, minChecks), maxChecks)
	for k := 1; k <= checks; k++ {
		v.Steps = append(v.Steps, (steps*k*k+checks*checks-1)/(checks*checks))
	}
	v.Steps = slices.Compact(v.Steps)
	train.Count, validation.Count = min(train.Count, v.cases/2), min(validation.Count, v.cases)
	if v.train, err = data.Load(ctx, train); err != nil {
		return nil, err
	}
	v.validation, err = data.Load(ctx, validation)
	return v, err
}

// Check scores a model as it is now.
func (v *Validator) Check(ctx context.Context, subject score.Subject) (check checkpoint.Check, err error) {
	measure := func(set *datasets.Set, cases int) (score.Number, error) {
		settings := v.settings
		if settings.Protocol == "starts" {
			settings.Starts = cases
		}
		value, err := choice.Error(ctx, subject, set, settings)
		return score.Number(value), err
	}
	if check.Validation, err = measure(v.validation, v.cases); err == nil {
		check.Train, err = measure(v.train, v.cases/2)
	}
	return check, err
}

// best returns the index of the check with the least validation error. Of equal ones it is the last,
// so that a model whose forecasts always blow up keeps its final weights.
func best(checks []checkpoint.Check) (index int) {
	for i, check := range checks {
		if finite(check.Validation) <= finite(checks[index].Validation) {
			index = i
		}
	}
	return index
}

// finite gives the error of a forecast that blew up one value, as it has none once it has been stored.
func finite(n score.Number) float64 {
	if !(n <= math.MaxFloat64) {
		return math.MaxFloat64
	}
	return float64(n)
}

// A model overfits if a third of its steps have passed since its best check, and each of the last `patience`
// checks is better than that one on training by the factor better, and worse on validation by a factor
// from worse to unstable.
const (
	patience        = 5
	better          = 1.25
	worse, unstable = 1.05, 4
)

// overfits reports whether the two errors have parted for good, in a training of so many steps. It gives a model
// that improves late its chance: while the learning rate is high, both errors may stall or waver together, and
// until a model has trained on rollouts, some of its forecasts may blow up.
func overfits(checks []checkpoint.Check, steps int) bool {
	at := best(checks)
	if len(checks)-at <= patience || checks[len(checks)-1].Step-checks[at].Step < steps/3 {
		return false
	}
	return !slices.ContainsFunc(checks[len(checks)-patience:], func(c checkpoint.Check) bool {
		rise := finite(c.Validation) / finite(checks[at].Validation)
		return rise < worse || rise > unstable || better*finite(c.Train) > finite(checks[at].Train)
	})
}
