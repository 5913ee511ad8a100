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
		Exp(row, row)
	}
	Gemm(Mat(total, 1, x.Cols), Ones(1, x.Rows), x)
	for i := range x.Rows {
		Div(x.Row(i), x.Row(i), total)
	}
}
