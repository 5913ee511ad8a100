package solvers

import (
	"math"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// poisson inverts the five-point Laplacian between zero-flux walls. Cosines along the second axis
// leave a tridiagonal system along the first for each mode, and all are solved side by side.
type poisson struct {
	analysis, synthesis kernels.Matrix // [cell, mode] and [mode, cell]
	pivots              kernels.Matrix // [row, mode], as reciprocals
	modes               kernels.Matrix
}

func newPoisson(l lattice) poisson {
	nx, ny := l.grid[0], l.grid[1]
	cosine := func(mode, cell int) float64 {
		return math.Sqrt(min(float64(mode+1), 2)/float64(ny)) * math.Cos(math.Pi*float64(mode)*(float64(cell)+0.5)/float64(ny))
	}
	// The systems are scaled to have -1 beside the diagonal.
	scale, above := l.spacing[0]*l.spacing[0], make([]float64, ny)
	return poisson{
		analysis:  tabulate(ny, ny, func(cell, mode int) float64 { return -scale * cosine(mode, cell) }),
		synthesis: tabulate(ny, ny, cosine),
		modes:     newMatrix(nx, ny),
		pivots: tabulate(nx, ny, func(row, mode int) float64 {
			if mode == 0 && row == nx-1 {
				return 0 // the constant is free
			}
			neighbours := float64(min(row, 1) + min(nx-1-row, 1))
			decay := scale * math.Pow(2*math.Sin(math.Pi*float64(mode)/float64(2*ny))/l.spacing[1], 2)
			above[mode] = 1 / (neighbours + decay - above[mode])
			return above[mode]
		}),
	}
}

// solve replaces f, whose mean is zero, by a field whose Laplacian it is.
func (p poisson) solve(f kernels.Matrix) {
	kernels.Gemm(p.modes, f, p.analysis)
	for i := range f.Rows {
		row := p.modes.Row(i)
		if i > 0 {
			kernels.Add(row, row, p.modes.Row(i-1))
		}
		kernels.Mul(row, row, p.pivots.Row(i))
	}
	for i := f.Rows - 2; i >= 0; i-- {
		kernels.MulAdd(p.modes.Row(i), p.pivots.Row(i), p.modes.Row(i+1))
	}
	kernels.Gemm(f, p.modes, p.synthesis)
}
