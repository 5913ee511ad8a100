package grid

import (
	"errors"
	"math"
	"slices"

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
}

// lineTolerance is the share of an axis's length within which two coordinates are the same.
const lineTolerance = 1e-5

func newLattice(axes []datasets.Axis, points []float32) (*lattice, error) {
	l := &lattice{axes: axes, points: slices.Clone(points)}
	for axis := range axes {
		var line []float64
		for point := range slices.Chunk(points, len(axes)) {
			line = append(line, l.share(point, axis))
		}
		slices.Sort(line)
		line = slices.CompactFunc(line, func(a, b float64) bool { return math.Abs(a-b) < lineTolerance })
		l.lines, l.grid = append(l.lines, line), append(l.grid, len(line))
	}
	l.cells = l.locate(points)
	if distinct := slices.Compact(slices.Sorted(slices.Values(l.cells))); len(distinct) != kernels.Size(l.grid) || len(distinct) == 0 {
		return nil, errors.New("a grid model forecasts whole grids, and these points are not one: use enf or dino for scattered points")
	}
	return l, nil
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
			share := l.share(point, axis)
			i, _ := slices.BinarySearch(line, share)
			if i == len(line) || i > 0 && share-line[i-1] < line[i]-share {
				i--
			}
			cell = cell*len(line) + i
		}
		cells = append(cells, cell)
	}
	return cells
}

// spansDomain reports whether the lattice reaches to within a cell of both ends of every axis.
func (l *lattice) spansDomain() bool {
	return !slices.ContainsFunc(l.lines, func(line []float64) bool {
		return math.Abs(line[len(line)-1]-line[0]-1) > 1.5/float64(len(line))
	})
}

// positions returns [cell, axis, 2]: a cosine and a sine that go once around a periodic axis, and half
// way around any other.
func (l *lattice) positions() []float32 {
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
