package graphs

import (
	"math"

	"github.com/fieldcast/fieldcast/graphs/internal/memory"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// This file is SOAP (Vyas et al., 2024): Adam, run in the eigenbases of the second moments of a
// matrix's gradient along its rows and its columns. It takes a few products for each matrix and step.
const (
	soapLimit  = 512 // the longest side of a matrix that is rotated
	soapPeriod = 20  // steps between refreshes of the bases, once as many have passed
)

// An eigenbasis tracks one side of a matrix.
type eigenbasis struct {
	moment *Tensor // [n, n]
	basis  *Tensor // [n, n], a vector a row
}

func newEigenbasis(name string, n int) eigenbasis {
	e := eigenbasis{NewTensor(name+"/moment", n, n), NewTensor(name+"/basis", n, n)}
	for i := range n {
		e.basis.Data[i*n+i] = 1
	}
	return e
}

func square(t *Tensor) kernels.Matrix { return kernels.Mat(t.Data, t.Shape[0], t.Shape[0]) }

// observe adds g·gᵀ to the moment. Its scale does not matter.
func (e eigenbasis) observe(g kernels.Matrix, forget float32) {
	kernels.Scale(e.moment.Data, e.moment.Data, 1-forget)
	kernels.GemmAdd(square(e.moment), g, g.T())
}

// refresh takes one step of orthogonal iteration. Scratch holds n+1 rows.
func (e eigenbasis) refresh(scratch []float32) {
	n, basis, moment := e.basis.Shape[0], square(e.basis), square(e.moment)
	var trace float32
	for i := range n {
		trace += moment.At(i, i)
	}
	if trace < 1e-30 {
		return
	}
	// A trace of the old basis keeps the rows independent when the moment is singular.
	next := kernels.Mat(scratch[:n*n], n, n)
	kernels.Gemm(next, basis, moment)
	kernels.Scale(next.Data, next.Data, 1/trace)
	kernels.ScaleAdd(next.Data, basis.Data, 1e-6)
	for i := range n {
		row, overlaps := next.Block(i, 0, 1, n), scratch[n*n:][:max(1, i)]
		// Gram-Schmidt needs a second pass in float32.
		for pass := 0; pass < 2 && i > 0; pass++ {
			kernels.Gemm(kernels.Mat(overlaps, 1, i), row, basis.Block(0, 0, i, n).T())
			kernels.Scale(overlaps, overlaps, -1)
			kernels.GemmAdd(row, kernels.Mat(overlaps, 1, i), basis.Block(0, 0, i, n))
		}
		overlaps[0] = 1e-30
		kernels.DotAdd(overlaps, row.Row(0), row.Row(0))
		kernels.Scale(basis.Row(i), row.Row(0), float32(1/math.Sqrt(float64(overlaps[0]))))
	}
}

// A soap holds the bases of one matrix. Adam's moments for it are kept in those bases.
type soap struct {
	left, right eigenbasis
	half, step  kernels.Matrix // workspace in the matrix's shape
	scratch     []float32
}

// newSOAP returns nil for a weight that is not a matrix of a size worth rotating.
func newSOAP(name string, t *Tensor, wholeRows bool) *soap {
	if len(t.Shape) < 2 {
		return nil
	}
	cols := t.Shape[len(t.Shape)-1]
	rows := len(t.Data) / cols
	if whole := wholeRows && rows == 1 && cols <= 2*soapLimit; !whole && (min(rows, cols) < 2 || max(rows, cols) > soapLimit) {
		return nil
	}
	return &soap{
		left: newEigenbasis(name+"/left", rows), right: newEigenbasis(name+"/right", cols),
		half: kernels.Mat(memory.Aligned(len(t.Data)), rows, cols), step: kernels.Mat(memory.Aligned(len(t.Data)), rows, cols),
		scratch: memory.Aligned(max(rows, cols) * (max(rows, cols) + 1)),
	}
}

// rotate takes a matrix into the bases, or back out of them, in place.
func (s *soap) rotate(data []float32, into bool) {
	x, left, right := kernels.Mat(data, s.half.Rows, s.half.Cols), square(s.left.basis), square(s.right.basis).T()
	if !into {
		left, right = left.T(), right.T()
	}
	kernels.Gemm(s.half, left, x)
	kernels.Gemm(x, s.half, right)
}

// update takes step number count, from 1.
func (s *soap) update(weight, first, second, grad []float32, count int, adam kernels.AdamStep) {
	g := kernels.Mat(grad, s.half.Rows, s.half.Cols)
	kernels.Scale(grad, grad, adam.GradScale)
	adam.GradScale = 1
	s.left.observe(g, adam.Forget2)
	s.right.observe(g.T(), adam.Forget2)

	s.rotate(grad, true)
	clear(s.step.Data)
	kernels.Adam(s.step.Data, first, second, grad, adam)
	s.rotate(s.step.Data, false)
	kernels.Scale(weight, weight, adam.Keep)
	kernels.Add(weight, weight, s.step.Data)

	if count < soapPeriod || count%soapPeriod == 0 {
		s.rotate(first, false)
		s.left.refresh(s.scratch)
		s.right.refresh(s.scratch)
		s.rotate(first, true)
	}
}
