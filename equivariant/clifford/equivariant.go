package clifford

import (
	"slices"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
	"github.com/fieldcast/fieldcast/layers"
)

// EquivariantConv is a [Conv] in Cl(n,0), over n axes, that commutes with every quarter turn of the grid
// together with its multivectors. Its kernel obeys w(R·t) = R·w(t), and its weight [free, in, Width]
// holds only the numbers which that leaves free: 10 of the 36 in a 3×3 kernel.
// The windows must all be the same odd size, with one dilation, centred and without stride.
type EquivariantConv struct {
	Width   int
	Windows layers.Windows
	NoBias  bool
}

// Apply adds the layer to a graph.
func (l EquivariantConv) Apply(s graphs.Scope, x graphs.Node) graphs.Node {
	graphs.Require(len(l.Windows) > 0 && len(l.Windows) <= maxGenerators, "an equivariant convolution takes 1 to %d axes", maxGenerators)
	first := l.Windows[0]
	for _, w := range l.Windows {
		graphs.Require(w.Size == first.Size && w.Size%2 == 1 && w.Stride <= 1 && w.Dilation == first.Dilation && w.Padding == first.Padding,
			"an equivariant convolution needs one window of odd size and no stride on every axis, unlike %+v", l.Windows)
	}
	a := Euclidean(len(l.Windows))
	in := a.channels(x)
	symmetric := func(name string, size int, shape ...int) graphs.Node {
		basis := a.invariantKernels(size)
		free := s.Weight(name, l.Windows.Init(a.Blades()*in), append([]int{len(basis)}, shape...)...)
		spread := graphs.Transpose(s.Constant(slices.Concat(basis...), len(basis), len(basis[0])), 1, 0)
		return graphs.MatMul(spread, graphs.Reshape(free, len(basis), -1))
	}
	var bias graphs.Node
	if !l.NoBias {
		bias = symmetric("bias", 1, l.Width)
	}
	weight := graphs.Reshape(symmetric("weight", first.Size, in, l.Width), -1, a.Blades(), in*l.Width)
	return Conv{Algebra: a, Width: l.Width, Windows: l.Windows}.multiply(s, x, weight, bias)
}

// invariantKernels returns a basis of the kernels [tap, blade] that quarter turns leave as they are.
// Turns permute a kernel's entries with signs, so there is one for each orbit whose signs agree.
func (a Algebra) invariantKernels(size int) (basis [][]float32) {
	seen := make([]bool, kernels.Size(slices.Repeat([]int{size}, a.generators()))*a.Blades())
	for start := range seen {
		if seen[start] {
			continue
		}
		kernel, agree := make([]float32, len(seen)), true
		var visit func(entry int, sign float32)
		visit = func(entry int, sign float32) {
			if seen[entry] {
				agree = agree && kernel[entry] == sign
				return
			}
			seen[entry], kernel[entry] = true, sign
			for axis := range a.generators() - 1 {
				blade, flip := a.turn(Blade(entry%a.Blades()), axis)
				visit(a.turnTap(entry/a.Blades(), size, axis)*a.Blades()+int(blade), sign*float32(flip))
			}
		}
		if visit(start, 1); agree {
			basis = append(basis, kernel)
		}
	}
	return basis
}

// turn applies to a blade the quarter turn that takes an axis to the next one, and that one to minus the first.
func (a Algebra) turn(b Blade, axis int) (Blade, float64) {
	from, to := a.Generator(axis), a.Generator(axis+1)
	switch b & (from | to) {
	case from:
		return b ^ from ^ to, 1
	case to:
		return b ^ from ^ to, -1
	default: // b lies across the plane of the turn, or holds all of it
		return b, 1
	}
}

// turnTap applies the same turn to a tap, about the kernel's centre.
func (a Algebra) turnTap(tap, size, axis int) int {
	stride := kernels.Size(slices.Repeat([]int{size}, a.generators()-axis-2))
	i, j := tap/stride/size%size, tap/stride%size
	return tap + stride*((size-1-j-i)*size+i-j)
}
