package kernels

const laneTile = 3 // agrees with gen/lanes.go

// LaneGemmAdd is [GemmAdd] for matrices whose elements are runs of so many floats, which multiply lane by lane.
func LaneGemmAdd(c, a, b Matrix, lanes int) {
	if c.Rows == 0 || c.Cols == 0 || a.Cols == 0 {
		return
	}
	run := func(m *Matrix, i, j int) []float32 { return span(m.Data[i*m.RowStride+j*m.ColStride:], lanes) }
	_, _, _ = run(&c, c.Rows-1, c.Cols-1), run(&a, c.Rows-1, a.Cols-1), run(&b, a.Cols-1, c.Cols-1)
	if active.laneProduct == nil {
		for n := range c.Rows * c.Cols {
			i, j := n/c.Cols, n%c.Cols
			mulSumPortable(run(&c, i, j), a.Data[i*a.RowStride:], b.Data[j*b.ColStride:], a.ColStride, b.RowStride, a.Cols)
		}
		return
	}
	for i := 0; i < c.Rows; i += laneTile {
		for j := 0; j < c.Cols; j += laneTile {
			variant := (min(laneTile, c.Rows-i)-1)*laneTile + min(laneTile, c.Cols-j) - 1
			active.laneProduct[variant](c.pointer(i, j), a.pointer(i, 0), b.pointer(0, j),
				c.RowStride, c.ColStride, a.RowStride, a.ColStride, b.RowStride, b.ColStride, a.Cols, lanes)
		}
	}
}
