package experiments

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/experiments/internal/machine"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/score"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A Query says what to forecast from, and where and when. Only Input.Path is needed.
type Query struct {
	Input formats.Options // observations; a forecast starts from the last frames of each trajectory
	Model string          // by default the first that is not a baseline

	Times []float64 // since the last frame observed; by default those that training saw
	Grid  []int     // an even grid over the model's domain, or else
	Sites string    // a CSV or .npy file of points, or else the points of the input

	Parameters map[string]float32 // values of all the model's parameters, in place of the input's
}

// Predict forecasts each trajectory of a query's input.
func (l Lab) Predict(ctx context.Context, run *Run, q Query) (*datasets.Set, error) {
	subject, err := run.Model(cmp.Or(q.Model, run.firstModel()))
	if err != nil {
		return nil, err
	}
	if file := run.checkpoints[subject.Kind.Name]; !file.Finished() {
		l.log().Printf("%s: not finished, so used as it was at step %d of %d", subject.Kind.Name, file.Step, file.Steps)
	}
	input, err := l.readInput(run, subject.Task, q)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	set := &datasets.Set{Layout: subject.Task.Layout}
	set.Grid = input.Grid
	leads := q.Times
	for k := 0; len(q.Times) == 0 && k <= subject.Task.Frames-subject.Task.History; k++ {
		leads = append(leads, float64(k)*subject.Task.FrameTime)
	}
	points, err := q.points(set, input, len(leads))
	if err != nil {
		return nil, err
	}
	for i, lead := range leads {
		if !(lead >= 0) || math.IsInf(lead, 0) || i > 0 && lead <= leads[i-1] {
			return nil, fmt.Errorf("times has %g: give rising times, counted from 0 at the last frame observed", lead)
		}
	}
	size := max(1, min(predictBatch*machine.Workers(run.Config.Workers), predictFrames/len(leads)))
	for batch := range slices.Chunk(input.Trajectories, size) {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		forecasts, err := forecastFrom(subject, batch, points, leads)
		if err != nil {
			return nil, err
		}
		set.Trajectories = append(set.Trajectories, forecasts...)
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

// readInput reads observations as the model's training data was read, and checks that they suit it.
func (l Lab) readInput(run *Run, task models.Task, q Query) (*formats.Data, error) {
	o, trained := q.Input, run.Config.Data
	o.Like = new(task.Layout)
	o.Like.Order, o.Like.Clock.Step = cmp.Or(o.Like.Order, strings.ToUpper(trained.Axes)), cmp.Or(o.Like.Clock.Step, task.FrameTime)
	if trained.Path != "" && trained.Select.T == "" {
		o.Step = cmp.Or(o.Step, trained.FrameTime)
	}
	if len(o.Domain) == 0 {
		o.Domain = trained.Domain
	}
	given, err := q.parameters(task.Layout.Parameters)
	if err != nil {
		return nil, err
	} else if given != nil {
		o.Parameters = []string{"none"}
	}
	input, err := formats.Load(o)
	if err != nil {
		return nil, err
	}
	l.log().Printf("%s", source.Summarise(o.Path, input))
	if given != nil {
		input.Parameters = task.Layout.Parameters
	}
	if err := source.CheckLayout(input.Layout, task.Layout); err != nil {
		return nil, fmt.Errorf("%s: %w", o.Path, err)
	}
	for n := range input.Trajectories {
		t := &input.Trajectories[n]
		if len(t.Times) < task.History {
			return nil, fmt.Errorf("%s: the model starts from %d frames, and trajectory %d has %d: give more", o.Path, task.History, n, len(t.Times))
		}
		if n == 0 && len(t.Times) > task.History {
			l.log().Printf("forecasting from the last frame, at t = %g: data.select.t=:%d starts from the first", t.Times[len(t.Times)-1], task.History)
		}
		if *t = t.Window(len(t.Times)-task.History, len(t.Times)); given != nil {
			t.Parameters = given
		}
		if !slices.ContainsFunc(t.Frame(task.History-1), func(v float32) bool { return !math.IsNaN(float64(v)) }) {
			return nil, fmt.Errorf("%s: trajectory %d has no value in its last frame: choose another with data.select.t", o.Path, n)
		}
	}
	for i, axis := range task.Layout.Axes {
		if seen, margin := input.Axes[i], (axis.Max-axis.Min)/4; len(input.Trajectories[0].Points) > input.Dims() && (seen.Min < axis.Min-margin || seen.Max > axis.Max+margin) {
			l.log().Printf("the input spans %g to %g along %s, and training spanned %g to %g: check the units", seen.Min, seen.Max, axis.Name, axis.Min, axis.Max)
		}
	}
	return input, nil
}

// parameters returns the query's values in the order of the names, or nil if it has none.
func (q Query) parameters(names []string) (values []float32, err error) {
	for _, name := range names {
		if value, ok := q.Parameters[name]; ok {
			values = append(values, value)
		}
	}
	if len(q.Parameters) > 0 && (len(values) != len(names) || len(values) != len(q.Parameters)) {
		return nil, fmt.Errorf("parameters: the model takes %v: give a value for each, and no other", names)
	}
	return values, nil
}

// points returns the points that the query asks for, or nil for those of the input, and sets the
// grid of the forecast to match.
func (q Query) points(forecast *datasets.Set, input *formats.Data, frames int) (points []float32, err error) {
	shape, _ := formats.Shape(&input.Set)
	count := float64(kernels.Size(shape[2 : len(shape)-1]))
	switch {
	case q.Grid != nil && q.Sites != "":
		return nil, fmt.Errorf("grid and points=%s both say where to forecast: give one", q.Sites)
	case q.Grid != nil && (len(q.Grid) != forecast.Dims() || slices.Min(q.Grid) < 1):
		return nil, fmt.Errorf("grid: the model has %d axes: give the number of points along each, as in grid=%s",
			forecast.Dims(), strings.Repeat("x64", forecast.Dims())[1:])
	case q.Grid != nil:
		forecast.Grid, count = q.Grid, 1
		for _, n := range q.Grid {
			count *= float64(n)
		}
	case q.Sites != "":
		if points, err = readSites(q.Sites, forecast.Axes); err != nil {
			return nil, err
		}
		forecast.Grid, count = nil, float64(len(points)/forecast.Dims())
	}
	values := count * float64(len(input.Trajectories)*frames*forecast.Channels()+forecast.Dims())
	if err := machine.CheckMemory("the forecast", 4*values, "ask for fewer times or points, or fewer trajectories with data.select.n"); err != nil || q.Grid == nil {
		return points, err
	}
	return forecast.GridPoints(), nil
}

// readSites reads points, [point, axis], and counts them from the origins of the axes.
func readSites(path string, axes []datasets.Axis) ([]float32, error) {
	shape, values, err := formats.LoadArray(path)
	if err != nil {
		return nil, err
	}
	if len(values) == 0 || len(shape) == 0 || len(shape) > 2 || kernels.Size(shape[1:]) != len(axes) {
		return nil, fmt.Errorf("%s has shape %v: give points as [point, %d], or as columns x, y and z", path, shape, len(axes))
	}
	points := make([]float32, len(values))
	for i, v := range values {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, fmt.Errorf("%s: point %d lacks a finite coordinate: complete it, or remove it", path, i/len(axes))
		}
		points[i] = float32(v - axes[i%len(axes)].Origin)
	}
	return points, nil
}

func forecastFrom(subject score.Subject, seen []datasets.Trajectory, points []float32, leads []float64) ([]datasets.Trajectory, error) {
	requests := make([]models.Request, len(seen))
	for i, t := range seen {
		r := models.Request{Seen: t, Points: points}
		if points == nil {
			r.Points = slices.Clone(t.Points)
		}
		for _, lead := range leads {
			r.Times = append(r.Times, t.Times[len(t.Times)-1]+lead)
		}
		requests[i] = r
	}
	forecasts, err := subject.Model.Forecast(requests)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", subject.Kind.Name, err)
	}
	all := make([]datasets.Trajectory, len(seen))
	for i, r := range requests {
		all[i] = datasets.Trajectory{Times: r.Times, Points: r.Points, Values: forecasts[i].Values, Parameters: r.Seen.Parameters}
	}
	return all, nil
}
