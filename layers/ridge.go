package layers

import (
	"math"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
	"github.com/fieldcast/fieldcast/layers/internal/cholesky"
)

// Ridge prepares regularised least-squares fits, in closed form, to a basis [groups, coefficient, point]
// with a positive penalty [groups, 1, 1]. The function that it returns takes values [groups, fits, point]
// to the z [groups, fits, coefficient] that minimises |z·basis - values|² + penalty·|z|². It is
// differentiable, and all fits of a group share one Cholesky factor.
//
// A penalty can be so small beside the basis that float32 loses it, and the factorisation fails. The
// factor then takes the least of 8, 64, ... times the penalty that works, so the fit is damped more than
// was asked in the directions that float32 cannot resolve. If none works, the fit is NaN.
func Ridge(basis, penalty graphs.Node) (fit func(values graphs.Node) graphs.Node) {
	// With fewer points than coefficients, the smaller system is the dual one, over points.
	system, dual := basis, graphs.Dim(basis, 2) < graphs.Dim(basis, 1)
	if dual {
		system = graphs.Transpose(basis, 0, 2, 1)
	}
	factor := factorise(system, penalty)
	// A first solution x is held constant and refined once. That recovers the digits that float32
	// lost, and gives the exact gradient with no need to differentiate the factor.
	refine := func(x, residual graphs.Node) graphs.Node {
		return graphs.Add(x, substitute(graphs.Sub(residual, graphs.Mul(x, penalty)), factor))
	}
	return func(values graphs.Node) graphs.Node {
		if dual {
			x := graphs.Detach(substitute(values, factor))
			return graphs.MatMul(refine(x, graphs.Sub(values, graphs.MatMul(graphs.MatMul(x, system), basis))), system)
		}
		// The residual is taken at the points, where it is small, and not between two large sums over them.
		x := graphs.Detach(substitute(graphs.MatMulT(values, basis), factor))
		return refine(x, graphs.MatMulT(graphs.Sub(values, graphs.MatMul(x, basis)), basis))
	}
}

// factorise returns the Cholesky factor of m·mᵀ + penalty for each group, as a constant.
func factorise(m, penalty graphs.Node) graphs.Node {
	groups, n, depth := graphs.Dim(m, 0), graphs.Dim(m, 1), graphs.Dim(m, 2)
	graphs.Require(kernels.Size(graphs.Shape(penalty)) == groups, "%d groups cannot take the penalties %v", groups, graphs.Shape(penalty))
	fillNaN := graphs.Fill(float32(math.NaN()))
	gram := graphs.Apply(graphs.Op{
		Name: "gram", Shape: []int{groups, n, n}, Data: 1, Work: groups * n * n * depth / 2,
		Forward: func(c *graphs.Call) {
			outer, inner := c.Nest(groups)
			for g := range outer.Each(groups) {
				for band := range inner.Each(cholesky.GramBands(n)) {
					cholesky.Gram(kernels.Mat(c.Out[g*n*n:], n, n), kernels.Mat(c.In[0][g*n*depth:], n, depth), band)
				}
			}
		},
	}, m)
	return graphs.Apply(graphs.Op{
		Name: "cholesky", Shape: []int{groups, n, n}, Data: 2, Scratch: cholesky.Scratch(n), Work: (groups - 1) * n * n * n,
		Forward: func(c *graphs.Call) {
			for g := range c.Each(groups) {
				u := kernels.Mat(share(c.Out, g, groups), n, n)
				for p := c.In[1][g]; !cholesky.Factorize(u, kernels.Mat(c.In[0][g*n*n:], n, n), p, c.Scratch); p *= 8 {
					if retry := p > 0 && p < math.MaxFloat32/8; !retry {
						fillNaN(nil, u.Data)
						break
					}
				}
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
			cholesky.Solve(kernels.Mat(solved, last-first, n), kernels.Mat(c.In[1][g*n*n:], n, n), c.Scratch[rows*n:])
			store(dst[(g*rows+first)*n:][:len(solved)], solved)
		}
	}
	return graphs.Apply(graphs.Op{
		Name: "solve", Shape: graphs.Shape(b), Data: 1, Scratch: rows*n + cholesky.Scratch(rows), Work: groups * rows * n * n, IgnoresOut: true,
		Forward: func(c *graphs.Call) { divide(c, c.Out, c.In[0], func(dst, solved []float32) { copy(dst, solved) }) },
		Backward: func(c *graphs.Call) {
			divide(c, c.DIn[0], c.DOut, func(dst, solved []float32) { kernels.Add(dst, dst, solved) })
		},
	}, b, factor)
}
