package enfplus

import (
	"cmp"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/experiments/models/internal/spectral"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A series converts between a task's frames and the coefficients of every wave that its grid resolves.
type series struct {
	models.Task
	fine     spectral.Basis
	channels int       // of the state
	points   int       // of the grid
	start    []float64 // [axis]: the coordinate at position 0
	length   []float64 // [axis]: negative where the coordinates fall
	analysis spectral.Transform
}

func newSeries(task models.Task) series {
	s := series{Task: task, fine: gridBasis(task), channels: task.History * task.Layout.Channels(), points: kernels.Size(task.Layout.Grid)}
	for i, line := range task.Lines {
		n, axis := float64(len(line)), task.Layout.Axes[i]
		start, length := float64(line[0]), (float64(line[len(line)-1])-float64(line[0]))*n/(n-1)
		if axis.Periodic {
			length = math.Copysign(axis.Max-axis.Min, length)
		} else {
			start -= length / n / 2
		}
		s.start, s.length = append(s.start, start), append(s.length, length)
	}
	s.analysis = s.fine.Analysis(task.Layout.Grid)
	return s
}

// gridBasis returns every wave that a task's grid resolves. Axes keep their proportions, unless their
// cells differ so much in length that they must be in different units.
func gridBasis(task models.Task) spectral.Basis {
	const mostAspect = 8
	var basis spectral.Basis
	var cells []float64
	for i, axis := range task.Layout.Axes {
		a, n := spectral.Axis{Length: axis.Max - axis.Min, Periodic: axis.Periodic}, task.Layout.Grid[i]
		a.Modes = a.Resolved(n)
		basis, cells = append(basis, a), append(cells, a.Length/float64(n))
	}
	for i := range basis {
		unit := slices.Min(cells)
		if slices.Max(cells) > mostAspect*unit {
			unit = cells[i]
		}
		basis[i].Length /= unit
	}
	return basis
}

// positions converts points [point, axis] to shares of each axis.
func (s series) positions(points []float32) []float64 {
	positions := make([]float64, len(points))
	for i, x := range points {
		positions[i] = (float64(x) - s.start[i%len(s.start)]) / s.length[i%len(s.start)]
	}
	return positions
}

// cells returns the cell of the training grid in which each position lies, or nil unless they are that grid's points.
// Files round their coordinates, so a point may be off by gridTolerance.
func (s series) cells(positions []float64) []int {
	if len(positions) != s.points*len(s.fine) {
		return nil
	}
	cells, taken := make([]int, s.points), make([]bool, s.points)
	for p := range cells {
		for axis, n := range s.Layout.Grid {
			at := positions[p*len(s.fine)+axis] * float64(n)
			if s.fine[axis].Periodic {
				at -= float64(n) * math.Floor((at+0.5)/float64(n))
			} else {
				at -= 0.5
			}
			index := math.Round(at)
			if !(math.Abs(at-index) <= gridTolerance) || index < 0 || index >= float64(n) {
				return nil
			}
			cells[p] = cells[p]*n + int(index)
		}
		if taken[cells[p]] {
			return nil
		}
		taken[cells[p]] = true
	}
	return cells
}

// gridTolerance is the share of a cell within which a point is on the grid.
const gridTolerance = 0.02

// place sets one sample's part of values [channel of the state, batch, point] to the frames of t from first on, at unit size.
func (s series) place(values []float32, sample int, t datasets.Trajectory, first int) {
	channels, points := s.Layout.Channels(), len(t.Points)/len(s.fine)
	batch := len(values) / (s.channels * points)
	for row := range s.channels {
		frame, channel := t.Frame(first+row/channels), row%channels
		mean, factor := s.Scale.Mean[channel], 1/cmp.Or(s.Scale.Spread[channel], float32(math.Inf(1)))
		for p, dst := 0, batching.Slot(values, row*batch+sample, points); p < points; p++ {
			dst[p] = (frame[p*channels+channel] - mean) * factor
		}
	}
}

// snap returns the exact positions of cells of the training grid.
func (s series) snap(cells []int) []float64 {
	lines, positions := s.fine.Lines(s.Layout.Grid), make([]float64, len(cells)*len(s.fine))
	for p, cell := range cells {
		for axis := len(lines) - 1; axis >= 0; axis, cell = axis-1, cell/len(lines[axis]) {
			positions[p*len(lines)+axis] = lines[axis][cell%len(lines[axis])]
		}
	}
	return positions
}

// scalarsPort returns a port [scalar, batch], whose node is nil if no scalar is known.
func (s series) scalarsPort(scope graphs.Scope, batch int) graphs.Port {
	if scalars, _ := s.KnownCounts(); scalars > 0 {
		return scope.Input(scalars, batch)
	}
	return graphs.Port{}
}

// placeScalars sets one sample's scalars to those in the middle of the frame that follows a time.
func (s series) placeScalars(port graphs.Port, sample int, t datasets.Trajectory, time float64) {
	count, _ := s.KnownCounts()
	scalars := make([]float32, count)
	s.KnownScalars(scalars, t, time+s.FrameTime/2)
	for i, v := range scalars {
		port.Data[i*len(port.Data)/count+sample] = v
	}
}

// rows returns a trajectory's last frames at unit size, [channel of the state][point].
func (s series) rows(t datasets.Trajectory) [][]float32 {
	count := len(t.Points) / len(s.fine)
	values := make([]float32, s.channels*count)
	s.place(values, 0, t, len(t.Times)-s.History)
	return slices.Collect(slices.Chunk(values, count))
}

// analyse returns the coefficients [block, mode] of values at every cell of the training grid.
func (s series) analyse(values []float32, cells []int) []float32 {
	grid, coefficients := make([]float32, s.points), make([]float32, s.fine.Blocks()*s.fine.Modes())
	for p, cell := range cells {
		grid[cell] = values[p]
	}
	s.analysis.Contract(coefficients, grid, make([]float32, s.analysis.Scratch(1)))
	return coefficients
}

// join returns coefficients [block, channel, mode] from each channel's [block, mode].
func (s series) join(of func(channel int) []float32) []float32 {
	blocks, modes := s.fine.Blocks(), s.fine.Modes()
	all := make([]float32, blocks*s.channels*modes)
	for channel := range s.channels {
		coefficients := of(channel)
		for block := range blocks {
			copy(batching.Slot(all, block*s.channels+channel, modes), coefficients[block*modes:])
		}
	}
	return all
}
