package equivariant

import (
	"math"

	"gonum.org/v1/gonum/num/dual"

	"github.com/fieldcast/fieldcast/graphs"
)

// Split cuts latents [..., pose+width] into their poses and their appearances.
func Split(g Group, latents graphs.Node) (poses, appearances graphs.Node) {
	return graphs.Slice(latents, -1, 0, g.PoseSize()), graphs.Slice(latents, -1, g.PoseSize(), graphs.Dim(latents, -1))
}

// views is Group.Views with its arguments checked.
func views(g Group, poses graphs.Node) graphs.Node {
	graphs.Require(g != nil, "an equivariant layer needs a Group; make one with NewGroup")
	graphs.Require(graphs.Dim(poses, -1) == g.PoseSize(), "a pose has %d numbers, so poses cannot have the shape %v", g.PoseSize(), graphs.Shape(poses))
	return g.Views(poses)
}

// pairs takes poses [batch, latent, pose] to the invariants [batch, receiver, sender, invariant] of
// each pair: the sender's position and axes in the receiver's frame.
func pairs(g Group, poses graphs.Node) graphs.Node {
	batch, latents, view := graphs.Dim(poses, 0), graphs.Dim(poses, 1), views(g, poses)
	rows := func(x graphs.Node) graphs.Node { return graphs.Reshape(x, batch, -1, graphs.Dim(x, -1)) }
	seen := graphs.Reshape(graphs.MatMulT(rows(view), rows(g.Frames(poses))), batch, latents, graphs.Dim(view, -2), latents, -1)
	return graphs.Reshape(graphs.Transpose(seen, 0, 1, 3, 2, 4), batch, latents, latents, -1)
}

// poseMatrices is the op that takes poses [..., pose] to matrices [..., rows, cols]. Its function f fills one
// matrix, which starts as zeros, in dual numbers. The gradient takes a call for each coordinate of the pose.
func poseMatrices(name string, poses graphs.Node, rows, cols int, f func(pose, matrix []dual.Number)) graphs.Node {
	size := graphs.Dim(poses, -1)
	pose, matrix := make([]dual.Number, size), make([]dual.Number, rows*cols)
	evaluate := func(at []float32, varied int) {
		for i := range pose {
			pose[i] = constant(float64(at[i]))
		}
		pose[varied].Emag = 1
		clear(matrix)
		f(pose, matrix)
	}
	return graphs.Apply(graphs.Op{
		Name: name, Shape: append(graphs.Shape(poses)[:poses.Dims()-1], rows, cols),
		Forward: func(c *graphs.Call) {
			for n := range len(c.In[0]) / size {
				evaluate(c.In[0][n*size:], 0)
				for i, v := range matrix {
					c.Out[n*len(matrix)+i] = float32(v.Real)
				}
			}
		},
		Backward: func(c *graphs.Call) {
			for at := range c.DIn[0] {
				n := at / size
				evaluate(c.In[0][n*size:], at%size)
				for i, v := range matrix {
					c.DIn[0][at] += c.DOut[n*len(matrix)+i] * float32(v.Emag)
				}
			}
		},
	}, poses)
}

func constant(x float64) dual.Number { return dual.Number{Real: x} }

func sinCos(x dual.Number) (sin, cos dual.Number) {
	s, c := math.Sincos(x.Real)
	return dual.Number{Real: s, Emag: c * x.Emag}, dual.Number{Real: c, Emag: -s * x.Emag}
}
