package equivariant

import (
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
	"github.com/fieldcast/fieldcast/layers"
)

// Messages is the edge network of an EGNN. From features h [batch, node, width] and invariant edges
// [batch, receiver, sender, edge] it gives [batch, receiver, sender, width]:
//
//	m_ij = silu(W·silu(A h_i + B h_j + C e_ij + b) + c)
//
// A h and B h are computed for each node, not for each pair.
func Messages(s graphs.Scope, h, edges graphs.Node) graphs.Node {
	width := graphs.Dim(h, -1)
	ends := layers.Dense{Width: 2 * width, Gain: 0.7}.Apply(s.In("ends"), h)
	first := meet(ends, edges, s.Weight("edge", graphs.FanIn(graphs.Dim(edges, -1), 1), graphs.Dim(edges, -1), width))
	return layers.Dense{Width: width, Activation: kernels.SiLU}.Apply(s.In("message"), first)
}

// Update is the node network of an EGNN: the change in h [batch, node, width], given its Messages.
func Update(s graphs.Scope, h, messages graphs.Node) graphs.Node {
	width := graphs.Dim(h, -1)
	both := graphs.Concat(-1, h, graphs.Scale(graphs.Sum(messages, 2), 1/float32(graphs.Dim(h, 1))))
	return layers.Dense{Width: width}.Apply(s.In("change"), layers.Dense{Width: width, Activation: kernels.SiLU}.Apply(s.In("node"), both))
}

// meet is the op silu(ends_i[:width] + ends_j[width:] + edges_ij·weight) over all pairs of nodes.
func meet(ends, edges, weight graphs.Node) graphs.Node {
	batch, nodes, edge, width := graphs.Dim(ends, 0), graphs.Dim(ends, 1), graphs.Dim(weight, 0), graphs.Dim(weight, 1)
	pairs := batch * nodes * nodes
	// eachPair passes a pair's row of data, and its receiver's and sender's parts of an array like ends.
	eachPair := func(data, ends []float32, do func(pair, receiver, sender []float32)) {
		for n := range batch * nodes {
			for j := range nodes {
				do(data[(n*nodes+j)*width:][:width], ends[2*n*width:][:width], ends[(2*(n-n%nodes+j)+1)*width:][:width])
			}
		}
	}
	return graphs.Apply(graphs.Op{
		Name: "meet", Shape: []int{batch, nodes, nodes, width}, Saved: pairs * width,
		Forward: func(c *graphs.Call) {
			kernels.Gemm(kernels.Mat(c.Out, pairs, width), kernels.Mat(c.In[1], pairs, edge), kernels.Mat(c.In[2], edge, width))
			eachPair(c.Out, c.In[0], func(pair, receiver, sender []float32) {
				kernels.Add(pair, pair, receiver)
				kernels.Add(pair, pair, sender)
			})
			kernels.SiLU(c.Out, c.Saved, c.Out)
		},
		Backward: func(c *graphs.Call) {
			kernels.Mul(c.Saved, c.Saved, c.DOut)
			grad := kernels.Mat(c.Saved, pairs, width)
			if c.DIn[0] != nil {
				eachPair(c.Saved, c.DIn[0], func(pair, receiver, sender []float32) {
					kernels.Add(receiver, receiver, pair)
					kernels.Add(sender, sender, pair)
				})
			}
			if c.DIn[1] != nil {
				kernels.GemmAdd(kernels.Mat(c.DIn[1], pairs, edge), grad, kernels.Mat(c.In[2], edge, width).T())
			}
			if c.DIn[2] != nil {
				kernels.GemmAdd(kernels.Mat(c.DIn[2], edge, width), kernels.Mat(c.In[1], pairs, edge).T(), grad)
			}
		},
	}, ends, graphs.Expand(edges, batch, nodes, nodes, edge), weight)
}

// Convolve is the op Σ_j kernel_ij ⊙ h_j, for a kernel [receiver, sender, width] and h [batch, node, width].
// With a kernel made from Group.Pairs, it is a separable group convolution.
func Convolve(kernel, h graphs.Node) graphs.Node {
	batch, nodes, width := graphs.Dim(h, 0), graphs.Dim(h, 1), graphs.Dim(h, 2)
	graphs.Require(graphs.Size(graphs.Shape(kernel)) == nodes*nodes*width, "the kernel %v does not suit the features %v", graphs.Shape(kernel), graphs.Shape(h))
	sample := nodes * width
	// spread adds kernel·src to dst, with the kernel's two node axes so many floats apart.
	spread := func(dst, kernel, src []float32, outer, inner int) {
		for b := range batch {
			for i := range nodes {
				kernels.MulSum(dst[b*sample+i*width:][:width], kernel[i*outer:], src[b*sample:], inner, width, nodes)
			}
		}
	}
	return graphs.Apply(graphs.Op{
		Name: "convolve", Shape: graphs.Shape(h),
		Forward: func(c *graphs.Call) { clear(c.Out); spread(c.Out, c.In[0], c.In[1], sample, width) },
		Backward: func(c *graphs.Call) {
			if c.DIn[1] != nil {
				spread(c.DIn[1], c.In[0], c.DOut, width, sample)
			}
			for pair := range len(c.DIn[0]) / width {
				kernels.MulSum(c.DIn[0][pair*width:][:width], c.DOut[pair/nodes*width:], c.In[1][pair%nodes*width:], sample, sample, batch)
			}
		},
	}, kernel, h)
}
