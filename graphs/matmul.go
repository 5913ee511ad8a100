package graphs

import (
	"slices"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// MatMul multiplies the matrices in the last two axes: [..., m, k] by [..., k, n] gives [..., m, n].
// The leading axes broadcast.
func MatMul(a, b Node) Node { return product(a, b, false) }

// MatMulT is MatMul with b transposed: [..., m, k] by [..., n, k] gives [..., m, n].
func MatMulT(a, b Node) Node { return product(a, b, true) }

func product(a, b Node, transposed bool) Node {
	m, k, n := Dim(a, -2), Dim(a, -1), Dim(b, -1)
	right := func(data []float32) kernels.Matrix { return kernels.Mat(data, k, n) }
	if transposed {
		n = Dim(b, -2)
		right = func(data []float32) kernels.Matrix { return kernels.Mat(data, n, k).T() }
	}
	Require(Dim(b, -1)*Dim(b, -2) == k*n, "the shapes %v and %v do not multiply", Shape(a), Shape(b))
	batchA, batchB := Shape(a)[:a.Dims()-2], Shape(b)[:b.Dims()-2]
	batch := commonShape(batchA, batchB)
	shape := slices.Concat(batch, []int{m, n})
	lefts, rights := offsets(batch, repeating(batchA, batch), m*k), offsets(batch, repeating(batchB, batch), k*n)
	if kernels.Size(batchB) == 1 {
		// One tall product beats many short ones.
		m, lefts, rights = m*len(lefts), lefts[:1], rights[:1]
	}
	return Apply(Op{
		Name: "matmul", Shape: shape, Work: max(m, 8) * k * n, IgnoresOut: true, // few rows take as long as reading b
		Forward: func(c *Call) {
			for i, at := range lefts {
				c.Product(kernels.Gemm, kernels.Mat(c.Out[i*m*n:], m, n), kernels.Mat(c.In[0][at:], m, k), right(c.In[1][rights[i]:]))
			}
		},
		Backward: func(c *Call) {
			for i, at := range lefts {
				grad := kernels.Mat(c.DOut[i*m*n:], m, n)
				if c.DIn[0] != nil {
					c.Product(kernels.GemmAdd, kernels.Mat(c.DIn[0][at:], m, k), grad, right(c.In[1][rights[i]:]).T())
				}
				if c.DIn[1] != nil {
					c.Product(kernels.GemmAdd, right(c.DIn[1][rights[i]:]), kernels.Mat(c.In[0][at:], m, k).T(), grad)
				}
			}
		},
	}, a, b)
}

// offsets returns unit * i·strides for each index i of a shape, in row-major order.
func offsets(shape, strides []int, unit int) []int {
	all := make([]int, kernels.Size(shape))
	for i, index := range kernels.Indices(shape) {
		for axis, at := range index {
			all[i] += at * strides[axis] * unit
		}
	}
	return all
}
