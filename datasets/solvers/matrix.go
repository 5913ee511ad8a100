package solvers

import "github.com/fieldcast/fieldcast/graphs/kernels"

func newMatrix(rows, cols int) kernels.Matrix {
	return kernels.Mat(make([]float32, rows*cols), rows, cols)
}

// tabulate returns the matrix of f, which it calls in row-major order.
func tabulate(rows, cols int, f func(i, j int) float64) kernels.Matrix {
	m := newMatrix(rows, cols)
	for i := range m.Data {
		m.Data[i] = float32(f(i/cols, i%cols))
	}
	return m
}
