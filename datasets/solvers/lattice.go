package solvers

import (
	"iter"
	"slices"

	"github.com/fieldcast/fieldcast/datasets/solvers/internal/simd"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// ghosts is the number of layers around a lattice that carry its boundary condition.
const ghosts = 2

// A lattice lays a grid and its ghost layers out flat, so that a stencil is an elementwise kernel
// over shifted views. Kernels sweep the ghosts too, which must then be set again.
type lattice struct {
	grid, strides []int
	spacing       []float64
	size          int // of a field, ghosts included
}

func newLattice(grid []int, length float64) lattice {
	l := lattice{grid: grid, strides: make([]int, len(grid)), spacing: make([]float64, len(grid)), size: 1}
	for axis, n := range slices.Backward(grid) {
		l.strides[axis], l.spacing[axis] = l.size, length/float64(n)
		l.size *= n + 2*ghosts
	}
	return l
}

// A field holds one value in each cell of a lattice.
type field struct {
	values []float32
	padded []float32 // values, with room on both sides for shifted views
}

func (l lattice) newFields(count int) []field {
	margin := (ghosts*l.strides[0]/simd.Lanes + 1) * simd.Lanes // whole cache lines
	fields := make([]field, count)
	for i := range fields {
		padded := make([]float32, l.size+2*margin)
		fields[i] = field{padded[margin : margin+l.size], padded}
	}
	return fields
}

func (l lattice) newField() field { return l.newFields(1)[0] }

// shifted returns the view of f whose element i is the value offset places after i.
func (f field) shifted(offset int) []float32 {
	return f.padded[(len(f.padded)-len(f.values))/2+offset:][:len(f.values)]
}

// index returns the place of a cell.
func (l lattice) index(cell ...int) (place int) {
	for axis, i := range cell {
		place += (i + ghosts) * l.strides[axis]
	}
	return place
}

// rows lists the rows of a centred block of cells: each one's place in the block and in a field.
func (l lattice) rows(block []int) iter.Seq2[int, int] {
	return func(yield func(point, place int) bool) {
		last := len(block) - 1
		for row, cell := range kernels.Indices(block[:last]) {
			place := l.index(cell...) + ghosts
			for axis, n := range block {
				place += (l.grid[axis] - n) / 2 * l.strides[axis]
			}
			if !yield(row*block[last], place) {
				return
			}
		}
	}
}

// export copies a centred block of f to one channel of a frame.
func (l lattice) export(frame []float32, channel int, block []int, f field) {
	channels := len(frame) / kernels.Size(block)
	for point, place := range l.rows(block) {
		for i, v := range f.values[place:][:block[len(block)-1]] {
			frame[(point+i)*channels+channel] = v
		}
	}
}

// fill copies one channel of a frame of the whole grid to f.
func (l lattice) fill(f field, frame []float32, channel int) {
	channels := len(frame) / kernels.Size(l.grid)
	for point, place := range l.rows(l.grid) {
		for i := range l.grid[len(l.grid)-1] {
			f.values[place+i] = frame[(point+i)*channels+channel]
		}
	}
}

// copyLayer sets the layer of cells at index to along an axis to factor times the one at from.
func (l lattice) copyLayer(f field, axis, to, from int, factor float32) {
	stride := l.strides[axis]
	values, period, distance := f.values, stride*(l.grid[axis]+2*ghosts), (from-to)*stride
	if stride == 1 {
		for i := to + ghosts; i < len(values); i += period {
			values[i] = factor * values[i+distance]
		}
		return
	}
	for i := (to + ghosts) * stride; i < len(values); i += period {
		kernels.Scale(values[i:][:stride], values[i+distance:], factor)
	}
}

// wrap sets the ghosts of a periodic field.
func (l lattice) wrap(f field) {
	for axis, n := range l.grid {
		for depth := range ghosts {
			l.copyLayer(f, axis, -1-depth, n-1-depth, 1)
			l.copyLayer(f, axis, n+depth, depth, 1)
		}
	}
}

// mirror sets the ghosts along an axis to factor times the image of f in the walls.
func (l lattice) mirror(f field, axis int, factor float32) {
	for depth := range ghosts {
		l.copyLayer(f, axis, -1-depth, depth, factor)
		l.copyLayer(f, axis, l.grid[axis]+depth, l.grid[axis]-1-depth, factor)
	}
}

// interior views the cells of a two-dimensional field, without its ghosts.
func (l lattice) interior(f field) kernels.Matrix {
	return kernels.Strided(f.values[l.index(0, 0):], l.grid[0], l.grid[1], l.strides[0])
}

// A side is the direction of a shift by half a cell.
type side int

const (
	toLowFace side = -1
	toCentre  side = 0
)

// interpolate sets dst to src half a cell along an axis, to fourth order. It needs src's ghosts.
func (l lattice) interpolate(dst, src field, axis int, to side) {
	at := func(i int) []float32 { return src.shifted((i + int(to)) * l.strides[axis]) }
	kernels.Add(dst.values, at(0), at(1))
	kernels.Scale(dst.values, dst.values, 0.5)
	simd.AddDifferences(dst.values, 1.0/16, at(0), at(-1), 1.0/16, at(1), at(2))
}

// around returns the views of f half a cell above and below the given side of each cell.
func (l lattice) around(f field, axis int, at side) (above, below []float32) {
	return f.shifted((int(at) + 1) * l.strides[axis]), f.shifted(int(at) * l.strides[axis])
}

// addDifference adds to dst factor times the derivative of src, half a cell along an axis.
func (l lattice) addDifference(dst field, factor float64, src field, axis int, at side) {
	above, below := l.around(src, axis, at)
	simd.AddDifferences(dst.values, float32(factor/l.spacing[axis]), above, below, 0, dst.values, dst.values)
}

// addLaplacian adds factor·∇²src to dst, to second order.
func (l lattice) addLaplacian(dst field, factor float64, src field) {
	for axis, stride := range l.strides {
		weight := float32(factor / (l.spacing[axis] * l.spacing[axis]))
		simd.AddDifferences(dst.values, weight, src.shifted(stride), src.values, weight, src.shifted(-stride), src.values)
	}
}

// stiffness returns the largest rate of decay under a unit of viscosity.
func (l lattice) stiffness() (rate float64) {
	for _, h := range l.spacing {
		rate += 4 / (h * h)
	}
	return rate
}

// largest returns the largest magnitude in f, whose ghosts must be set.
// It overwrites scratch.
func largest(f, scratch field) float64 {
	v := scratch.values
	kernels.Scale(v, f.values, -1)
	kernels.Max(v, v, f.values)
	for len(v) > 1 {
		half := len(v) / 2
		kernels.Max(v[:half], v[:half], v[len(v)-half:])
		v = v[:len(v)-half]
	}
	return float64(v[0])
}
