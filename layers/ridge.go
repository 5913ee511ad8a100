package layers

import (
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A Ridge fits coefficients to values by regularised least squares, in closed form:
// z minimises |z·basis - values|² + penalty·|z|². The fit is differentiable.
type Ridge struct {
	basis, penalty graphs.Node
	system         graphs.Node // m, where m·mᵀ + penalty is the matrix to invert
	factor         graphs.Node
	dual           bool // there are fewer points than coefficients, so the system is over points
}

// NewRidge prepares fits for a basis [groups, coefficient, point] and a positive penalty [groups, 1, 1].
// All fits of a group share one Cholesky factor.
func NewRidge(basis, penalty graphs.Node) Ridge {
	r := Ridge{basis: basis, penalty: penalty, system: basis, dual: graphs.Dim(basis, 2) < graphs.Dim(basis, 1)}
	if r.dual {
		r.system = graphs.Transpose(basis, 0, 2, 1)
	}
	r.factor = factorise(r.system, penalty)
	return r
}

// Fit takes values [groups, fits, point] to coefficients [groups, fits, coefficient].
//
// It treats a first solution as a constant and refines it once. That recovers the digits that
// float32 lost, and its gradient is the exact one, with no need to differentiate the factor.
func (r Ridge) Fit(values graphs.Node) graphs.Node {
	if r.dual {
		x := graphs.Detach(substitute(values, r.factor))
		missed := graphs.Sub(values, graphs.MatMul(graphs.MatMul(x, r.system), r.basis))
		return graphs.MatMul(r.refine(x, missed), r.system)
	}
	// The miss is taken at the points, where it is small, and not between two large sums over them.
	x := graphs.Detach(substitute(graphs.MatMulT(values, r.basis), r.factor))
	return r.refine(x, graphs.MatMulT(graphs.Sub(values, graphs.MatMul(x, r.basis)), r.basis))
}

func (r Ridge) refine(x, missed graphs.Node) graphs.Node {
	return graphs.Add(x, substitute(graphs.Sub(missed, graphs.Mul(x, r.penalty)), r.factor))
}

// factorise returns the Cholesky factor of m·mᵀ + penalty for each group, as a constant.
func factorise(m, penalty graphs.Node) graphs.Node {
	groups, n, depth := graphs.Dim(m, 0), graphs.Dim(m, 1), graphs.Dim(m, 2)
	graphs.Require(graphs.Size(graphs.Shape(penalty)) == groups, "%d groups cannot take the penalties %v", groups, graphs.Shape(penalty))
	gram := graphs.Apply(graphs.Op{
		Name: "gram", Shape: []int{groups, n, n}, Data: 1, Work: groups * n * n * depth / 2,
		Forward: func(c *graphs.Call) {
			outer, inner := c.Nest(groups)
			for g := range outer.Each(groups) {
				for band := range inner.Each(kernels.GramBands(n)) {
					kernels.Gram(kernels.Mat(c.Out[g*n*n:], n, n), kernels.Mat(c.In[0][g*n*depth:], n, depth), band)
				}
			}
		},
	}, m)
	return graphs.Apply(graphs.Op{
		Name: "cholesky", Shape: []int{groups, n, n}, Data: 2, Scratch: kernels.CholeskyScratch(n), Work: (groups - 1) * n * n * n,
		Forward: func(c *graphs.Call) {
			for g := range c.Each(groups) {
				kernels.Cholesky(kernels.Mat(c.Out[g*n*n:], n, n), kernels.Mat(c.In[0][g*n*n:], n, n), c.In[1][g], c.Scratch)
			}
		},
	}, gram, penalty)
}

// substitute divides the rows of b [groups, rows, n] by the factored matrix. It is its own adjoint.
func substitute(b, factor graphs.Node) graphs.Node {
	groups, rows, n := graphs.Dim(b, 0), graphs.Dim(b, 1), graphs.Dim(b, 2)
	graphs.Require(groups == graphs.Dim(factor, 0) && n == graphs.Dim(factor, 1), "the values %v do not suit the basis", graphs.Shape(b))
	// divide solves for the call's part of src in its scratch, and passes that and dst's part to store.
	divide := func(c *graphs.Call, dst, src []float32, store func(dst, solved []float32)) {
		outer, inner := c.Nest(groups)
		first, last := inner.Span(rows)
		solved := c.Scratch[:(last-first)*n]
		for g := range outer.Each(groups) {
			copy(solved, src[(g*rows+first)*n:])
			kernels.CholeskySolve(kernels.Mat(solved, last-first, n), kernels.Mat(c.In[1][g*n*n:], n, n), c.Scratch[rows*n:])
			store(dst[(g*rows+first)*n:][:len(solved)], solved)
		}
	}
	return graphs.Apply(graphs.Op{
		Name: "solve", Shape: graphs.Shape(b), Data: 1, Scratch: rows*n + kernels.CholeskyScratch(rows), Work: groups * rows * n * n, Forgets: graphs.Output,
		Forward: func(c *graphs.Call) { divide(c, c.Out, c.In[0], func(dst, solved []float32) { copy(dst, solved) }) },
		Backward: func(c *graphs.Call) {
			divide(c, c.DIn[0], c.DOut, func(dst, solved []float32) { kernels.Add(dst, dst, solved) })
		},
	}, b, factor)
}
