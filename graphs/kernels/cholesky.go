package kernels

import "math"

// choleskyBlock is the size of the diagonal blocks, within which the work is not a matrix product.
const choleskyBlock = 24

// CholeskyScratch returns the floats of scratch that Cholesky needs for n columns, and CholeskySolve for n rows.
func CholeskyScratch(n int) int { return choleskyBlock * (n + 2*choleskyBlock) }

// gramRows is the height of a strip of a Gram matrix: whole blocks, so that the strips cover those on the diagonal.
const gramRows = 2 * choleskyBlock

// GramBands returns the number of bands in a Gram matrix of n rows.
func GramBands(n int) int { return (n + 2*gramRows - 1) / (2 * gramRows) }

// Gram sets one band of the upper part of gram = m·mᵀ. A band is a long strip of rows and a short
// one, so that all cost about the same.
func Gram(gram, m Matrix, band int) {
	const most = 1024 // of m's columns at a time
	n := m.Rows
	for _, i := range [2]int{band * gramRows, (2*GramBands(n) - 1 - band) * gramRows} {
		for k, product := 0, Gemm; k < m.Cols && i < n; k, product = k+most, GemmAdd {
			rows, depth := min(gramRows, n-i), min(most, m.Cols-k)
			product(gram.Block(i, i, rows, n-i), m.Block(i, k, rows, depth), m.Block(i, k, n-i, depth).T())
		}
	}
}

// Cholesky factors a [Gram] matrix plus penalty·I as UᵀU, with U upper triangular and penalty positive.
// It stores U in the upper part of u, but with each diagonal block replaced by its inverse's transpose,
// so that CholeskySolve is all products. The part of u below those blocks is left as it was.
//
// If the penalty is so small beside the matrix that float32 loses it, Cholesky raises it until it is not.
func Cholesky(u, gram Matrix, penalty float32, scratch []float32) {
	for !factor(u, gram, penalty, scratch) && penalty > 0 && penalty < math.MaxFloat32/8 {
		penalty *= 8
	}
}

// factor reports whether rounding left every pivot near or above the penalty, as exact arithmetic would.
func factor(u, gram Matrix, penalty float32, scratch []float32) bool {
	n := u.Rows
	for i := 0; i < n; i += choleskyBlock {
		// The panel is these rows of the matrix, less what earlier rows of U explain, then an identity.
		size, width := min(choleskyBlock, n-i), n-i
		rows, panel := u.Block(i, i, size, width), Mat(scratch, size, width+size)
		clear(scratch[:size*panel.Cols])
		if i > 0 {
			Gemm(panel.Block(0, 0, size, width), u.Block(0, i, i, size).T(), u.Block(0, i, i, width))
		}
		for r := range size {
			row := panel.Row(r)
			Sub(row[:width], gram.Row(i + r)[i:], row)
			row[r], row[width+r] = row[r]+penalty, 1
			for above := range r {
				ScaleAdd(row, panel.Row(above), -panel.At(above, r))
			}
			if row[r] < 0.75*penalty {
				return false
			}
			Scale(row, row, float32(1/math.Sqrt(float64(row[r]))))
		}
		Copy(rows, panel)
		Copy(u.Block(i, i, size, size), panel.Block(0, width, size, size))
	}
	return true
}

// CholeskySolve replaces each row b of x by b·(UᵀU)⁻¹, for a u from Cholesky.
func CholeskySolve(x, u Matrix, scratch []float32) {
	n := u.Rows
	// eliminate finishes the block of columns at i, given the known columns and their part of the factor.
	eliminate := func(i, size int, known, factor, inverse Matrix) {
		block, rest := x.Block(0, i, x.Rows, size), Mat(scratch, x.Rows, size)
		clear(scratch[:x.Rows*size])
		if known.Cols > 0 {
			Gemm(rest, known, factor)
		}
		for r := range x.Rows {
			Sub(rest.Row(r), block.Row(r), rest.Row(r))
		}
		Gemm(block, rest, inverse)
	}
	for i := 0; i < n; i += choleskyBlock {
		size := min(choleskyBlock, n-i)
		eliminate(i, size, x.Block(0, 0, x.Rows, i), u.Block(0, i, i, size), u.Block(i, i, size, size).T())
	}
	for i := (n - 1) / choleskyBlock * choleskyBlock; i >= 0; i -= choleskyBlock {
		size := min(choleskyBlock, n-i)
		next := i + size
		eliminate(i, size, x.Block(0, next, x.Rows, n-next), u.Block(i, next, size, n-next).T(), u.Block(i, i, size, size))
	}
}
