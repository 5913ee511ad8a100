package spectral

import (
	"slices"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// Sites are points at which one channel of a field is read. They own workspace, and so serve one goroutine.
//
// Points that lie on few lines, such as some or all of a grid's, are read from a transform to those lines.
// Any others cost a pass over the coefficients each.
type Sites struct {
	transform Transform
	cells     []int // [point]: its place in the transform's grid; nil for scattered points
	grid      []float32
	scratch   []float32
	count     int
}

// Grid returns the lines [axis][index] that positions [point, axis] lie on, and each point's cell in the grid of those.
// The cells are nil if that grid has many more than there are points, or waves in b.
func (b Basis) Grid(positions []float64) (lines [][]float64, cells []int) {
	lines, cells = make([][]float64, len(b)), make([]int, len(positions)/len(b))
	size := 1
	for axis := range b {
		index, along := map[float64]int{}, make([]int, len(cells))
		for p := range cells {
			x := positions[p*len(b)+axis]
			if _, known := index[x]; !known {
				index[x], lines[axis] = len(index), append(lines[axis], x)
			}
			along[p] = index[x]
		}
		if size *= len(index); size > 4*max(len(cells), b.Blocks()*b.Modes()) {
			return nil, nil
		}
		for p, i := range along {
			cells[p] = cells[p]*len(index) + i
		}
	}
	return lines, cells
}

// NewSites prepares to read fields at positions [point, axis].
func (b Basis) NewSites(positions []float64) *Sites {
	lines, cells := b.Grid(positions)
	s := &Sites{cells: cells, count: len(positions) / len(b)}
	if cells == nil {
		lines = make([][]float64, len(b))
		for i, x := range positions {
			lines[i%len(b)] = append(lines[i%len(b)], x)
		}
		s.transform, s.scratch = b.transform(lines, 0, false), make([]float32, len(b)*s.count)
		return s
	}
	s.transform = b.transform(lines, 0, false)
	_, points := s.transform.sizes()
	s.grid, s.scratch = make([]float32, points), make([]float32, s.transform.Scratch(1))
	return s
}

// Read sets values [point] from coefficients [block, mode].
func (s *Sites) Read(values, coefficients []float32) {
	if s.cells == nil {
		clear(values)
		s.eachRow(coefficients, func(row []float32, waves kernels.Matrix, weights, sum []float32) {
			kernels.Gemm(kernels.Mat(sum, 1, s.count), kernels.Mat(row, 1, len(row)), waves)
			kernels.MulAdd(values, sum, weights)
		})
		return
	}
	s.transform.Expand(s.grid, coefficients, s.scratch)
	for p, cell := range s.cells {
		values[p] = s.grid[cell]
	}
}

// spread is the transpose of Read: it sets coefficients from values.
func (s *Sites) spread(coefficients, values []float32) {
	if s.cells == nil {
		s.eachRow(coefficients, func(row []float32, waves kernels.Matrix, weights, weighted []float32) {
			kernels.Mul(weighted, values, weights)
			kernels.Gemm(kernels.Mat(row, 1, len(row)), kernels.Mat(weighted, 1, s.count), waves.T())
		})
		return
	}
	clear(s.grid)
	for p, cell := range s.cells {
		s.grid[cell] += values[p]
	}
	s.transform.Contract(coefficients, s.grid, s.scratch)
}

// eachRow visits each run of coefficients along the last axis, with that axis's waves [wavenumber, point],
// the product of the other axes' waves [point], and a row of workspace.
func (s *Sites) eachRow(coefficients []float32, do func(row []float32, waves kernels.Matrix, weights, spare []float32)) {
	all, last := s.transform.waves, len(s.transform.waves)-1
	var phases, modes []int
	for _, waves := range all {
		phases, modes = append(phases, len(waves)), append(modes, waves[0].byWave.Rows)
	}
	product, spare := s.scratch[:s.count], s.scratch[s.count:][:s.count]
	for row, index := range kernels.Indices(slices.Concat(phases, modes[:last])) {
		weights := all[0][index[0]].byWave.Row(index[len(all)])
		for axis := 1; axis < last; axis++ {
			kernels.Mul(product, weights, all[axis][index[axis]].byWave.Row(index[len(all)+axis]))
			weights = product
		}
		do(coefficients[row*modes[last]:][:modes[last]], all[last][index[last]].byWave, weights, spare)
	}
}
