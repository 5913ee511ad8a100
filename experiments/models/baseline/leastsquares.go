package baseline

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// sweeps bounds the rounds in which missing values are filled in. Each shrinks their error by about the share that is missing.
const sweeps = 30

// regress returns the least-squares coefficients [term, series] of some series y [sample, series] in a basis
// [sample, term], given its pseudo-inverse. It overwrites each missing value of y with the fit. If the basis is
// orthonormal, ever more of its leading terms fill them in, so that they decide what the measured values leave open.
func regress(basis, inverse kernels.Matrix, y []float32, orthonormal bool) kernels.Matrix {
	series := kernels.Mat(y, basis.Rows, len(y)/basis.Rows)
	coefficients := newMatrix(basis.Cols, series.Cols)
	var missing []int
	for i, v := range y {
		if batching.Missing(v) {
			y[i], missing = 0, append(missing, i)
		}
	}
	if missing != nil {
		fit := newMatrix(series.Rows, series.Cols)
		for sweep := range sweeps {
			terms := basis.Cols
			if orthonormal {
				terms = min(terms, 2<<(sweep/3))
			}
			leading := coefficients.Block(0, 0, terms, series.Cols)
			kernels.Gemm(leading, inverse.Block(0, 0, terms, series.Rows), series)
			kernels.Gemm(fit, basis.Block(0, 0, series.Rows, terms), leading)
			var change float64
			for _, i := range missing {
				change, y[i] = change+math.Abs(float64(fit.Data[i]-y[i])), fit.Data[i]
			}
			if terms == basis.Cols && change < 1e-4*float64(len(missing)) {
				break
			}
		}
	}
	kernels.Gemm(coefficients, inverse, series)
	return coefficients
}

func newMatrix(rows, cols int) kernels.Matrix {
	return kernels.Mat(make([]float32, rows*cols), rows, cols)
}

// narrow returns a matrix in float32.
func narrow(m *mat.Dense) kernels.Matrix {
	out := newMatrix(m.Dims())
	for i := range out.Rows {
		for j, v := range m.RawRowView(i) {
			out.Data[i*out.Cols+j] = float32(v)
		}
	}
	return out
}

var errNotFinite = errors.New("the training data cannot be factorised: check it for infinite values")

// solveRidge returns (gram + λI)⁻¹·right, where λ is the given share of gram's largest entry.
func solveRidge(gram *mat.SymDense, right mat.Matrix, share float64) (*mat.Dense, error) {
	n, penalty := gram.SymmetricDim(), share*mat.Max(gram)
	damped := mat.NewSymDense(n, nil)
	damped.CopySym(gram)
	for i := range n {
		damped.SetSym(i, i, gram.At(i, i)+penalty)
	}
	var (
		cholesky mat.Cholesky
		solution mat.Dense
	)
	if !cholesky.Factorize(damped) {
		return nil, errNotFinite
	}
	return &solution, cholesky.SolveTo(&solution, right)
}
