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
	op := graphs.Op{
		Name: "dense", Shape: shape, Forward: a.forward, Backward: a.backward,
		Work: max(a.rows, 8) * in * out, Summed: []int{1, 2}, Forgets: graphs.Output, // few rows take as long as reading the weight
	}
	if a.byColumn = 4*a.rows <= out; a.byColumn {
		op.Summed = []int{0}
	}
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
	byColumn      bool // parts cut the weight, which is much the larger factor, and not the rows
}

// affineRows is how many rows go through the product and the activation while still in cache.
const affineRows = 192

// An affinePart views one part's share of arrays in the shapes of the op's.
type affinePart struct {
	affine
	byRow, byCol graphs.Part
}

func (a affine) part(c *graphs.Call) affinePart {
	if a.byColumn {
		return affinePart{affine: a, byCol: c.Part}
	}
	return affinePart{affine: a, byRow: c.Part}
}

func (p *affinePart) input(data []float32) kernels.Matrix {
	return p.byRow.Rows(kernels.Mat(data, p.rows, p.in))
}

func (p *affinePart) weight(data []float32) kernels.Matrix {
	return p.byCol.Cols(kernels.Mat(data, p.in, p.out))
}

func (p *affinePart) bias(data []float32) kernels.Matrix {
	return p.byCol.Cols(kernels.Mat(data, 1, p.out))
}

func (p *affinePart) output(data []float32) kernels.Matrix {
	return p.byRow.Rows(p.byCol.Cols(kernels.Mat(data, p.rows, p.out)))
}

func (a affine) forward(c *graphs.Call) {
	p := a.part(c)
	x, weight, out, slope := p.input(c.In[0]), p.weight(c.In[1]), p.output(c.Out), p.output(c.Saved)
	var bias []float32
	if len(c.In) > 2 {
		bias = p.bias(c.In[2]).Data
	}
	for first := 0; first < out.Rows && out.Cols > 0; first += affineRows {
		y := out.Block(first, 0, min(affineRows, out.Rows-first), out.Cols)
		kernels.GemmBias(y, x.Block(first, 0, y.Rows, a.in), weight, bias)
		if a.activation != nil {
			for at, run := range y.Runs() {
				a.activation(run, slope.Data[first*a.out+at:], run)
			}
		}
	}
}

func (a affine) backward(c *graphs.Call) {
	p := a.part(c)
	grad := p.output(c.DOut)
	if a.activation != nil {
		slope := p.output(c.Saved)
		for at, run := range slope.Runs() {
			kernels.Mul(run, run, grad.Data[at:])
		}
		grad = slope
	}
	if c.DIn[0] != nil {
		kernels.GemmAdd(p.input(c.DIn[0]), grad, p.weight(c.In[1]).T())
	}
	if c.DIn[1] != nil {
		kernels.GemmAdd(p.weight(c.DIn[1]), p.input(c.In[0]).T(), grad)
	}
	if len(c.DIn) > 2 && c.DIn[2] != nil {
		kernels.GemmAdd(p.bias(c.DIn[2]), kernels.Ones(1, grad.Rows), grad)
	}
}
