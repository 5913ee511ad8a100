package spectral

import (
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A parity has a bit for each axis along which a filter is odd, as a first derivative is.
type parity uint

// A Transform goes between coefficients and the values on a grid, by a matrix product for each axis.
type Transform struct {
	waves [][]waveMatrix // [axis][phase]
}

// A waveMatrix is [wavenumber, point]. It is kept in both layouts, as a product wants adjacent rows.
type waveMatrix struct{ byWave, byPoint kernels.Matrix }

// synthesis returns the transform whose Expand sums the waves on an even grid.
func (b Basis) synthesis(grid []int) Transform { return b.transform(b.Lines(grid), 0, false) }

// Analysis returns the transform whose Contract finds the coefficients of values on an even grid.
// Waves that the grid cannot resolve get 0.
func (b Basis) Analysis(grid []int) Transform { return b.transform(b.Lines(grid), 0, true) }

// transform returns the matrices of the waves on lines [axis][point] or, if inverse, those that find their coefficients.
func (b Basis) transform(lines [][]float64, odd parity, inverse bool) Transform {
	t := Transform{make([][]waveMatrix, len(b))}
	for i, axis := range b {
		n := len(lines[i])
		for phase := range axis.phases() {
			m := waveMatrix{paddedMatrix(axis.Modes, n), paddedMatrix(n, axis.Modes)}
			for k := range axis.Modes {
				row, square := m.byWave.Row(k), 0.0
				for p, position := range lines[i] {
					v := axis.wave(phase, k, odd>>i&1 == 1, position)
					row[p], square = float32(v), square+v*v
				}
				if resolved := k < axis.Resolved(n) && square > 0.5; inverse && resolved {
					kernels.Scale(row, row, float32(1/square))
				} else if inverse {
					clear(row)
				}
			}
			kernels.Copy(m.byPoint, m.byWave.T())
			t.waves[i] = append(t.waves[i], m)
		}
	}
	return t
}

// paddedMatrix returns a matrix of zeros whose rows start on cache lines.
func paddedMatrix(rows, cols int) kernels.Matrix {
	stride := (cols + 15) &^ 15
	return kernels.Strided(graphs.NewTensor("", rows, stride).Data, rows, cols, stride)
}

// sizes returns the coefficients and the points of one field.
func (t Transform) sizes() (coefficients, points int) {
	coefficients, points = 1, 1
	for _, waves := range t.waves {
		coefficients, points = coefficients*len(waves)*waves[0].byWave.Rows, points*waves[0].byWave.Cols
	}
	return coefficients, points
}

// Scratch returns the floats of workspace that Expand and Contract need for so many fields.
func (t Transform) Scratch(fields int) int {
	size, _ := t.sizes()
	total := 0
	for axis := len(t.waves) - 1; axis > 0; axis-- {
		m := t.waves[axis][0].byWave
		size = size / (len(t.waves[axis]) * m.Rows) * m.Cols
		total += size
	}
	return fields * total
}

// Expand sets values [field, point] from coefficients [block, field, mode].
func (t Transform) Expand(values, coefficients, scratch []float32) {
	t.expand(len(t.waves)-1, 1, values, coefficients, scratch)
}

// Contract is the transpose of Expand: it sets coefficients from values.
func (t Transform) Contract(coefficients, values, scratch []float32) {
	t.contract(len(t.waves)-1, 1, coefficients, values, scratch)
}

// expand transforms one axis and then the earlier ones. The later axes have so many points.
func (t Transform) expand(axis, later int, values, src, scratch []float32) {
	dst, scratch := t.stage(axis, values, len(src), scratch)
	t.eachProduct(axis, later, src, dst, func(m waveMatrix, phase int, modes, points kernels.Matrix) {
		product := kernels.GemmAdd
		if phase == 0 {
			product = kernels.Gemm
		}
		if later == 1 {
			product(points, modes, m.byWave)
		} else {
			product(points, m.byPoint, modes)
		}
	})
	if axis > 0 {
		t.expand(axis-1, later*t.waves[axis][0].byWave.Cols, values, dst, scratch)
	}
}

func (t Transform) contract(axis, later int, dst, values, scratch []float32) {
	src, scratch := t.stage(axis, values, len(dst), scratch)
	if axis > 0 {
		t.contract(axis-1, later*t.waves[axis][0].byWave.Cols, src, values, scratch)
	}
	t.eachProduct(axis, later, dst, src, func(m waveMatrix, _ int, modes, points kernels.Matrix) {
		if later == 1 {
			kernels.Gemm(modes, points, m.byPoint)
		} else {
			kernels.Gemm(modes, m.byWave, points)
		}
	})
}

// stage returns the array that has an axis in points, where one of the given size has it in modes.
func (t Transform) stage(axis int, values []float32, size int, scratch []float32) (array, rest []float32) {
	if axis == 0 {
		return values, scratch
	}
	m := t.waves[axis][0].byWave
	size = size / (len(t.waves[axis]) * m.Rows) * m.Cols
	return scratch[:size], scratch[size:]
}

// eachProduct pairs the matrices of modes [earlier block, phase, row, wavenumber, later] with those of
// points [earlier block, row, point, later]. Along the last axis, all rows form one matrix.
func (t Transform) eachProduct(axis, later int, modes, points []float32, do func(m waveMatrix, phase int, modes, points kernels.Matrix)) {
	blocks, waves := 1, t.waves[axis]
	for _, earlier := range t.waves[:axis] {
		blocks *= len(earlier)
	}
	m, n := waves[0].byWave.Rows, waves[0].byWave.Cols
	rows := len(points) / (blocks * n * later)
	for block := range blocks {
		for phase, w := range waves {
			from, to := modes[(block*len(waves)+phase)*rows*m*later:], points[block*rows*n*later:]
			if later == 1 {
				do(w, phase, kernels.Mat(from, rows, m), kernels.Mat(to, rows, n))
				continue
			}
			for row := range rows {
				do(w, phase, kernels.Mat(from[row*m*later:], m, later), kernels.Mat(to[row*n*later:], n, later))
			}
		}
	}
}
