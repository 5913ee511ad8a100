package kernels

// Softmax replaces each column of x, whose ColStride is 1, by its softmax. Scratch holds a row.
func Softmax(x Matrix, scratch []float32) {
	total := scratch[:x.Cols]
	copy(total, x.Row(0))
	for i := 1; i < x.Rows; i++ {
		Max(total, total, x.Row(i))
	}
	for i := range x.Rows {
		row := x.Row(i)
		Sub(row, row, total)
		exp(row, row)
	}
	Gemm(Mat(total, 1, x.Cols), Ones(1, x.Rows), x)
	for i := range x.Rows {
		div(x.Row(i), x.Row(i), total)
	}
}

// exp sets y = exp(x), to 3e-7 relative. It clamps x to ±60, which keeps results clear of denormals.
func exp(y, x []float32) { active.exp(y, fit(x, y)) }

// div sets dst = a / b.
func div(dst, a, b []float32) { active.div(dst, fit(a, dst), fit(b, dst)) }
