package clifford

import (
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/layers"
)

// Linear is the layer y[o] = bias[o] + Σ_c x[c]·weight[c,o], from [..., blade, in] to [..., blade, Width].
// Its weight is [blade, in, Width] and its bias [blade, Width].
type Linear struct {
	Algebra Algebra
	Width   int
	NoBias  bool
}

// Apply adds the layer to a graph.
func (l Linear) Apply(s graphs.Scope, x graphs.Node) graphs.Node {
	return Conv{Algebra: l.Algebra, Width: l.Width, NoBias: l.NoBias}.Apply(s, x)
}

// Conv is [layers.Conv] with the geometric product, from [batch, grid..., blade, in] to
// [batch, grid..., blade, Width]. Its weight is [taps..., blade, in, Width] and its bias [blade, Width].
// Both start uniform on ±1/√(blades·in·taps).
type Conv struct {
	Algebra Algebra
	Width   int
	Windows layers.Windows
	NoBias  bool
}

// Apply adds the layer to a graph.
func (l Conv) Apply(s graphs.Scope, x graphs.Node) graphs.Node {
	weight, bias := l.weights(s, x)
	return l.multiply(s, x, weight, bias)
}

// weights returns the weight as [tap, blade, in × Width], and the bias or nil.
func (l Conv) weights(s graphs.Scope, x graphs.Node) (weight, bias graphs.Node) {
	blades, in := l.Algebra.Blades(), l.Algebra.channels(x)
	start := l.Windows.Init(blades * in)
	weight = s.Weight("weight", start, append(l.Windows.Taps(), blades, in, l.Width)...)
	if !l.NoBias {
		bias = s.Weight("bias", start, blades, l.Width)
	}
	return graphs.Reshape(weight, -1, blades, in*l.Width), bias
}

// multiply convolves x with a weight [tap, blade, in × Width].
//
// If e1² = 1, multiplying by e1 on the left swaps the halves of a multivector, and commutes with the
// weight on the right. The weight's matrix is then [[A, B], [B, A]], and its top rows are enough.
func (l Conv) multiply(s graphs.Scope, x, weight, bias graphs.Node) graphs.Node {
	a, parts := l.Algebra, 1
	if a.p > 0 && !l.Windows.Pointwise() {
		parts = 2
	}
	rows := a.Blades() / parts
	table := a.table(func(left, right Blade) Multivector { return a.Product(a.unit(left), a.unit(right)) })
	blocks := graphs.MatMul(s.Constant(table[:len(table)/parts], rows*a.Blades(), a.Blades()), weight)
	return l.convolve(x, blocks, bias, parts)
}

// convolve runs the real convolution whose matrices are blocks [tap, blade of x × blade of y, in × Width].
// With two parts, blocks has only the first half of x's blades.
func (l Conv) convolve(x, blocks, bias graphs.Node, parts int) graphs.Node {
	blades, in := l.Algebra.Blades(), l.Algebra.channels(x)
	size, points := blades/parts, graphs.Shape(x)[:x.Dims()-2]
	kernel := graphs.Transpose(graphs.Reshape(blocks, -1, size, parts, size, in, l.Width), 2, 0, 1, 4, 3, 5)
	y := layers.Convolve(graphs.Reshape(x, append(points, blades*in)...), graphs.Reshape(kernel, -1, size*in, size*l.Width), bias, l.Windows, parts)
	return graphs.Reshape(y, append(graphs.Shape(y)[:len(points)], blades, l.Width)...)
}

// channels returns the number of channels of a field of multivectors.
func (a Algebra) channels(x graphs.Node) int {
	graphs.Require(graphs.Dim(x, -2) == a.Blades(), "a field in %v has the shape [..., %d, channel], not %v", a, a.Blades(), graphs.Shape(x))
	return graphs.Dim(x, -1)
}

// table lists a bilinear map of an input and a weight as [blade of the input, of the result, of the weight].
func (a Algebra) table(f func(input, weight Blade) Multivector) []float32 {
	n := a.Blades()
	table := make([]float32, n*n*n)
	for input := range n {
		for weight := range n {
			for result, value := range f(Blade(input), Blade(weight)) {
				table[(input*n+result)*n+weight] = float32(value)
			}
		}
	}
	return table
}
