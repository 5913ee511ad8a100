package clifford

import (
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/layers"
)

// Fourier is the Clifford Fourier layer, from [batch, grid..., blade, in] to [batch, grid..., blade, Width].
// It transforms with the pseudoscalar J as the imaginary unit,
//
//	X(k) = Σ_p x(p)·(cos θ - J·sin θ)
//
// multiplies each of the lowest modes by a weight, and transforms back. Where no generator squares to +1
// the factor stands on the left. The weight, [frequencies..., blade, in, Width], serves grids of any size.
//
// In Cl(0,1), Cl(0,2) and Cl(3,0) the layer commutes with shifts of a periodic grid. In Cl(2,0) it does
// not, because J anticommutes with the vector part of a weight.
type Fourier struct {
	Algebra Algebra
	Width   int
	Modes   []int // a count m for each axis keeps the frequencies 0, ..., m-1, -m, ..., -1
}

// Apply adds the layer to a graph.
func (l Fourier) Apply(s graphs.Scope, x graphs.Node) graphs.Node {
	a, n, unit := l.Algebra, l.Algebra.Blades(), l.Algebra.Pseudoscalar()
	_, square := a.Times(unit, unit)
	graphs.Require(square < 0, "%v has no Fourier transform, as its pseudoscalar squares to +1: use Cl(0,1), Cl(0,2), Cl(2,0) or Cl(3,0)", a)
	spectrum := layers.Spectrum{Parts: n, Cos: make([]float32, n*n), Sin: make([]float32, n*n), Product: make([]float32, n*n*n)}
	for b := range n {
		turned, sign := a.Times(Blade(b), unit)
		if a.p == 0 {
			turned, sign = a.Times(unit, Blade(b))
		}
		spectrum.Cos[b*n+b], spectrum.Sin[int(turned)*n+b] = 1, float32(-sign)
		for weight := range n {
			product, sign := a.Times(Blade(b), Blade(weight))
			spectrum.Product[(int(product)*n+weight)*n+b] = float32(sign)
		}
	}
	return layers.Spectral{Width: l.Width, Modes: l.Modes, Spectrum: &spectrum}.Apply(s, x)
}
