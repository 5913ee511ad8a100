package main

// laneTile agrees with lanes.go in package kernels. One pointer reaches three rows.
const laneTile = 3

func laneKernels() []kernel {
	return []kernel{{
		name:   "laneProduct",
		params: "c, a, b *float32, cRow, cCol, aRow, aCol, bRow, bCol, depth, length int",
		variants: func(m machine) []func() {
			return grid(laneTile, laneTile, func(rows, cols int) { laneProduct(m, rows, cols) })
		},
	}}
}

// laneProduct computes c += a·b for a few rows and columns of c, whose elements are each length floats.
func laneProduct(m machine, rows, cols int) {
	done, aRow, bCol := m.zeroInteger(), m.stride("aRow"), m.stride("bCol")
	pointer := func(param string) gpr {
		p := m.pointer(param)
		m.advance(p, done)
		return p
	}
	eachOfC := func(do func(i, j int, at address)) {
		c, cRow, cCol := pointer("c"), m.stride("cRow"), m.stride("cCol")
		for i := range rows {
			for j := range cols {
				do(i, j, address{base: c, index: cCol, scale: j})
			}
			m.advance(c, cRow)
		}
	}
	sweep(m, m.integer("length"), func(k mask) {
		var sums [laneTile][laneTile]vec
		eachOfC(func(i, j int, at address) { sums[i][j] = m.load(at, k) })
		a, b, aCol, bRow := pointer("a"), pointer("b"), m.stride("aCol"), m.stride("bRow")
		m.loop(m.integer("depth"), 1, func() {
			right := make([]vec, cols)
			for j := range right {
				right[j] = m.load(address{base: b, index: bCol, scale: j}, k)
			}
			for i := range rows {
				left := m.load(address{base: a, index: aRow, scale: i}, k)
				for j := range right {
					m.fma(sums[i][j], left, right[j])
				}
			}
			m.advance(a, aCol)
			m.advance(b, bRow)
		})
		eachOfC(func(i, j int, at address) { m.store(at, k, sums[i][j]) })
		m.advanceBy(done, m.lanes()*floatBytes)
	})
}
