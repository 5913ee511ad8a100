package layers

import (
	"cmp"
	"math"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// Dense is the layer f(x·weight + bias), from [..., in] to [..., Width].
type Dense struct {
	Width      int
	Activation kernels.Activation // nil for none
	Gain       float64            // at the start, the spread of x·weight over that of x; 0 stands for 1
	NoBias     bool
}

// Apply adds the layer to a graph.
func (d Dense) Apply(s graphs.Scope, x graphs.Node) graphs.Node {
	in := graphs.Dim(x, -1)
	weight := s.Weight("weight", graphs.FanIn(in, cmp.Or(d.Gain, 1)), in, d.Width)
	if d.NoBias {
		return Affine(x, weight, nil, d.Activation)
	}
	return Affine(x, weight, s.Weight("bias", graphs.Fill(0), d.Width), d.Activation)
}

// Siren is the layer sin(x·weight + bias), from [..., in] to [..., Width].
type Siren struct {
	Width     int
	Frequency float64 // the spread of the weights at the start, in radians for each unit of x
}

// Weights returns the frequencies [in, Width] and the phases [Width], for ops that fuse the layer.
// They are stored divided by Frequency, so that they learn at a pace that suits their size.
func (l Siren) Weights(s graphs.Scope, in int) (frequencies, phases graphs.Node) {
	return graphs.Scale(s.Weight("weight", graphs.Normal(1), in, l.Width), float32(l.Frequency)),
		s.Weight("bias", graphs.Uniform(math.Pi), l.Width)
}

// Apply adds the layer to a graph.
func (l Siren) Apply(s graphs.Scope, x graphs.Node) graphs.Node {
	frequencies, phases := l.Weights(s, graphs.Dim(x, -1))
	return Affine(x, frequencies, phases, kernels.SinCos)
}

// Affine is the fused op f(x·weight + bias), for x [..., in], weight [in, out] and bias [out].
// The bias and f may be nil.
func Affine(x, weight, bias graphs.Node, f kernels.Activation) graphs.Node {
	shape, in, out := graphs.Shape(x), graphs.Dim(weight, 0), graphs.Dim(weight, 1)
	graphs.Require(graphs.Dim(x, -1) == in, "a dense layer of %d inputs cannot take the shape %v", in, shape)
	a := affine{rows: graphs.Size(shape) / in, in: in, out: out, activation: f}
	shape[len(shape)-1] = out
	op := graphs.Op{Name: "dense", Shape: shape, Forward: a.forward, Backward: a.backward}
	if f != nil {
		op.Saved = a.rows * out
	}
	if bias == nil {
		return graphs.Apply(op, x, weight)
	}
	graphs.Require(graphs.Size(graphs.Shape(bias)) == out, "a dense layer of %d outputs cannot take the bias %v", out, graphs.Shape(bias))
	return graphs.Apply(op, x, weight, bias)
}

type affine struct {
	rows, in, out int
	activation    kernels.Activation
}

// affineRows is how many rows go through the product and the activation while still in cache.
const affineRows = 192

func (a affine) forward(c *graphs.Call) {
	var bias []float32
	if len(c.In) > 2 {
		bias = c.In[2]
	}
	for first := 0; first < a.rows; first += affineRows {
		rows := min(affineRows, a.rows-first)
		y := c.Out[first*a.out:][:rows*a.out]
		kernels.GemmBias(kernels.Mat(y, rows, a.out), kernels.Mat(c.In[0][first*a.in:], rows, a.in), kernels.Mat(c.In[1], a.in, a.out), bias)
		if a.activation != nil {
			a.activation(y, c.Saved[first*a.out:], y)
		}
	}
}

func (a affine) backward(c *graphs.Call) {
	grad := kernels.Mat(c.DOut, a.rows, a.out)
	if a.activation != nil {
		kernels.Mul(c.Saved, c.Saved, c.DOut)
		grad.Data = c.Saved
	}
	if c.DIn[0] != nil {
		kernels.GemmAdd(kernels.Mat(c.DIn[0], a.rows, a.in), grad, kernels.Mat(c.In[1], a.in, a.out).T())
	}
	if c.DIn[1] != nil {
		kernels.GemmAdd(kernels.Mat(c.DIn[1], a.in, a.out), kernels.Mat(c.In[0], a.rows, a.in).T(), grad)
	}
	if len(c.DIn) > 2 && c.DIn[2] != nil {
		kernels.GemmAdd(kernels.Mat(c.DIn[2], 1, a.out), kernels.Ones(1, a.rows), grad)
	}
}
