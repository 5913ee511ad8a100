// Package forecast asks a model for forecasts of many trajectories, and compares them with the truth.
package forecast

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// A Subject is a model, with its kind and the task that it was built for.
type Subject struct {
	Kind  models.Kind
	Model models.Model
	Task  models.Task

	Sensors Sensors
	Bands   *Bands // nil unless its forecasts have been calibrated
}

// Build returns a model with its initial weights.
func Build(name string, settings any, task models.Task, workers int) (Subject, error) {
	kind, err := models.Find(name)
	if err != nil {
		return Subject{}, err
	}
	task.Workers = workers
	model, err := kind.New(settings, task)
	if err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return Subject{Kind: kind, Model: model, Task: task}, err
}

// Parameters counts the weights of the model.
func (s Subject) Parameters() int {
	n := 0
	for _, weight := range s.Model.Weights() {
		if !strings.HasPrefix(weight.Name, "statistics/") { // measured, not learned
			n += len(weight.Data)
		}
	}
	return n
}

// Shares returns those of the given shares of observed points at which a model is scored.
func (s Subject) Shares(observed []float64) []float64 {
	if s.Kind.Baseline {
		return []float64{1}
	}
	return observed
}

// Empty reports whether none of the values was measured.
func Empty(values []float32) bool {
	return !slices.ContainsFunc(values, func(v float32) bool { return !math.IsNaN(float64(v)) })
}

// Startable drops as many of each trajectory's first frames as it takes for the last frame seen to have values,
// and returns how many. It leaves out a trajectory that then has no frame to forecast.
func (s Subject) Startable(set *datasets.Set) (kept *datasets.Set, dropped []int) {
	kept = &datasets.Set{Layout: set.Layout}
	for _, t := range set.Trajectories {
		for first := 0; first+s.Seen() < len(t.Times); first++ {
			if !Empty(t.Frame(first + s.Seen() - 1)) {
				kept.Trajectories, dropped = append(kept.Trajectories, t.Window(first, len(t.Times))), append(dropped, first)
				break
			}
		}
	}
	return kept, dropped
}

// Pairs forecasts each startable trajectory from a share of the points of its first frames, and hands use the
// truth and the forecast, both from the last of those frames on.
func (s Subject) Pairs(ctx context.Context, set *datasets.Set, observed float64, seed uint64,
	use func(index int, truth datasets.Trajectory, forecast models.Forecast),
) error {
	set, _ = s.Startable(set)
	request := func(i int) models.Request { return s.Request(set.Trajectories[i], observed, seed, i) }
	return s.Each(ctx, len(set.Trajectories), request, func(i int, f models.Forecast) {
		t := set.Trajectories[i]
		use(i, t.Window(s.Seen()-1, len(t.Times)), f)
	})
}

// batchValues bounds the size of the forecasts that are held at once: 32 MiB.
const batchValues = 8 << 20

// Each answers n requests in batches, and hands each answer to use, in order.
func (s Subject) Each(ctx context.Context, n int, request func(i int) models.Request, use func(i int, f models.Forecast)) error {
	size := func(r models.Request) int {
		return len(r.Times) * len(r.Points) / s.Task.Layout.Dims() * s.Task.Layout.Channels()
	}
	for first := 0; first < n; {
		if err := ctx.Err(); err != nil {
			return err
		}
		var batch []models.Request
		for values := 0; first+len(batch) < n && values < batchValues && len(batch) < 64; {
			r := request(first + len(batch))
			batch, values = append(batch, r), values+size(r)
		}
		forecasts, err := s.Model.Forecast(batch)
		if err != nil {
			return fmt.Errorf("%s: %w", s.Kind.Name, err)
		}
		for i, r := range batch {
			if len(forecasts) != len(batch) || len(forecasts[i].Values) != size(r) {
				return fmt.Errorf("%s: the forecast does not have the shape that was asked for", s.Kind.Name)
			}
			use(first+i, forecasts[i])
		}
		first += len(batch)
	}
	return nil
}
