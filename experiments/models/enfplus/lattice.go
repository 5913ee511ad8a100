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

// A latticeModel is enf-plus with an anchor for every ripple of the field. Its field is still linear in its state,
// but the state is a Fourier series, which a ridge fit finds and a spectral.Flow moves.
// Each channel of each frame of the history is a channel of the state.
type latticeModel struct {
	series
	settings   Settings
	statistics spectral.Statistics // on every mode that the grid resolves
	analogues  spectral.Analogues
	weights    *graphs.Weights

	forecaster *forecaster // made from the statistics, once they are known

	basis     spectral.Basis // the modes that the ODE is trained on
	flow      *spectral.Flow
	optimiser *graphs.Optimiser
	augmenter batching.Augmenter
	monitor   monitor
	trainers  batching.Plans[int, *graphs.Trainer[*latticePorts]] // by the frames in a rollout
	examples  []run
}

func newLatticeModel(c Settings, task models.Task) (models.Model, error) {
	generators, err := c.symmetries(task.Layout)
	if err != nil {
		return nil, err
	}
	m := &latticeModel{
		series: newSeries(task), settings: c, weights: graphs.NewWeights(task.Seed),
		monitor:   newMonitor(),
		augmenter: batching.Augmenter{Layout: task.Layout, Generators: generators, Seed: task.Seed},
		trainers:  batching.Plans[int, *graphs.Trainer[*latticePorts]]{},
	}
	m.statistics, m.basis = spectral.NewStatistics(m.fine, m.channels), m.fine.With(c.Modes)
	m.analogues = spectral.NewAnalogues(m.statistics, c.Analogues)
	adam := c.AdamW()
	// A direction in which the gradient is next to nothing would otherwise wander at full speed, into instability.
	adam.WholeRows, adam.Epsilon = true, c.Clip/1000
	m.optimiser = graphs.NewOptimiser("adam", m.weights, adam)

	// The weights' shapes depend on neither the statistics nor the lattice, so the smallest flow makes them.
	c.Modes, c.Anchors, c.Fine.Modes = slices.Repeat([]int{1}, len(m.fine)), slices.Repeat([]int{1}, len(m.fine)), nil
	_, err = m.newForecaster(c)
	return m, err
}

// Weights implements models.Model.
func (m *latticeModel) Weights() []*graphs.Tensor {
	tensors := append(m.weights.Tensors(), m.statistics.Tensors()...)
	if m.settings.Analogues > 0 {
		tensors = append(tensors, m.analogues.Tensor)
	}
	return tensors
}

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
