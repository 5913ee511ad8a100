package clifford

import (
	"cmp"
	"slices"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/layers"
)

var quaternions = AntiEuclidean(2)

// RotationalConv is [Conv] in Cl(0,2), the quaternions, with each product x·w replaced by
//
//	⟨x·w⟩₀ + scale·(v + (w·v·w̄ - |w|²·v) / (|w|² + Epsilon))
//
// where v is x without its scalar part: but for Epsilon, w rotates v. The scale is [taps..., in, Width].
// Despite its name, the layer does not commute with rotations; [EquivariantConv] does.
type RotationalConv struct {
	Width   int
	Windows layers.Windows
	NoBias  bool
	Epsilon float64 // 0 stands for 1e-4
}

// Apply adds the layer to a graph.
func (l RotationalConv) Apply(s graphs.Scope, x graphs.Node) graphs.Node {
	a, in := quaternions, quaternions.channels(x)
	n, conv := a.Blades(), Conv{Algebra: a, Width: l.Width, Windows: l.Windows, NoBias: l.NoBias}
	w, bias := conv.weights(s, x)
	scale := graphs.Reshape(s.Weight("scale", l.Windows.Init(in), append(l.Windows.Taps(), in, l.Width)...), -1, 1, in*l.Width)

	scalarPart := a.table(func(input, weight Blade) Multivector { return a.Product(a.unit(input), a.unit(weight)).Grade(0) })
	identity := make([]float32, n*n)
	for b := 1; b < n; b++ {
		identity[b*n+b] = 1
	}
	pairs := graphs.Mul(graphs.Reshape(w, -1, n, 1, in*l.Width), graphs.Reshape(w, -1, 1, n, in*l.Width))
	change := graphs.MatMul(s.Constant(rotationTable(), n*n, n*n), graphs.Reshape(pairs, -1, n*n, in*l.Width))
	square := graphs.MatMul(s.Constant(slices.Repeat([]float32{1}, n), 1, n), graphs.Mul(w, w))
	rotation := graphs.Add(s.Constant(identity, n*n, 1), graphs.Mul(change, graphs.Activate(square, l.reciprocal)))
	blocks := graphs.Add(graphs.MatMul(s.Constant(scalarPart, n*n, n), w), graphs.Mul(scale, rotation))
	return conv.convolve(x, blocks, bias, 1)
}

// reciprocal is the activation 1 / (x + Epsilon).
func (l RotationalConv) reciprocal(y, slope, x []float32) {
	epsilon := float32(cmp.Or(l.Epsilon, 1e-4))
	for i, v := range x {
		inverse := 1 / (v + epsilon)
		slope[i], y[i] = -inverse*inverse, inverse
	}
}

// rotationTable lists w·v·w̄ - |w|²·v as [blade of v, of the result, of w, of w again].
func rotationTable() []float32 {
	a, n := quaternions, quaternions.Blades()
	table := make([]float32, n*n*n*n)
	for left := range Blade(n) {
		terms := a.table(func(v, right Blade) Multivector {
			if v == 0 {
				return nil
			}
			conjugate := a.unit(right)
			_, conjugate[right] = a.Times(right, right)
			term := a.Product(a.Product(a.unit(left), a.unit(v)), conjugate)
			if left == right {
				term[v]--
			}
			return term
		})
		for row := range n * n {
			copy(table[(row*n+int(left))*n:], terms[row*n:][:n])
		}
	}
	return table
}
