package grid

import (
	"slices"

	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// fill replaces each NaN in a field [cell] so that the whole bends least: it minimises the sum of the
// squared Laplacian, as a thin-plate spline does, by conjugate gradients.
func (l *lattice) fill(field []float32) {
	const tolerance = 1e-8 // of the squared residual, relative to its start
	vector := func() []float32 { return make([]float32, len(field)) }
	free, residual, direction, bent, curvature := vector(), vector(), vector(), vector(), vector()
	for i, v := range field {
		if batching.Missing(v) {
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
		stride := kernels.Size(l.grid[axis+1:])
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
