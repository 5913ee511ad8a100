package kernels

import "math"

// choleskyBlock is the size of the diagonal blocks, within which the work is not a matrix product.
const choleskyBlock = 24

// CholeskyScratch returns the floats of scratch that Cholesky needs for n columns, and CholeskySolve for n rows.
func CholeskyScratch(n int) int { return choleskyBlock * (n + 2*choleskyBlock) }

// Cholesky factors m·mᵀ + penalty·I as UᵀU, with U upper triangular and penalty positive. It stores
// U in the upper part of u, but with each diagonal block replaced by its inverse's transpose,
// so that CholeskySolve is all products. The part of u below those blocks is left as it was.
//
// If the penalty is so small beside m·mᵀ that float32 loses it, Cholesky raises it until it is not.
func Cholesky(u, m Matrix, penalty float32, scratch []float32) {
	for !factor(u, m, penalty, scratch) && penalty > 0 && penalty < math.MaxFloat32/8 {
		penalty *= 8
	}
}

// factor reports whether rounding left every pivot near or above the penalty, as exact arithmetic would.
func factor(u, m Matrix, penalty float32, scratch []float32) bool {
	n := u.Rows
	const gramRows, gramDepth = 4 * choleskyBlock, 1024
	for k := 0; k < m.Cols; k += gramDepth {
		depth, product := min(gramDepth, m.Cols-k), GemmAdd
		if k == 0 {
			product = Gemm
		}
		for i := 0; i < n; i += gramRows {
			rows := min(gramRows, n-i)
			product(u.Block(i, i, rows, n-i), m.Block(i, k, rows, depth), m.Block(i, k, n-i, depth).T())
		}
	}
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
			Sub(row[:width], rows.Row(r), row)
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
