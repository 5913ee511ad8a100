// Package cholesky solves regularised least-squares systems in float32, mostly by matrix products and without allocating.
package cholesky

import (
	"math"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// blockSize is the size of the diagonal blocks, within which the work is not a matrix product.
const blockSize = 24

// Scratch returns the floats of scratch that Factorize needs for n columns, and Solve for n rows.
func Scratch(n int) int { return blockSize * (n + 2*blockSize) }

// gramRows is the height of a strip of a Gram matrix: whole blocks, so that the strips cover those on the diagonal.
const gramRows = 2 * blockSize

// GramBands returns the number of bands in a Gram matrix of n rows.
func GramBands(n int) int { return (n + 2*gramRows - 1) / (2 * gramRows) }

// Gram sets one band of the upper part of gram = m·mᵀ. A band is a long strip of rows and a short
// one, so that all cost about the same.
func Gram(gram, m kernels.Matrix, band int) {
	const most = 1024 // of m's columns at a time
	n := m.Rows
	for _, i := range [2]int{band * gramRows, (2*GramBands(n) - 1 - band) * gramRows} {
		for k, product := 0, kernels.Gemm; k < m.Cols && i < n; k, product = k+most, kernels.GemmAdd {
			rows, depth := min(gramRows, n-i), min(most, m.Cols-k)
			product(gram.Block(i, i, rows, n-i), m.Block(i, k, rows, depth), m.Block(i, k, n-i, depth).T())
		}
	}
}

// Factorize factors a [Gram] matrix plus penalty·I as UᵀU, with U upper triangular. It stores U in the
// upper part of u, but with each diagonal block replaced by its inverse's transpose, so that Solve is
// all products. The part of u below those blocks is left as it was.
//
// In exact arithmetic every pivot is at least the penalty. If one is well below it, or is not a
// positive number, Factorize returns false and u is not usable.
func Factorize(u, gram kernels.Matrix, penalty float32, scratch []float32) (ok bool) {
	n := u.Rows
	for i := 0; i < n; i += blockSize {
		// The panel is these rows of the matrix, less what earlier rows of U explain, then an identity.
		size, width := min(blockSize, n-i), n-i
		rows, panel := u.Block(i, i, size, width), kernels.Mat(scratch, size, width+size)
		clear(scratch[:size*panel.Cols])
		if i > 0 {
			kernels.Gemm(panel.Block(0, 0, size, width), u.Block(0, i, i, size).T(), u.Block(0, i, i, width))
		}
		for r := range size {
			row := panel.Row(r)
			kernels.Sub(row[:width], gram.Row(i + r)[i:], row)
			row[r], row[width+r] = row[r]+penalty, 1
			for above := range r {
				kernels.ScaleAdd(row, panel.Row(above), -panel.At(above, r))
			}
			if ok = row[r] > 0 && row[r] >= 0.75*penalty; !ok {
				return false
			}
			kernels.Scale(row, row, float32(1/math.Sqrt(float64(row[r]))))
		}
		kernels.Copy(rows, panel)
		kernels.Copy(u.Block(i, i, size, size), panel.Block(0, width, size, size))
	}
	return true
}

// Solve replaces each row b of x by b·(UᵀU)⁻¹, for a u from Factorize.
func Solve(x, u kernels.Matrix, scratch []float32) {
	n := u.Rows
	// eliminate finishes the block of columns at i, given the known columns and their part of the factor.
	eliminate := func(i, size int, known, factor, inverse kernels.Matrix) {
		block, rest := x.Block(0, i, x.Rows, size), kernels.Mat(scratch, x.Rows, size)
		clear(scratch[:x.Rows*size])
		if known.Cols > 0 {
			kernels.Gemm(rest, known, factor)
		}
		for r := range x.Rows {
			kernels.Sub(rest.Row(r), block.Row(r), rest.Row(r))
		}
		kernels.Gemm(block, rest, inverse)
	}
	for i := 0; i < n; i += blockSize {
		size := min(blockSize, n-i)
		eliminate(i, size, x.Block(0, 0, x.Rows, i), u.Block(0, i, i, size), u.Block(i, i, size, size).T())
	}
	for i := (n - 1) / blockSize * blockSize; i >= 0; i -= blockSize {
		size := min(blockSize, n-i)
		next := i + size
		eliminate(i, size, x.Block(0, next, x.Rows, n-next), u.Block(i, next, size, n-next).T(), u.Block(i, i, size, size))
	}
}
