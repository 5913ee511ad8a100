package main

// These agree with gemm.go in package kernels, which indexes the families.
const (
	tileRows    = 6
	dotColumns  = 4
	mulSumWidth = 4 // vectors
)

func matrixKernels() []kernel {
	return []kernel{
		{
			name:   "tile",
			params: "c, start, a, b *float32, cRow, startRow, aRow, aCol, bRow, depth, blocks, lastLanes int",
			variants: func(m machine) []func() {
				return grid(m.registers()/8, tileRows, func(vectors, rows int) { tile(m, rows, vectors) })
			},
		},
		{
			name:   "dots",
			params: "c, a, b *float32, cRow, aRow, bRow, depth, blocks int",
			variants: func(m machine) []func() {
				return grid(2, m.registers()/8, func(kind, rows int) { dots(m, rows, []int{1, dotColumns}[kind-1]) })
			},
		},
		{name: "mulSum", params: "dst, a, b []float32, aStride, bStride, count int", body: mulSum},
	}
}

// grid lists body(i, j) for i from 1 to outer and, running faster, j from 1 to inner.
func grid(outer, inner int, body func(i, j int)) []func() {
	var bodies []func()
	for n := range outer * inner {
		bodies = append(bodies, func() { body(n/inner+1, n%inner+1) })
	}
	return bodies
}

// A rowCursor addresses a few rows of a matrix with one pointer for every three.
type rowCursor struct {
	bases  []gpr
	stride gpr
}

func newRowCursor(m machine, first, stride gpr, rows int) rowCursor {
	c := rowCursor{bases: []gpr{m.clone(first)}, stride: stride}
	for row := 3; row < rows; row += 3 {
		base := m.clone(c.bases[len(c.bases)-1])
		skipRows(m, base, stride, 3)
		c.bases = append(c.bases, base)
	}
	return c
}

func (c rowCursor) row(i int) address {
	return address{base: c.bases[i/3], index: c.stride, scale: i % 3}
}

func skipRows(m machine, pointer, stride gpr, rows int) {
	for range rows {
		m.advance(pointer, stride)
	}
}

// tile computes c = start + a·b for a number of consecutive blocks of rows, a few vectors wide.
func tile(m machine, rows, vectors int) {
	c, start, a := m.pointer("c"), m.pointer("start"), m.pointer("a")
	masks := make([]mask, vectors)
	masks[vectors-1] = m.firstLanes(m.integer("lastLanes"))
	column := func(row gpr, j int) address { return address{base: row, offset: j * m.lanes() * floatBytes} }
	loadRow := func(row, stride gpr) []vec {
		loaded := make([]vec, vectors)
		for j := range loaded {
			loaded[j] = m.load(column(row, j), masks[j])
		}
		m.advance(row, stride)
		return loaded
	}

	m.loop(m.integer("blocks"), 1, func() {
		sums, startRow := make([][]vec, rows), m.stride("startRow")
		for i := range sums {
			sums[i] = loadRow(start, startRow)
		}
		left := newRowCursor(m, a, m.stride("aRow"), rows)
		skipRows(m, a, left.stride, rows)
		b, aCol, bRow := m.pointer("b"), m.stride("aCol"), m.stride("bRow")
		m.loop(m.integer("depth"), 1, func() {
			right := loadRow(b, bRow)
			for i := range sums {
				factor := m.broadcast(left.row(i))
				for j := range right {
					m.fma(sums[i][j], factor, right[j])
				}
			}
			for _, base := range left.bases {
				m.advance(base, aCol)
			}
		})
		cRow := m.stride("cRow")
		for i := range sums {
			for j, sum := range sums[i] {
				m.store(column(c, j), masks[j], sum)
			}
			m.advance(c, cRow)
		}
	})
}

// dots adds to c the dot products of a few rows of a with consecutive blocks of rows of b.
func dots(m machine, rows, columns int) {
	c, b := m.pointer("c"), m.pointer("b")
	m.loop(m.integer("blocks"), 1, func() {
		sums := make([][]vec, rows)
		for i := range sums {
			for range columns {
				sums[i] = append(sums[i], m.zero())
			}
		}
		left := newRowCursor(m, m.pointer("a"), m.stride("aRow"), rows)
		right := newRowCursor(m, b, m.stride("bRow"), columns)
		skipRows(m, b, right.stride, columns)
		sweep(m, m.integer("depth"), func(k mask) {
			loaded := make([]vec, rows)
			for i := range loaded {
				loaded[i] = m.load(left.row(i), k)
			}
			for j := range columns {
				factor := m.load(right.row(j), k)
				for i := range sums {
					m.fma(sums[i][j], loaded[i], factor)
				}
			}
			for _, base := range append(left.bases, right.bases...) {
				m.advanceBy(base, m.lanes()*floatBytes)
			}
		})
		out := newRowCursor(m, c, m.stride("cRow"), rows)
		for i := range sums {
			m.addSums(out.row(i), sums[i])
		}
		m.advanceBy(c, columns*floatBytes)
	})
}

// mulSum adds to dst the elementwise products of count pairs of rows.
func mulSum(m machine) {
	dst, a, b, length := m.pointer("dst"), m.pointer("a"), m.pointer("b"), m.length("dst")
	aStride, bStride, size := m.stride("aStride"), m.stride("bStride"), m.lanes()*floatBytes
	block := func(vectors int, k mask) {
		sums := make([]vec, vectors)
		for j := range sums {
			sums[j] = m.load(address{base: dst, offset: j * size}, k)
		}
		left, right := m.clone(a), m.clone(b)
		m.loop(m.integer("count"), 1, func() {
			for j, sum := range sums {
				m.fma(sum, m.load(address{base: left, offset: j * size}, k), m.load(address{base: right, offset: j * size}, k))
			}
			m.advance(left, aStride)
			m.advance(right, bStride)
		})
		for j, sum := range sums {
			m.store(address{base: dst, offset: j * size}, k, sum)
		}
		for _, pointer := range []gpr{dst, a, b} {
			m.advanceBy(pointer, vectors*size)
		}
	}
	m.loop(length, mulSumWidth*m.lanes(), func() { block(mulSumWidth, allLanes) })
	sweep(m, length, func(k mask) { block(1, k) })
}
