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
	first := edgeLayer(ends, edges, s.Weight("edge", graphs.FanIn(graphs.Dim(edges, -1), 1), graphs.Dim(edges, -1), width))
	return layers.Dense{Width: width, Activation: kernels.SiLU}.Apply(s.In("message"), first)
}

// Update is the node network of an EGNN: the change in h [batch, node, width], given its Messages.
func Update(s graphs.Scope, h, messages graphs.Node) graphs.Node {
	width := graphs.Dim(h, -1)
	both := graphs.Concat(-1, h, graphs.Scale(graphs.Sum(messages, 2), 1/float32(graphs.Dim(h, 1))))
	return layers.Dense{Width: width}.Apply(s.In("change"), layers.Dense{Width: width, Activation: kernels.SiLU}.Apply(s.In("node"), both))
}

// edgeLayer is the op silu(ends_i[:width] + ends_j[width:] + edges_ij·weight) over all pairs of nodes.
func edgeLayer(ends, edges, weight graphs.Node) graphs.Node {
	batch, nodes, edge, width := graphs.Dim(ends, 0), graphs.Dim(ends, 1), graphs.Dim(weight, 0), graphs.Dim(weight, 1)
	pairs := batch * nodes * nodes
	graphs.Require(pairs*2*width <= kernels.MaxMove, "the messages of a batch may take 2 GiB at most")
	links := kernels.Moves{Width: width} // two for each pair: to its receiver's part of ends, and to its sender's
	for pair := range pairs {
		receiver := pair / nodes
		links.Append(pair*width, 2*receiver*width)
		links.Append(pair*width, (2*(receiver-receiver%nodes+pair%nodes)+1)*width)
	}
	// own returns a part's pairs, of an array with so many numbers for each.
	own := func(c *graphs.Call, data []float32, numbers int) kernels.Matrix {
		first, last := c.Span(pairs)
		return kernels.Mat(data[first*numbers:last*numbers], last-first, numbers)
	}
	ownLinks := func(c *graphs.Call) kernels.Moves {
		first, last := c.Span(pairs)
		return links.Slice(2*first, 2*last)
	}
	return graphs.Apply(graphs.Op{
		Name: "edge layer", Shape: []int{batch, nodes, nodes, width}, Saved: pairs * width,
		Work: graphs.ElementWork * pairs * width, Summed: []int{0, 2}, IgnoresOut: true,
		Forward: func(c *graphs.Call) {
			out, edges, links := own(c, c.Out, width), own(c, c.In[1], edge), ownLinks(c)
			kernels.Gemm(out, edges, kernels.Mat(c.In[2], edge, width))
			links.GatherAdd(c.Out, c.In[0])
			kernels.SiLU(out.Data, own(c, c.Saved, width).Data, out.Data)
		},
		Backward: func(c *graphs.Call) {
			grad, links := own(c, c.Saved, width), ownLinks(c)
			kernels.Mul(grad.Data, grad.Data, own(c, c.DOut, width).Data)
			if c.DIn[0] != nil {
				links.ScatterAdd(c.Saved, c.DIn[0])
			}
			if c.DIn[1] != nil {
				kernels.GemmAdd(own(c, c.DIn[1], edge), grad, kernels.Mat(c.In[2], edge, width).T())
			}
			if c.DIn[2] != nil {
				kernels.GemmAdd(kernels.Mat(c.DIn[2], edge, width), own(c, c.In[1], edge).T(), grad)
			}
		},
	}, ends, graphs.Expand(edges, batch, nodes, nodes, edge), weight)
}

// convolve is the op Σ_j kernel_ij ⊙ h_j, for a kernel [receiver, sender, width] and h [batch, node, width].
// With a kernel made from pairs, it is a separable group convolution.
func convolve(kernel, h graphs.Node) graphs.Node {
	batch, nodes, width := graphs.Dim(h, 0), graphs.Dim(h, 1), graphs.Dim(h, 2)
	graphs.Require(kernels.Size(graphs.Shape(kernel)) == nodes*nodes*width, "the kernel %v does not suit the features %v", graphs.Shape(kernel), graphs.Shape(h))
	// Both views have runs of width floats as their elements.
	pairs := func(data []float32) kernels.Matrix {
		return kernels.Matrix{Data: data, Rows: nodes, Cols: nodes, RowStride: nodes * width, ColStride: width}
	}
	samples := func(c *graphs.Call, data []float32) kernels.Matrix {
		return c.Rows(kernels.Matrix{Data: data, Rows: batch, Cols: nodes, RowStride: nodes * width, ColStride: width})
	}
	const laneWork = 4 // a product by lanes loads both factors, so it costs several of a matrix product's
	return graphs.Apply(graphs.Op{
		Name: "convolve", Shape: graphs.Shape(h), Work: laneWork * (batch - 1) * nodes * nodes * width, Summed: []int{0}, IgnoresOut: true,
		Forward: func(c *graphs.Call) {
			out := samples(c, c.Out)
			clear(out.Data[:out.Rows*nodes*width])
			kernels.LaneGemmAdd(out, samples(c, c.In[1]), pairs(c.In[0]).T(), width)
		},
		Backward: func(c *graphs.Call) {
			if c.DIn[0] != nil {
				kernels.LaneGemmAdd(pairs(c.DIn[0]), samples(c, c.DOut).T(), samples(c, c.In[1]), width)
			}
			if c.DIn[1] != nil {
				kernels.LaneGemmAdd(samples(c, c.DIn[1]), samples(c, c.DOut), pairs(c.In[0]), width)
			}
		},
	}, kernel, h)
}
