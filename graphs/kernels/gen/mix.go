package main

func mixKernels() []kernel {
	return []kernel{{
		name:   "mix",
		params: "c, a, b *float32, aRow, aCol, depth, length int",
		variants: func(m machine) []func() {
			return grid(1, tileRows, func(_, rows int) { mix(m, rows) })
		},
	}}
}

// mix computes c = a·b for a few rows of c, walking along them. Rows of b and c are length long.
func mix(m machine, rows int) {
	width := m.registers() / 8 // vectors
	c, b, length, size := m.pointer("c"), m.pointer("b"), m.integer("length"), m.lanes()*floatBytes
	row, aRow, aCol := m.stride("length"), m.stride("aRow"), m.stride("aCol")
	block := func(vectors int, k mask) {
		sums := make([][]vec, rows)
		for i := range sums {
			for range vectors {
				sums[i] = append(sums[i], m.zero())
			}
		}
		left, right := newRowCursor(m, m.pointer("a"), aRow, rows), m.clone(b)
		m.loop(m.integer("depth"), 1, func() {
			loaded := make([]vec, vectors)
			for j := range loaded {
				loaded[j] = m.load(address{base: right, offset: j * size}, k)
			}
			m.advance(right, row)
			for i := range sums {
				factor := m.broadcast(left.row(i))
				for j := range loaded {
					m.fma(sums[i][j], factor, loaded[j])
				}
			}
			for _, base := range left.bases {
				m.advance(base, aCol)
			}
		})
		out := m.clone(c)
		for i := range sums {
			for j, sum := range sums[i] {
				m.store(address{base: out, offset: j * size}, k, sum)
			}
			m.advance(out, row)
		}
		m.advanceBy(b, vectors*size)
		m.advanceBy(c, vectors*size)
	}
	m.loop(length, width*m.lanes(), func() { block(width, allLanes) })
	sweep(m, length, func(k mask) { block(1, k) })
}
