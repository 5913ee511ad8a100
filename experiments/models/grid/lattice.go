package grid

import (
	"math"
	"slices"
	"sync"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A lattice is the grid that some points form, in whatever order they come.
type lattice struct {
	axes   []datasets.Axis
	lines  [][]float64 // [axis][index], rising, as a share of the axis's length
	grid   []int
	points []float32
	cells  []int // [point]

	positions func() []float32 // computePositions, once
}

// lineTolerance is the share of an axis's length within which two coordinates are the same.
const lineTolerance = 1e-5

// newLattice returns nil if the points are not a whole grid.
func newLattice(axes []datasets.Axis, points []float32) *lattice {
	l := &lattice{axes: axes, points: slices.Clone(points)}
	l.positions = sync.OnceValue(l.computePositions)
	for axis := range axes {
		var line []float64
		for point := range slices.Chunk(points, len(axes)) {
			line = append(line, l.share(point, axis))
		}
		slices.Sort(line)
		line = slices.CompactFunc(line, func(a, b float64) bool { return math.Abs(a-b) < lineTolerance })
		l.lines, l.grid = append(l.lines, line), append(l.grid, len(line))
	}
	if cells := kernels.Size(l.grid); cells == 0 || cells > len(points)/len(axes) {
		return nil
	}
	l.cells = l.locate(points)
	if distinct := slices.Compact(slices.Sorted(slices.Values(l.cells))); len(distinct) != kernels.Size(l.grid) {
		return nil
	}
	return l
}

func (l *lattice) share(point []float32, axis int) float64 {
	a := l.axes[axis]
	share := (float64(point[axis]) - a.Min) / (a.Max - a.Min)
	if a.Periodic {
		share -= math.Floor(share + lineTolerance)
	}
	return share
}

// locate returns the cell nearest to each point.
func (l *lattice) locate(points []float32) []int {
	if l.cells != nil && slices.Equal(points, l.points) {
		return l.cells
	}
	var cells []int
	for point := range slices.Chunk(points, len(l.axes)) {
		cell := 0
		for axis, line := range l.lines {
			cell = cell*len(line) + nearest(line, l.share(point, axis))
		}
		cells = append(cells, cell)
	}
	return cells
}

func nearest(line []float64, share float64) int {
	i, _ := slices.BinarySearch(line, share)
	if i == len(line) || i > 0 && share-line[i-1] < line[i]-share {
		i--
	}
	return i
}

// cellTolerance is the share of a cell within which two grids are the same. Files round their coordinates.
const cellTolerance = 0.02

// near reports whether two shares of an axis are the same to within that.
func (l *lattice) near(axis int, a, b float64) bool {
	return math.Abs(a-b) <= cellTolerance/float64(l.grid[axis])
}

// holds reports whether every point lies on the lattice, which may be nil.
func (l *lattice) holds(points []float32) bool {
	if l == nil || slices.Equal(points, l.points) {
		return l != nil
	}
	for point := range slices.Chunk(points, len(l.axes)) {
		for axis, line := range l.lines {
			if share := l.share(point, axis); !l.near(axis, share, line[nearest(line, share)]) {
				return false
			}
		}
	}
	return true
}

// even reports whether an axis has equal steps, which go right around it if it is periodic.
func (l *lattice) even(axis int) bool {
	line := l.lines[axis]
	step := (line[len(line)-1] - line[0]) / float64(max(1, len(line)-1))
	if l.axes[axis].Periodic {
		step = 1 / float64(len(line))
	}
	for i, share := range line {
		if !l.near(axis, share, line[0]+float64(i)*step) {
			return false
		}
	}
	return true
}

// covers reports whether the lattice reaches to within a cell of the domain's ends, with no sudden change of step.
func (l *lattice) covers() bool {
	for _, line := range l.lines {
		last := len(line) - 1
		if last > 0 && math.Abs(line[last]-line[0]-1) > 0.75*(line[1]-line[0]+line[last]-line[last-1]) {
			return false
		}
		for i := 1; i < last; i++ {
			if ratio := (line[i+1] - line[i]) / (line[i] - line[i-1]); ratio > 4 || ratio < 0.25 {
				return false
			}
		}
	}
	return true
}

// computePositions returns [cell, axis, 2]: a cosine and a sine that go once around a periodic axis, and half
// way around any other.
func (l *lattice) computePositions() []float32 {
	var all []float32
	for _, index := range kernels.Indices(l.grid) {
		for axis, line := range l.lines {
			angle := math.Pi * line[index[axis]]
			if l.axes[axis].Periodic {
				angle *= 2
			}
			all = append(all, float32(math.Cos(angle)), float32(math.Sin(angle)))
		}
	}
	return all
}
