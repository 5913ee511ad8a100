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
	"github.com/fieldcast/fieldcast/experiments/score"
)

// Predict forecasts each trajectory of a query's input, in the input's own units and clock. The
// forecast is NaN where training never had a value. One that diverges is an error.
func (l Lab) Predict(ctx context.Context, run *Run, q Query) (*datasets.Set, error) {
	if q.Model == "" {
		q.Model = l.defaultModel(run)
	}
	subject, err := run.Model(q.Model)
	if err != nil {
		return nil, err
	}
	if file := run.checkpoints[subject.Kind.Name]; file != nil && !file.Finished() {
		l.log().Printf("%s: not finished, so used as it was at step %d of %d", subject.Kind.Name, file.Step, file.Steps)
	}
	training := run.training(subject.Kind.Name)
	q.Input.Staggered = models.Assimilates(subject.Model) && q.Window != 1
	data, err := loadInput(run, training, q)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	input, err := l.matchInput(run, training, q, data)
	if err != nil {
		return nil, err
	}
	requests, err := l.requests(run, subject, input, q)
	if err != nil {
		return nil, err
	}
	set, frames := &datasets.Set{Layout: input.Layout}, len(requests[0].Times)
	set.Inputs = nil // which are not forecast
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
	if q.Interval {
		return set, l.addBands(ctx, run, subject, input, set)
	}
	return set, nil
}

// requests asks for the query's times at the points of each trajectory of the input.
func (l Lab) requests(run *Run, subject score.Subject, input *match.Input, q Query) ([]models.Request, error) {
	task := subject.Task
	if file := run.checkpoints[subject.Kind.Name]; file == nil || subject.Kind.Baseline { // whose tasks span all of a record
		task.Frames = min(task.Frames, cmp.Or(run.Config.Data.Supervised, task.Frames))
	}
	window, assimilates := cmp.Or(q.Window, defaultWindow), models.Assimilates(subject.Model)
	if q.Window > task.History && !assimilates {
		return nil, fmt.Errorf("window: %s starts from its last frames alone: remove the key, or choose another model", subject.Kind.Name)
	}
	requests := make([]models.Request, len(input.Seen))
	for n, seen := range input.Seen {
		times, err := q.times(task, input.Layout.Clock, seen.Times[len(seen.Times)-1])
		if err != nil {
			return nil, err
		}
		requests[n] = models.Request{Seen: seen, Points: seen.Points, Times: times}
		// A whole frame is the start that the model was trained and ranked on, so it stands alone unless the query says otherwise.
		if assimilates && (q.Window > 0 || input.Coverage(n) < wholeFrame) {
			if earlier := input.Earlier(n, float64(window-1)); earlier != nil {
				requests[n].Window = &models.Window{Earlier: earlier}
			}
		}
	}
	if slices.ContainsFunc(requests, func(r models.Request) bool { return r.Window != nil }) {
		l.log().Printf("%s: starting from all readings of the last %d frames: window=1 takes the last alone", subject.Kind.Name, window)
	}
	return requests, nil
}

// A model that assimilates is given defaultWindow frames, if the coverage of the last is below wholeFrame.
const (
	defaultWindow = 5
	wholeFrame    = 0.5
)

// A worker forecasts predictBatch trajectories at a time, unless the states of all would pass predictFrames.
const (
	predictBatch  = 16
	predictFrames = 1 << 14
)

// defaultModel returns the run's best model on validation, or else its first that is not a baseline.
func (l Lab) defaultModel(r *Run) string {
	if len(r.choice.Ranking) > 0 {
		best := r.choice.Ranking[0].Model
		l.log().Printf("forecasting with %s, which did best on validation: model=NAME chooses another", r.choice.Describe(best))
		return best
	}
	for _, name := range r.Config.Models {
		if kind, _ := models.Find(name); !kind.Baseline {
			return name
		}
	}
	return r.Config.Models[0]
}

// loadInput reads observations as the model's training data was read.
func loadInput(run *Run, training match.Training, q Query) (*formats.Data, error) {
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
	numbered := data.Clock == datasets.Clock{Step: 1} && !data.Assumed.Times
	if numbered && o.Step == 0 && trained.Path != "" && trained.FrameTime != 0 && trained.Select.T == "" {
		q.Input.Step = trained.FrameTime // which replaced the numbers of the frames in training too
		data.Close()
		return loadInput(run, training, q)
	}
	if o.Like.Order == "" && o.Axes == "" && trained.Path != "" && data.Assumed.Coordinates {
		if training.Layout.Order = storedOrder(trained); training.Layout.Order != "" {
			data.Close()
			return loadInput(run, training, q)
		}
	}
	for n := 0; n < len(data.Trajectories) && given != nil; n++ {
		data.Parameters, data.Trajectories[n].Parameters = training.Layout.Parameters, given
	}
	return data, nil
}

// matchInput holds observations against the model's training data.
func (l Lab) matchInput(run *Run, training match.Training, q Query, data *formats.Data) (*match.Input, error) {
	source.LogReading(l.log(), q.Input.Path, data)
	if thinned := strings.Count(run.Config.Data.Select.T, ":") == 2; thinned && training.History > 1 && data.Assumed.Times {
		return nil, fmt.Errorf("%s has no times, and training kept the frames %s of its own file: say how far apart these are with data.frame_time (training's were %g)",
			q.Input.Path, run.Config.Data.Select.T, training.FrameTime/cmp.Or(training.Layout.Clock.Seconds, 1))
	}
	input, err := training.Match(&data.Set, q.Extrapolate)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", q.Input.Path, err)
	}
	if times := input.Seen[0].Times; len(data.Trajectories[0].Times) > training.History {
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
