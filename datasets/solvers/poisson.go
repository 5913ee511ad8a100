package solvers

import (
	"math"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// poisson inverts the five-point Laplacian between zero-flux walls, which cosines diagonalise.
type poisson struct {
	cosines      [2]kernels.Matrix // [mode, cell], orthonormal
	transposed   kernels.Matrix    // of cosines[1], packed for speed
	inverse      kernels.Matrix    // of each pair of modes' eigenvalue
	half, scaled kernels.Matrix
}

func newPoisson(l lattice) poisson {
	nx, ny := l.grid[0], l.grid[1]
	p := poisson{transposed: newMatrix(ny, ny), half: newMatrix(nx, ny), scaled: newMatrix(nx, ny)}
	for axis, n := range l.grid {
		p.cosines[axis] = tabulate(n, n, func(mode, cell int) float64 {
			return math.Sqrt(min(float64(mode+1), 2)/float64(n)) * math.Cos(math.Pi*float64(mode)*(float64(cell)+0.5)/float64(n))
		})
	}
	kernels.Copy(p.transposed, p.cosines[1].T())
	eigenvalue := func(axis, mode int) float64 {
		return -math.Pow(2*math.Sin(math.Pi*float64(mode)/float64(2*l.grid[axis]))/l.spacing[axis], 2)
	}
	p.inverse = tabulate(nx, ny, func(i, j int) float64 { return 1 / (eigenvalue(0, i) + eigenvalue(1, j)) })
	p.inverse.Data[0] = 0
	return p
}

// solve replaces f by the field of zero mean whose Laplacian it is.
func (p poisson) solve(f kernels.Matrix) {
	kernels.Gemm(p.half, f, p.transposed)
	kernels.Gemm(p.scaled, p.cosines[0], p.half)
	kernels.Mul(p.scaled.Data, p.scaled.Data, p.inverse.Data)
	kernels.Gemm(p.half, p.cosines[0].T(), p.scaled)
	kernels.Gemm(f, p.half, p.cosines[1])
}
