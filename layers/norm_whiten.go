package layers

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack/gonum"
)

// varianceFloor keeps a constant pool, whose relative epsilon is zero, finite.
const varianceFloor = 1e-10

// A whitener does the small float64 algebra of one pool: from its covariance V to weight·L⁻¹, and back.
type whitener struct {
	epsilon   float64
	isotropic bool

	covariance, weight, inverse square // V, the weight and L⁻¹
	largest                     int    // where V's diagonal peaks
	a, b, c                     square // workspace
}

func newWhitener(n int, epsilon float64, isotropic bool) whitener {
	return whitener{
		epsilon: epsilon, isotropic: isotropic, covariance: newSquare(n), weight: newSquare(n), inverse: newSquare(n),
		a: newSquare(n), b: newSquare(n), c: newSquare(n),
	}
}

// whiten returns weight·L⁻¹ for the current covariance.
func (w *whitener) whiten(weight []float32) square {
	n, l := w.inverse.n, w.inverse
	copy(l.data, w.covariance.data)
	w.pool(l)
	w.largest = 0
	for i := range n {
		if *l.at(i, i) > *l.at(w.largest, w.largest) {
			w.largest = i
		}
	}
	ridge := w.epsilon**l.at(w.largest, w.largest) + varianceFloor
	for i := range n {
		*l.at(i, i) += ridge
		clear(l.data[i*n+i+1 : (i+1)*n])
	}
	if lapack := (gonum.Implementation{}); !lapack.Dpotf2(blas.Lower, n, l.data, n) {
		l.data[0] = math.NaN() // the input was not finite, and neither is the output
	} else {
		lapack.Dtrti2(blas.Lower, blas.NonUnit, n, l.data, n)
	}
	w.weight.widen(weight)
	return w.a.product(w.weight, l)
}

// pullBack takes the gradient of whiten's result. It adds the weight's to dWeight, which may be empty,
// and returns the covariance's.
func (w *whitener) pullBack(grad square, dWeight []float32) square {
	w.a.product(grad, w.inverse.transposed())
	for i := range dWeight {
		dWeight[i] += float32(w.a.data[i])
	}
	// d(L⁻¹) = -Φ(L⁻¹·dV·L⁻ᵀ)·L⁻¹, where Φ keeps the lower triangle and half of the diagonal.
	inner := w.b.product(w.weight.transposed(), w.a)
	for i := range inner.n {
		for j := range i + 1 {
			half := -*inner.at(i, j) / 2
			*inner.at(i, j), *inner.at(j, i) = half, half
		}
	}
	dv := w.c.product(w.inverse.transposed(), w.a.product(inner, w.inverse))
	*dv.at(w.largest, w.largest) += w.epsilon * dv.trace()
	w.pool(dv)
	return dv
}

// pool replaces m, if w is isotropic, with the multiple of the identity that has the same trace.
func (w *whitener) pool(m square) {
	if !w.isotropic {
		return
	}
	mean := m.trace() / float64(m.n)
	clear(m.data)
	for i := range m.n {
		*m.at(i, i) = mean
	}
}

// A square is a view of an n×n matrix. Unlike gonum's, its products never allocate.
type square struct {
	data        []float64
	n, row, col int
}

func newSquare(n int) square { return square{make([]float64, n*n), n, n, 1} }

func (m square) at(i, j int) *float64 { return &m.data[i*m.row+j*m.col] }
func (m square) transposed() square   { return square{m.data, m.n, m.col, m.row} }

func (m square) trace() (sum float64) {
	for i := range m.n {
		sum += *m.at(i, i)
	}
	return sum
}

func (m square) widen(values []float32) {
	for i, v := range values {
		m.data[i] = float64(v)
	}
}

// product sets m = a·b and returns it.
func (m square) product(a, b square) square {
	clear(m.data)
	for i := range m.n {
		for j := range m.n {
			for k := range m.n {
				*m.at(i, j) += *a.at(i, k) * *b.at(k, j)
			}
		}
	}
	return m
}
