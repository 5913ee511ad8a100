package layers

import (
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// separable multiplies x along consecutive axes, from first on, by one constant matrix for each.
func separable(x graphs.Node, first int, matrices ...kernels.Matrix) graphs.Node {
	shape, transposed := graphs.Shape(x), make([]kernels.Matrix, len(matrices))
	// Between two axes a sample is no larger than if each axis took the longer of its two lengths.
	bound := kernels.Size(shape[first+len(matrices):])
	for i, m := range matrices {
		shape[first+i], transposed[i], bound = m.Rows, m.T(), bound*max(m.Rows, m.Cols)
	}
	samples := kernels.Size(shape[:first])
	scratch, work := 0, graphs.ElementWork*samples*bound
	for _, m := range matrices[:len(matrices)-1] {
		scratch, bound = scratch+bound, bound/max(m.Rows, m.Cols)
	}
	each := func(part graphs.Part, gemm product, matrices []kernels.Matrix, dst, src, scratch []float32) {
		outer, inner := part.Nest(samples)
		for i := range outer.Each(samples) {
			multiplyAxes(inner, gemm, matrices, share(dst, i, samples), share(src, i, samples), scratch)
		}
	}
	return graphs.Apply(graphs.Op{
		Name: "separable", Shape: shape, Scratch: scratch, Work: work, IgnoresIn: true, IgnoresOut: true,
		Forward:  func(c *graphs.Call) { each(c.Part, kernels.Gemm, matrices, c.Out, c.In[0], c.Scratch) },
		Backward: func(c *graphs.Call) { each(c.Part, kernels.GemmAdd, transposed, c.DIn[0], c.DOut, c.Scratch) },
	}, x)
}

type product = func(c, a, b kernels.Matrix)

// multiplyAxes writes a part of one sample with the given product. The first axis has the longest strides, so it
// takes its turn where the sample is smaller: last if it shrinks, first if it grows or if parts share out its rows.
func multiplyAxes(part graphs.Part, gemm product, matrices []kernels.Matrix, dst, src, scratch []float32) {
	m, whole := matrices[0], graphs.Part{}
	to, from := kernels.Mat(dst, m.Rows, len(dst)/m.Rows), kernels.Mat(src, m.Cols, len(src)/m.Cols)
	switch {
	case len(matrices) == 1:
		part.Product(gemm, to, m, from)
	case len(dst) < len(src) && part == whole:
		between := kernels.Mat(scratch, m.Cols, to.Cols)
		for i := range m.Cols {
			multiplyAxes(whole, kernels.Gemm, matrices[1:], between.Row(i), from.Row(i), scratch[m.Cols*to.Cols:])
		}
		gemm(to, m, between)
	default:
		between := kernels.Mat(scratch, m.Rows, from.Cols)
		kernels.Gemm(part.Rows(between), part.Rows(m), from)
		for i := range part.Each(m.Rows) {
			multiplyAxes(whole, gemm, matrices[1:], to.Row(i), between.Row(i), scratch[m.Rows*from.Cols:])
		}
	}
}

// share returns number i of x's n equal pieces.
func share(x []float32, i, n int) []float32 { return x[i*(len(x)/n):][:len(x)/n] }
