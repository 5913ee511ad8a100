package main

func moveKernels() []kernel {
	const params = "dst, src []float32, dstAt, srcAt []uint32, width int"
	return []kernel{
		{name: "copyRuns", params: params, body: func(m machine) { moveRuns(m, false) }},
		{name: "addRuns", params: params, body: func(m machine) { moveRuns(m, true) }},
	}
}

// moveRuns copies or adds runs of width floats, between two lists of byte offsets.
func moveRuns(m machine, add bool) {
	dst, src, dstAt, srcAt := m.pointer("dst"), m.pointer("src"), m.pointer("dstAt"), m.pointer("srcAt")
	m.loop(m.length("dstAt"), 1, func() {
		to, from := m.loadOffset(address{base: dstAt}), m.loadOffset(address{base: srcAt})
		sweep(m, m.integer("width"), func(k mask) {
			v, target := m.load(address{base: src, index: from, scale: 1}, k), address{base: dst, index: to, scale: 1}
			if add {
				v = m.add(v, m.load(target, k))
			}
			m.store(target, k, v)
			m.advanceBy(to, m.lanes()*floatBytes)
			m.advanceBy(from, m.lanes()*floatBytes)
		})
		m.advanceBy(dstAt, floatBytes)
		m.advanceBy(srcAt, floatBytes)
	})
}
