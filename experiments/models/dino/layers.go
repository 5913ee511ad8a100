package dino

import (
	"math"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
	"github.com/fieldcast/fieldcast/layers"
)

// filters is DINo's decoder (Yin et al., 2023). For a point x and a code a:
//
//	s_l = [sin(k W_l x); cos(k W_l x)]
//	h_0 = s_0 ⊙ (A_0 a + b_0),  h_l = s_l ⊙ (B_l h_(l-1) + A_l a + b_l),  output = w·h_Depth + c
//
// The output is affine in the shifts A_l a + b_l. So the layers are walked once for each point,
// from the last to the first, to get each shift's coefficient, and a code then costs one product.
type filters struct {
	Width     int // even
	Depth     int
	Channels  int
	Frequency float64 // k
}

// Apply decodes codes [groups, states, code] at points [groups, axis, point], to
// [groups, states, channel, point].
func (f filters) Apply(s graphs.Scope, codes, points graphs.Node) graphs.Node {
	slopes, offset := f.Affine(s, points, graphs.Dim(codes, -1))
	y := graphs.Add(graphs.MatMul(codes, slopes), offset)
	return graphs.Reshape(y, graphs.Dim(y, 0), graphs.Dim(y, 1), f.Channels, -1)
}

// Affine returns the decoder at some points as code·slopes + offset, with slopes
// [groups, code, channel*point] and offset [groups, 1, channel*point].
func (f filters) Affine(s graphs.Scope, points graphs.Node, code int) (slopes, offset graphs.Node) {
	groups, dims, count := graphs.Dim(points, 0), graphs.Dim(points, 1), graphs.Dim(points, 2)
	cosine := make([]float32, f.Width)
	graphs.Fill(math.Pi/2)(nil, cosine[f.Width/2:])
	x, phases := graphs.Reshape(graphs.Transpose(points, 0, 2, 1), groups, 1, count, dims), s.Constant(cosine, f.Width)

	// pull is the output's derivative by h_l, as [groups, channel, point, width].
	pull := graphs.Reshape(s.Weight("readout", linearInit(f.Width), f.Channels, f.Width), f.Channels, 1, f.Width)
	var sums []graphs.Term
	for l := f.Depth; l >= 0; l-- {
		layer := s.At("filter", l)
		w := graphs.Scale(layer.Weight("waves", linearInit(dims), dims, f.Width/2), float32(f.Frequency))
		pull = graphs.Mul(pull, layers.Affine(x, graphs.Concat(1, w, w), phases, kernels.SinCos))
		shift := layer.Weight("shift", linearInit(code), code+1, f.Width) // A_l above b_l
		sums = append(sums, graphs.Term{Factor: 1, Node: graphs.MatMulT(shift, graphs.Reshape(pull, groups, -1, f.Width))})
		if l > 0 {
			pull = graphs.MatMul(pull, layer.Weight("mix", linearInit(f.Width), f.Width, f.Width))
		}
	}
	both := graphs.Combine(sums...)
	bias := graphs.Expand(s.Weight("bias", graphs.Fill(0), f.Channels, 1), f.Channels, count)
	return graphs.Slice(both, 1, 0, code), graphs.Add(graphs.Slice(both, 1, code, code+1), graphs.Reshape(bias, -1))
}

func linearInit(inputs int) graphs.Init { return graphs.Uniform(1 / math.Sqrt(float64(inputs))) }

// swish is the activation of DINo's ODE, x·sigmoid(x·softplus(β))/1.1, with one trained β.
func swish(s graphs.Scope, x graphs.Node) graphs.Node {
	const damping = 1.1
	size := kernels.Size(graphs.Shape(x))
	sharpness := func(c *graphs.Call) (softplus, slope float32) {
		e := math.Exp(float64(c.In[1][0]))
		return float32(math.Log1p(e)), float32(e / (1 + e))
	}
	return graphs.Apply(graphs.Op{
		Name: "swish", Shape: graphs.Shape(x), Saved: size, Scratch: 2, Work: graphs.ElementWork * size, Summed: []int{1},
		Forward: func(c *graphs.Call) {
			k, _ := sharpness(c)
			out := c.Of(c.Out)
			kernels.Scale(out, c.Of(c.In[0]), k)
			kernels.SiLU(out, c.Of(c.Saved), out)
			kernels.Scale(out, out, 1/(damping*k))
		},
		Backward: func(c *graphs.Call) {
			grad := c.Of(c.Saved)
			kernels.Mul(grad, grad, c.Of(c.DOut))
			kernels.ScaleAdd(c.Of(c.DIn[0]), grad, 1/damping)
			if c.DIn[1] != nil {
				k, slope := sharpness(c)
				clear(c.Scratch)
				kernels.DotAdd(c.Scratch, grad, c.Of(c.In[0]))
				kernels.DotAdd(c.Scratch[1:], c.Of(c.DOut), c.Of(c.Out))
				c.DIn[1][0] += (c.Scratch[0]/damping - c.Scratch[1]) / k * slope
			}
		},
	}, x, s.Weight("beta", graphs.Fill(0.5), 1))
}
