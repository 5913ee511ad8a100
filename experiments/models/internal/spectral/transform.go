package spectral

import (
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A parity has a bit for each axis along which a filter is odd, as a first derivative is.
type parity uint

// A Transform goes between coefficients and the values on a grid, by matrix products along each axis.
type Transform struct {
	waves   [][]waveMatrix // [axis][phase]
	factors []*factors     // [axis]: the same in two stages, or nil
}

// A waveMatrix is [wave, point]. It is kept in both layouts, as a product wants adjacent rows.
type waveMatrix struct{ byWave, byPoint kernels.Matrix }

func newWaveMatrix(byWave kernels.Matrix) waveMatrix {
	m := waveMatrix{paddedMatrix(byWave.Rows, byWave.Cols), paddedMatrix(byWave.Cols, byWave.Rows)}
	kernels.Copy(m.byWave, byWave)
	kernels.Copy(m.byPoint, byWave.T())
	return m
}

// paddedMatrix returns a matrix of zeros whose rows start on cache lines.
func paddedMatrix(rows, cols int) kernels.Matrix {
	stride := (cols + 15) &^ 15
	return kernels.Strided(graphs.NewTensor("", rows, stride).Data, rows, cols, stride)
}

// synthesis returns the transform whose Expand sums the waves on an even grid.
func (b Basis) synthesis(grid []int) Transform { return b.transform(b.Lines(grid), 0, false) }

// Analysis returns the transform whose Contract finds the coefficients of values on an even grid.
// Waves that the grid cannot resolve get 0.
func (b Basis) Analysis(grid []int) Transform { return b.transform(b.Lines(grid), 0, true) }

// transform returns the matrices of the waves on lines [axis][point] or, if inverse, those that find their coefficients.
func (b Basis) transform(lines [][]float64, odd parity, inverse bool) Transform {
	t := Transform{make([][]waveMatrix, len(b)), make([]*factors, len(b))}
	for i, axis := range b {
		n, isOdd := len(lines[i]), odd>>i&1 == 1
		scales := make([][]float64, axis.phases())
		for phase := range scales {
			waves := kernels.Mat(make([]float32, axis.Modes*n), axis.Modes, n)
			for k := range axis.Modes {
				row, square, scale := waves.Row(k), 0.0, 1.0
				for p, position := range lines[i] {
					v := axis.wave(phase, k, isOdd, position)
					row[p], square = float32(v), square+v*v
				}
				if inverse {
					scale = 1 / square
					if k >= axis.Resolved(n) || square < 0.5 {
						scale = 0
					}
				}
				kernels.Scale(row, row, float32(scale))
				scales[phase] = append(scales[phase], scale)
			}
			t.waves[i] = append(t.waves[i], newWaveMatrix(waves))
		}
		if even := slices.EqualFunc(lines[i], axis.Even(n), func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }); even && len(b) > 1 {
			t.factors[i] = axis.factorise(n, isOdd, scales)
		}
	}
	return t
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
	stages, most, later := 0, 0, 1
	for axis, waves := range slices.Backward(t.waves) {
		if f := t.factors[axis]; f != nil {
			most = max(most, f.scratch(later))
		}
		m := waves[0].byWave
		if size, later = size/(len(waves)*m.Rows)*m.Cols, later*m.Cols; axis > 0 {
			stages += size
		}
	}
	return fields*stages + most
}

// Expand sets values [field, point] from coefficients [block, field, mode].
func (t Transform) Expand(values, coefficients, scratch []float32) {
	t.apply(true, len(t.waves)-1, 1, coefficients, values, scratch)
}

// Contract is the transpose of Expand: it sets coefficients from values.
func (t Transform) Contract(coefficients, values, scratch []float32) {
	t.apply(false, len(t.waves)-1, 1, coefficients, values, scratch)
}

// apply transforms one axis and the earlier ones. Modes is [earlier block, phase, row, wavenumber, later]: the later axes are in points already.
func (t Transform) apply(expand bool, axis, later int, modes, values, scratch []float32) {
	waves, blocks, points := t.waves[axis], 1, values
	count, n := waves[0].byWave.Rows, waves[0].byWave.Cols
	for _, earlier := range t.waves[:axis] {
		blocks *= len(earlier)
	}
	if size := len(modes) / (len(waves) * count) * n; axis > 0 {
		points, scratch = scratch[:size], scratch[size:]
	}
	if axis > 0 && !expand {
		t.apply(false, axis-1, later*n, points, values, scratch)
	}
	for block := range blocks {
		s := slab{modes[block*len(modes)/blocks:], points[block*len(points)/blocks:], len(points) / (blocks * n * later), count, later}
		if f := t.factors[axis]; f != nil {
			f.apply(expand, s, scratch)
		} else {
			s.multiply(expand, waves)
		}
	}
	if axis > 0 && expand {
		t.apply(true, axis-1, later*n, points, values, scratch)
	}
}

// multiply is factors.apply in one stage. Along the last axis, all rows form one matrix.
func (s slab) multiply(expand bool, waves []waveMatrix) {
	for phase, m := range waves {
		n, product := m.byWave.Cols, kernels.GemmAdd
		if phase == 0 {
			product = kernels.Gemm
		}
		if s.later == 1 {
			if modes, points := kernels.Mat(s.wave(waveIndex{phase, 0}, 0), s.rows, s.count), kernels.Mat(s.points, s.rows, n); expand {
				product(points, modes, m.byWave)
			} else {
				kernels.Gemm(modes, points, m.byPoint)
			}
			continue
		}
		for row := range s.rows {
			if modes, points := kernels.Mat(s.wave(waveIndex{phase, 0}, row), s.count, s.later), kernels.Mat(s.points[row*n*s.later:], n, s.later); expand {
				product(points, m.byPoint, modes)
			} else {
				kernels.Gemm(modes, m.byWave, points)
			}
		}
	}
}
