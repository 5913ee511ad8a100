package experiments

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/figures"
	"github.com/fieldcast/fieldcast/experiments/internal/machine"
	"github.com/fieldcast/fieldcast/experiments/internal/match"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// Predict forecasts each trajectory of a query's input, in the input's own units and clock. The
// forecast is NaN where training never had a value. One that diverges is an error.
func (l Lab) Predict(ctx context.Context, run *Run, q Query) (*datasets.Set, error) {
	subject, err := run.Model(cmp.Or(q.Model, run.firstModel()))
	if err != nil {
		return nil, err
	}
	if file := run.checkpoints[subject.Kind.Name]; !file.Finished() {
		l.log().Printf("%s: not finished, so used as it was at step %d of %d", subject.Kind.Name, file.Step, file.Steps)
	}
	input, err := l.readInput(run, run.training(subject.Kind.Name), q)
	if err != nil {
		return nil, err
	}
	requests := make([]models.Request, len(input.Seen))
	for n, seen := range input.Seen {
		requests[n] = models.Request{Seen: seen, Points: seen.Points}
		if requests[n].Times, err = q.times(subject.Task, input.Layout.Clock, seen.Times[len(seen.Times)-1]); err != nil {
			return nil, err
		}
	}
	set, frames := &datasets.Set{Layout: input.Layout}, len(requests[0].Times)
	points, err := q.points(&set.Layout, input, frames)
	if err != nil {
		return nil, err
	}
	for n := 0; n < len(requests) && points != nil; n++ {
		requests[n].Points = points
	}
	size := max(1, min(predictBatch*machine.Workers(run.Config.Workers), predictFrames/frames))
	for batch := range slices.Chunk(requests, size) {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		forecasts, err := subject.Model.Forecast(batch)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", subject.Kind.Name, err)
		}
		for i, r := range batch {
			t := datasets.Trajectory{Times: r.Times, Points: r.Points, Values: forecasts[i].Values, Parameters: r.Seen.Parameters}
			if err := input.Restore(len(set.Trajectories), t); err != nil {
				return nil, fmt.Errorf("%s: %w", subject.Kind.Name, err)
			}
			set.Trajectories = append(set.Trajectories, t)
		}
	}
	return set, nil
}

// A worker forecasts predictBatch trajectories at a time, unless the states of all would pass predictFrames.
const (
	predictBatch  = 16
	predictFrames = 1 << 14
)

func (r *Run) firstModel() string {
	for _, name := range r.Config.Models {
		if kind, _ := models.Find(name); !kind.Baseline {
			return name
		}
	}
	return r.Config.Models[0]
}

// readInput reads observations as the model's training data was read, and matches them against it.
func (l Lab) readInput(run *Run, training match.Training, q Query) (*match.Input, error) {
	o, trained := q.Input, run.Config.Data
	o.Like = training.Like()
	o.Like.Order = cmp.Or(o.Like.Order, strings.ToUpper(trained.Axes))
	if len(o.Domain) == 0 {
		o.Domain = trained.Domain
	}
	given, err := q.parameters(training.Layout.Parameters)
	if err != nil {
		return nil, err
	} else if given != nil {
		o.Parameters = []string{"none"}
	}
	data, err := formats.Load(o)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	numbered := data.Clock == datasets.Clock{Step: 1} && !data.Assumed.Times
	if numbered && o.Step == 0 && trained.Path != "" && trained.FrameTime != 0 && trained.Select.T == "" {
		q.Input.Step = trained.FrameTime // which replaced the numbers of the frames in training too
		return l.readInput(run, training, q)
	}
	if o.Like.Order == "" && o.Axes == "" && trained.Path != "" && data.Assumed.Coordinates {
		if training.Layout.Order = storedOrder(trained); training.Layout.Order != "" {
			return l.readInput(run, training, q)
		}
	}
	source.LogReading(l.log(), o.Path, data)
	if thinned := strings.Count(trained.Select.T, ":") == 2; thinned && training.History > 1 && data.Assumed.Times {
		return nil, fmt.Errorf("%s has no times, and training kept the frames %s of its own file: say how far apart these are with data.frame_time (training's were %g)",
			o.Path, trained.Select.T, training.FrameTime/cmp.Or(training.Layout.Clock.Seconds, 1))
	}
	for n := 0; n < len(data.Trajectories) && given != nil; n++ {
		data.Parameters, data.Trajectories[n].Parameters = training.Layout.Parameters, given
	}
	input, err := training.Match(&data.Set, q.Extrapolate)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.Path, err)
	}
	if times := data.Trajectories[0].Times; len(times) > training.History {
		l.log().Printf("forecasting from the last frame, at %s: data.select.t=:%d starts from the first",
			figures.Time(data.Clock, times[len(times)-1]), training.History)
	}
	if clock := training.Layout.Clock; clock.Seconds > 0 && len(q.Times) > 0 {
		l.log().Printf("times are in %s, as in the training data", clock.Unit)
	}
	return input, nil
}

// storedOrder returns the order of the axes in a run's own file, which version 1 did not record, or "".
func storedOrder(trained config.Data) string {
	o := source.FileOptions(trained)
	o.Select.N, o.Select.T = ":1", ":1"
	data, err := formats.Load(o)
	if err != nil {
		return ""
	}
	defer data.Close()
	return data.Order
}
