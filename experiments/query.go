package experiments

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/experiments/internal/machine"
	"github.com/fieldcast/fieldcast/experiments/internal/match"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A Query says what to forecast from, and where and when. Only Input.Path is needed.
type Query struct {
	Input formats.Options // observations; a forecast starts from the last frames of each trajectory
	Model string          // by default the best on validation, or else the first that is not a baseline

	Times []float64 // since the last frame observed, in the training data's unit; by default those that training saw
	Dates []string  // such as "2024-03-01 12:00", in place of Times, for an input that has dates
	Grid  []int     // an even grid over the model's domain, or else
	Sites string    // a CSV or .npy file of points, or else the points of the input

	Parameters map[string]float32 // values of all the model's parameters, in place of the input's

	// Window is the number of frames, up to the last, from all of whose readings a model that assimilates starts.
	// By default it is 5 if the last frame has under half of the training grid's points, or without a grid of the
	// input's own, and otherwise 1.
	Window int

	// Interval adds the ends of a 90% band to the forecast, as the fields NAME_lower and NAME_upper for each channel.
	Interval bool

	// Extrapolate allows points, values, parameters and spacings of frames far from those of training.
	Extrapolate bool
}

// times returns the times that the query asks for, of an input with the given clock and last time.
func (q Query) times(task models.Task, clock datasets.Clock, last float64) (times []float64, err error) {
	if len(q.Times) > 0 && len(q.Dates) > 0 {
		return nil, errors.New("times has both dates and numbers: give one kind")
	}
	for i, lead := range q.Times {
		if !(lead >= 0) || math.IsInf(lead, 0) || i > 0 && lead <= q.Times[i-1] {
			return nil, fmt.Errorf("times has %g: give rising times, counted from 0 at the last frame observed", lead)
		}
		if date, err := time.Parse("20060102", strconv.FormatFloat(lead, 'f', -1, 64)); err == nil && clock.Calendar != "" && date.Year() >= 1800 && date.Year() < 2200 {
			return nil, fmt.Errorf("times has %.0f, which looks like a date: write %s", lead, date.Format(time.DateOnly))
		}
		times = append(times, last+lead*cmp.Or(task.Layout.Clock.Seconds, 1))
	}
	for i, date := range q.Dates {
		t, err := clock.Time(date)
		if err != nil {
			return nil, fmt.Errorf("times: %w", err)
		}
		if t < last || i > 0 && t <= times[i-1] {
			return nil, fmt.Errorf("times has %s: give rising dates, from the last frame observed, %s, on", date, clock.Date(last))
		}
		times = append(times, t)
	}
	for k := 0; len(q.Times)+len(q.Dates) == 0 && k <= task.Frames-task.History; k++ {
		times = append(times, last+float64(k)*task.FrameTime)
	}
	return times, nil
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
func (q Query) points(forecast *datasets.Layout, input *match.Input, frames int) (points []float32, err error) {
	shape, _ := formats.Shape(&datasets.Set{Layout: input.Layout, Trajectories: input.Seen})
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
		if err := input.CheckPoints(points); err != nil {
			return nil, fmt.Errorf("%s: %w", q.Sites, err)
		}
		forecast.Grid, forecast.Lines, count = nil, nil, float64(len(points)/forecast.Dims())
	}
	values := count * float64(len(input.Seen)*frames*forecast.Channels()+forecast.Dims())
	if err := machine.CheckMemory("the forecast", 4*values, "ask for fewer times or points, or fewer trajectories with data.select.n"); err != nil || q.Grid == nil {
		return points, err
	}
	forecast.Lines = evenLines(*forecast)
	return forecast.GridPoints(), nil
}

// evenLines returns the coordinates of an even grid of a layout's sizes, in the direction of its Lines.
func evenLines(l datasets.Layout) [][]float64 {
	lines := make([][]float64, l.Dims())
	for a, axis := range l.Axes {
		first := 0.5 // of a cell
		if axis.Periodic {
			first = 0
		}
		for i := range l.Grid[a] {
			lines[a] = append(lines[a], axis.Origin+axis.Min+(float64(i)+first)*(axis.Max-axis.Min)/float64(l.Grid[a]))
		}
		if l.Lines != nil && !slices.IsSorted(l.Lines[a]) {
			slices.Reverse(lines[a])
		}
	}
	return lines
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
		axis := axes[i%len(axes)]
		if v -= axis.Origin; axis.Unit == "degrees_east" && !axis.Periodic { // 350 and -10 are one longitude
			v -= 360 * math.Round((v-(axis.Min+axis.Max)/2)/360)
		}
		points[i] = float32(v)
	}
	return points, nil
}
