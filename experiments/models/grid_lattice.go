package models

import (
	"errors"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs"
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
	if distinct := slices.Compact(slices.Sorted(slices.Values(l.cells))); len(distinct) != graphs.Size(l.grid) || len(distinct) == 0 {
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
	for cell := range graphs.Size(l.grid) {
		for axis, line := range l.lines {
			angle := math.Pi * line[cell/graphs.Size(l.grid[axis+1:])%len(line)]
			if l.axes[axis].Periodic {
				angle *= 2
			}
			all = append(all, float32(math.Cos(angle)), float32(math.Sin(angle)))
		}
	}
	return all
}

// fill replaces each NaN in a field [cell] so that the whole bends least: it minimises the sum of the
// squared Laplacian, as a thin-plate spline does, by conjugate gradients.
func (l *lattice) fill(field []float32) {
	const tolerance = 1e-8 // of the squared residual, relative to its start
	vector := func() []float32 { return make([]float32, len(field)) }
	free, residual, direction, bent, curvature := vector(), vector(), vector(), vector(), vector()
	for i, v := range field {
		if missing(v) {
			field[i], free[i] = 0, 1
		}
	}
	bend := func(dst, x []float32) {
		l.laplacian(curvature, x)
		l.laplacian(dst, curvature)
		kernels.Mul(dst, dst, free)
	}
	dot := func(a, b []float32) float32 {
		var sum [1]float32
		kernels.DotAdd(sum[:], a, b)
		return sum[0]
	}
	bend(residual, field)
	copy(direction, residual)
	size := dot(residual, residual)
	for step, goal := 0, tolerance*size; size > goal && step < 50*slices.Max(l.grid); step++ {
		bend(bent, direction)
		length, before := size/dot(direction, bent), size
		kernels.ScaleAdd(field, direction, -length)
		kernels.ScaleAdd(residual, bent, -length)
		size = dot(residual, residual)
		kernels.Scale(direction, direction, size/before)
		kernels.Add(direction, direction, residual)
	}
}

// laplacian sets dst to the sum of each cell's differences from its neighbours.
func (l *lattice) laplacian(dst, x []float32) {
	clear(dst)
	link := func(a, b, count int) {
		kernels.Add(dst[a:a+count], dst[a:], x[b:])
		kernels.Sub(dst[a:a+count], dst[a:], x[a:])
	}
	for axis, n := range l.grid {
		stride := graphs.Size(l.grid[axis+1:])
		for first, rest := 0, (n-1)*stride; first < len(x); first += n * stride {
			link(first, first+stride, rest)
			link(first+stride, first, rest)
			if l.axes[axis].Periodic {
				link(first, first+rest, stride)
				link(first+rest, first, stride)
			}
		}
	}
}
