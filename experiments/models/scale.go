package models

import (
	"cmp"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// NewTask describes a training set, of which the first frames of each trajectory are supervised.
// The caller sets the task's Seed and Workers.
func NewTask(train *datasets.Set, frames, history int) Task {
	values, parameters := make([]moments, train.Channels()), make([]moments, len(train.Parameters))
	var intervals []float64
	var supervised []datasets.Trajectory
	missing := 0.0 // all values, less those that the moments counted
	for _, t := range train.Trajectories {
		t = t.Window(0, min(frames, len(t.Times)))
		supervised, missing = append(supervised, t), missing+float64(len(t.Values))
		for c := range values {
			values[c].add(t.Values[c:], len(values))
		}
		for p := range parameters {
			parameters[p].add(t.Parameters[p:], len(parameters))
		}
		for k := 1; k < len(t.Times); k++ {
			intervals = append(intervals, t.Times[k]-t.Times[k-1])
		}
	}
	task := Task{Layout: train.Layout, Trajectories: len(train.Trajectories), Frames: frames, History: history, FrameTime: 1}
	if slices.Sort(intervals); len(intervals) > 0 {
		task.FrameTime = intervals[len(intervals)/2]
	}
	for _, m := range values {
		missing -= m.count
	}
	if missing > 0 {
		task.Gaps = FindGaps(supervised, len(values))
	}
	task.Lines = gridLines(train)
	scale := &task.Scale
	for _, field := range train.Fields {
		width := train.Width(field)
		var variance, varying float64
		for _, m := range values[:width] {
			if m.variance() > 0 {
				variance, varying = variance+m.variance(), varying+1
			}
		}
		for _, m := range values[:width] {
			var spread float32
			if m.variance() > 0 {
				spread = float32(math.Sqrt(variance / varying))
			}
			scale.Mean, scale.Spread = append(scale.Mean, float32(m.mean)), append(scale.Spread, spread)
		}
		values = values[width:]
	}
	for _, m := range parameters {
		scale.ParameterMean = append(scale.ParameterMean, float32(m.mean))
		scale.ParameterSpread = append(scale.ParameterSpread, cmp.Or(float32(math.Sqrt(m.variance())), 1))
	}
	task.measureKnown(train)
	return task
}

// gridLines returns the coordinates along each axis of a set's first grid, or nil if it has none.
func gridLines(set *datasets.Set) (lines [][]float32) {
	if len(set.Trajectories) == 0 || len(set.Trajectories[0].Points) != set.Dims()*kernels.Size(set.Grid) {
		return nil
	}
	for axis, n := range set.Grid {
		line, stride := make([]float32, n), set.Dims()*kernels.Size(set.Grid[axis+1:])
		for i := range line {
			line[i] = set.Trajectories[0].Points[i*stride+axis]
		}
		lines = append(lines, line)
	}
	return lines
}

// moments accumulates a mean and a variance, and stays accurate where the mean dwarfs the spread.
type moments struct{ count, mean, squares float64 }

// add takes in every stride-th value that is not missing.
func (m *moments) add(values []float32, stride int) {
	var count, sum, squares float64
	for i := 0; i < len(values); i += stride {
		if !batching.Missing(values[i]) {
			count, sum = count+1, sum+float64(values[i])
		}
	}
	if count == 0 {
		return
	}
	centre := sum / count
	for i := 0; i < len(values); i += stride {
		if d := float64(values[i]) - centre; !batching.Missing(values[i]) {
			squares += d * d
		}
	}
	share, shift := count/(m.count+count), centre-m.mean
	m.squares += squares + shift*shift*m.count*share
	m.mean += shift * share
	m.count += count
}

func (m *moments) variance() float64 { return m.squares / max(m.count, 1) }
