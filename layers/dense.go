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
	rows := kernels.Size(shape) / in
	a := affine{rows: rows, in: in, out: out, activation: f, cutsWeight: 4*rows <= out}
	shape[len(shape)-1] = out
	op := graphs.Op{
		Name: "dense", Shape: shape, Forward: a.forward, Backward: a.backward,
		Work: max(a.rows, 8) * in * out, Summed: []int{1, 2}, IgnoresOut: true, // few rows take as long as reading the weight
	}
	if f != nil {
		op.Saved = a.rows * out
	}
	if a.cutsWeight {
		op.Summed, op.Scratch = nil, op.Saved
	}
	if bias == nil {
		return graphs.Apply(op, x, weight)
	}
	graphs.Require(kernels.Size(graphs.Shape(bias)) == out, "a dense layer of %d outputs cannot take the bias %v", out, graphs.Shape(bias))
	return graphs.Apply(op, x, weight, bias)
}

type affine struct {
	rows, in, out int
	activation    kernels.Activation
	cutsWeight    bool // parts cut the weight, which is much the larger factor, and not the rows
}

// affineRows is how many rows go through the product and the activation while still in cache.
const affineRows = 192

// parts returns the call's share of the rows and of the weight. One of them is the whole.
func (a affine) parts(c *graphs.Call) (ofRows, ofWeight graphs.Part) {
	if a.cutsWeight {
		return graphs.Part{}, c.Part
	}
	return c.Part, graphs.Part{}
}

func (a affine) forward(c *graphs.Call) {
	ofRows, ofWeight := a.parts(c)
	own := func(data []float32) kernels.Matrix {
		return ofRows.Rows(ofWeight.Cols(kernels.Mat(data, a.rows, a.out)))
	}
	x, weight := ofRows.Rows(kernels.Mat(c.In[0], a.rows, a.in)), ofWeight.Cols(kernels.Mat(c.In[1], a.in, a.out))
	out, slope := own(c.Out), own(c.Saved)
	var bias []float32
	if len(c.In) > 2 {
		bias = ofWeight.Of(c.In[2])
	}
	for first := 0; first < out.Rows && out.Cols > 0; first += affineRows {
		y := out.Block(first, 0, min(affineRows, out.Rows-first), out.Cols)
		kernels.GemmBias(y, x.Block(first, 0, y.Rows, a.in), weight, bias)
		if a.activation != nil {
			if y.Cols == a.out { // whole rows are adjacent, and take one call
				y = kernels.Mat(y.Data, 1, y.Rows*y.Cols)
			}
			for i := range y.Rows {
				a.activation(y.Row(i), slope.Data[(first+i)*a.out:], y.Row(i))
			}
		}
	}
}

// backward cuts the weight by rows. Cores that write to parts of one row contend for its cache lines.
func (a affine) backward(c *graphs.Call) {
	ofRows, ofWeight := a.parts(c)
	output := func(data []float32) kernels.Matrix { return ofRows.Rows(kernels.Mat(data, a.rows, a.out)) }
	input := func(data []float32) kernels.Matrix {
		return ofRows.Rows(ofWeight.Rows(kernels.Mat(data, a.rows, a.in).T()).T())
	}
	weight := func(data []float32) kernels.Matrix { return ofWeight.Rows(kernels.Mat(data, a.in, a.out)) }
	grad := output(c.DOut)
	if a.activation != nil {
		slope := output(c.Saved)
		product := slope
		if a.cutsWeight { // every part reads all the slopes
			product = output(c.Scratch)
		}
		kernels.Mul(product.Data[:grad.Rows*a.out], slope.Data, grad.Data)
		grad = product
	}
	if c.DIn[0] != nil {
		kernels.GemmAdd(input(c.DIn[0]), grad, weight(c.In[1]).T())
	}
	if c.DIn[1] != nil {
		kernels.GemmAdd(weight(c.DIn[1]), input(c.In[0]).T(), grad)
	}
	if len(c.DIn) > 2 && c.DIn[2] != nil {
		kernels.GemmAdd(ofWeight.Cols(kernels.Mat(c.DIn[2], 1, a.out)), kernels.Ones(1, grad.Rows), ofWeight.Cols(grad))
	}
}
