package kernels

import (
	"fmt"
	"math/bits"
	"sync"
)

// Tile sizes agree with gen/matrix.go.
const (
	tileRows   = 6
	dotColumns = 4
	maxWidth   = 64 // floats in the widest tile's row

	blockDepth = 256 // of b's panel, which then stays in cache
	blockRows  = 96  // of a, for each pass over b
	blockCols  = 512
	farRows    = 512 // floats apart, at which rows evict each other from the cache
)

var zeros [maxWidth]float32

// panels holds buffers for packed blocks of b.
var panels = sync.Pool{New: func() any { return new([blockDepth * blockCols]float32) }}

// Gemm sets c = a·b. The factors may have any strides; c must have adjacent elements along its
// rows or its columns, and may not overlap them. The fastest case has a b with adjacent rows at
// least a vector long; a·bᵀ of row-major matrices with long rows is next.
func Gemm(c, a, b Matrix) { gemm(&c, &Matrix{}, &a, &b) }

// GemmAdd sets c += a·b.
func GemmAdd(c, a, b Matrix) { gemm(&c, &c, &a, &b) }

// GemmBias sets c = a·b with bias added to each row. A nil bias is zero.
func GemmBias(c, a, b Matrix, bias []float32) {
	start := Strided(bias, c.Rows, c.Cols, 0)
	gemm(&c, &start, &a, &b)
}

// DotAdd adds to sum[0] the dot product of a and as much of b.
func DotAdd(sum, a, b []float32) { GemmAdd(Mat(sum, 1, 1), Mat(a, 1, len(a)), Mat(b, len(a), 1)) }

// gemm sets c = start + a·b. A start without Data is zero.
func gemm(c, start, a, b *Matrix) {
	if a.Rows != c.Rows || b.Cols != c.Cols || a.Cols != b.Rows || a.Cols < 1 && start != c {
		panic(fmt.Sprintf("kernels: product of %dx%d and %dx%d into %dx%d", a.Rows, a.Cols, b.Rows, b.Cols, c.Rows, c.Cols))
	}
	if c.Rows == 0 || c.Cols == 0 || a.Cols == 0 {
		return
	}
	_, _, _ = c.pointer(c.Rows-1, c.Cols-1), a.pointer(a.Rows-1, a.Cols-1), b.pointer(b.Rows-1, b.Cols-1)
	if start.Data != nil {
		_ = start.pointer(c.Rows-1, c.Cols-1)
	}
	// A narrow result wastes lanes, so it is better computed as dot products, or transposed.
	narrow := c.Cols <= 4 && a.Cols >= 16
	// Packing a transposed b costs once for each of its elements, dot products once for each of c's.
	transposed := !b.packedRows() && c.Rows <= min(2*a.Cols, 256)
	switch {
	case c.Cols <= active.width() && a.Cols <= blockDepth && c.ColStride == 1 && b.ColStride == 1 && c.Cols > 1 && b.RowStride < farRows:
		tiles(c, start, a, &b.Data[0], b.RowStride, 0, c.Rows, 0, 0, c.Cols, a.Cols) // small products are many, and have no time for blocks
	case active.tile == nil || !c.packedRows() && (start != c && start.Data != nil || !c.packedCols()):
		gemmPortable(*c, *start, *a, *b)
	case !c.packedRows():
		gemmTransposed(c, start, a, b)
	case a.packedRows() && b.packedCols() && (narrow || transposed):
		gemmDots(c, start, a, b)
	case c.Cols == 1 && c.Rows > 1 && c.packedCols() && a.packedCols() && (start == c || start.Data == nil):
		gemmTransposed(c, start, a, b)
	default:
		gemmBlocks(c, start, a, b)
	}
}

// gemmTransposed computes cᵀ = bᵀ·aᵀ, from a start that is c or zero.
func gemmTransposed(c, start, a, b *Matrix) {
	ct, at, bt := c.T(), a.T(), b.T()
	if start == c {
		start = &ct
	}
	gemm(&ct, start, &bt, &at)
}

// gemmDots computes each element as a dot product. Rows of a and columns of b must be packed.
func gemmDots(c, start, a, b *Matrix) {
	if start.Data == nil {
		for i := range c.Rows {
			clear(c.Row(i))
		}
	} else if start != c {
		Copy(*c, *start)
	}
	height := active.registers / 8
	for j := 0; j < c.Cols; j += maxWidth {
		cols := min(maxWidth, c.Cols-j)
		blocks, rest := cols/dotColumns, cols%dotColumns
		for i := 0; i < c.Rows; i += height {
			variant := min(height, c.Rows-i) - 1
			if blocks > 0 {
				active.dots[height+variant](c.pointer(i, j), a.pointer(i, 0), b.pointer(0, j),
					c.RowStride, a.RowStride, b.ColStride, a.Cols, blocks)
			}
			if last := j + cols - rest; rest > 0 {
				active.dots[variant](c.pointer(i, last), a.pointer(i, 0), b.pointer(0, last),
					c.RowStride, a.RowStride, b.ColStride, a.Cols, rest)
			}
		}
	}
}

// gemmBlocks cuts the product into blocks that stay in cache. It packs b where its rows are not
// adjacent, or lie so far apart that they would evict each other.
func gemmBlocks(c, start, a, b *Matrix) {
	var panel *[blockDepth * blockCols]float32
	if !b.packedRows() || b.RowStride >= farRows && b.Rows > 16 && c.Rows >= 48 {
		panel, _ = panels.Get().(*[blockDepth * blockCols]float32)
	}
	width := active.width()
	for k := 0; k < a.Cols; k, start = k+blockDepth, c {
		depth := min(blockDepth, a.Cols-k)
		for first := 0; first < c.Cols; first += blockCols {
			for i := 0; i < c.Rows; i += blockRows {
				for j := first; j < min(first+blockCols, c.Cols); j += width {
					cols := min(width, c.Cols-j)
					right, rightRow := b.pointer(k, j), b.RowStride
					if panel != nil {
						packed := Strided(panel[(j-first)*depth:], depth, cols, width)
						if i == 0 {
							Copy(packed, b.Block(k, j, depth, cols))
						}
						right, rightRow = &packed.Data[0], width
					}
					tiles(c, start, a, right, rightRow, i, min(i+blockRows, c.Rows), j, k, cols, depth)
				}
			}
		}
	}
	if panel != nil {
		panels.Put(panel)
	}
}

// width returns the floats in the widest tile's row, or 0 if s has no tiles.
func (s *instructionSet) width() int { return s.lanes * s.registers / 8 }

// tiles computes c from (i, j) down to the row before end, one tile wide, from a's columns k on.
func tiles(c, start, a *Matrix, b *float32, bRow, i, end, j, k, cols, depth int) {
	vectors := (cols - 1) >> bits.TrailingZeros(uint(active.lanes))
	for i < end {
		rows, blocks := tileRows, (end-i)/tileRows
		switch rest := (end - i) % tileRows; {
		case blocks == 0:
			rows, blocks = rest, 1
		case rest == 2 && blocks == 1: // a tile of two rows waits for its own sums, so 8 are cut as 4 and 4
			rows, blocks = 4, 2
		case rest == 2:
			blocks--
		}
		from, fromRow := &zeros[0], 0
		if start.Data != nil {
			from, fromRow = start.pointer(i, j), start.RowStride
		}
		active.tile[vectors*tileRows+rows-1](c.pointer(i, j), from, a.pointer(i, k), b,
			c.RowStride, fromRow, a.RowStride, a.ColStride, bRow, depth, blocks, cols-vectors*active.lanes)
		i += rows * blocks
	}
}
