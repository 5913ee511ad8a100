package layers

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// Spectral is the convolution of a Fourier neural operator, from [batch, grid..., in] to
// [batch, grid..., Width]. It multiplies each of the lowest modes by a complex matrix and drops the rest.
// Its weight, [frequencies..., 2, in, Width] with the real parts first, serves grids of any size.
type Spectral struct {
	Width int
	// Modes has a count m for each axis. The frequencies kept are 0, ..., m-1, -m, ..., -1, but on the
	// last axis only 0, ..., m-1.
	Modes []int
	// Spectrum, unless nil, replaces the complex numbers. The field is then [batch, grid..., component, in]
	// and the weight [frequencies..., part, in, Width]. A real field may have that axis too, of length 1.
	Spectrum *Spectrum
}

// realSpectrum is the spectrum of a field with one component: complex, and mirrored.
var realSpectrum = &Spectrum{Parts: 2, Cos: []float32{1, 0}, Sin: []float32{0, -1}, Product: []float32{1, 0, 0, -1, 0, 1, 1, 0}, Mirrored: true}

// A Spectrum says what kind of number the mode X(k) of a field is, and how two of them multiply:
//
//	X(k) = Σ_p (Cos·cos θ + Sin·sin θ)·x(p)        θ = 2π Σ_j k_j p_j / N_j
//
// The way back uses the transposes of Cos and Sin, and divides by the number of points.
type Spectrum struct {
	Parts    int       // components of a mode and of a weight
	Cos, Sin []float32 // [part, component of the field]
	Product  []float32 // [part of the product, part of the weight, part of the mode]
	Mirrored bool      // X(-k) follows from X(k), so the last axis keeps no negative frequency
}

// Apply adds the layer Y(k) = Σ_in X(k)·weight(k) to a graph.
//
// With few modes a transform is cheapest as one real matrix product for each axis, against cosines and
// sines. The 2ⁿ products of those for |k| then combine into X(k), whatever the signs of k.
func (l Spectral) Apply(s graphs.Scope, x graphs.Node) graphs.Node {
	sp, width, modes := cmp.Or(l.Spectrum, realSpectrum), l.Width, l.Modes
	if last := len(modes) + 1; l.Spectrum == nil && x.Dims() == last+1 {
		y := l.Apply(s, graphs.Reshape(x, slices.Insert(graphs.Shape(x), last, 1)...))
		return graphs.Reshape(y, slices.Delete(graphs.Shape(y), last, last+1)...)
	}
	shape, components, in := graphs.Shape(x), len(sp.Cos)/sp.Parts, graphs.Dim(x, -1)
	graphs.Require(len(modes) > 0 && len(shape) == len(modes)+3 && graphs.Dim(x, -2) == components,
		"a Fourier layer over %d axes and %d components cannot take the shape %v", len(modes), components, shape)
	axes := make([]frequencies, len(modes))
	var (
		kept                []int
		analyses, syntheses []kernels.Matrix
	)
	for i, m := range modes {
		axes[i] = newFrequencies(m, shape[1+i], sp.Mirrored && i == len(modes)-1)
		kept = append(kept, axes[i].count())
		analyses, syntheses = append(analyses, axes[i].analysis()), append(syntheses, axes[i].synthesis())
	}
	weight := s.Weight("weight", graphs.Uniform(1/float64(in*width)), append(kept, sp.Parts, in, width)...)

	return separable(sp.multiply(separable(x, 1, analyses...), weight, axes), 1, syntheses...)
}

// frequencies are those that a Fourier layer keeps along one axis.
type frequencies struct {
	cells, modes int
	sizes        int // how many values |k| takes
	mirrored     bool
}

func newFrequencies(modes, cells int, mirrored bool) frequencies {
	f, most := frequencies{cells: cells, modes: modes, sizes: modes + 1, mirrored: mirrored}, cells/2
	if mirrored {
		f.sizes, most = modes, most+1
	}
	graphs.Require(1 <= modes && modes <= most, "an axis of %d cells cannot hold %d modes: use from 1 to %d", cells, modes, most)
	return f
}

// count returns the number of frequencies.
func (f frequencies) count() int {
	if f.mirrored {
		return f.modes
	}
	return 2 * f.modes
}

// analysis returns the waves as [|k|, cosine or sine, cell].
func (f frequencies) analysis() kernels.Matrix {
	waves := make([]float32, 2*f.sizes*f.cells)
	for k := range f.sizes {
		for p := range f.cells {
			sin, cos := math.Sincos(2 * math.Pi * float64(k*p%f.cells) / float64(f.cells))
			waves[2*k*f.cells+p], waves[(2*k+1)*f.cells+p] = float32(cos), float32(sin)
		}
	}
	return kernels.Mat(waves, 2*f.sizes, f.cells)
}

// synthesis returns the matrix that sums the waves again, [cell, |k|, cosine or sine].
func (f frequencies) synthesis() kernels.Matrix {
	waves := f.analysis()
	for k := range f.sizes {
		pair, copies := share(waves.Data, k, f.sizes), float32(1)
		if f.mirrored && k != 0 && 2*k != f.cells {
			copies = 2
		}
		kernels.Scale(pair, pair, copies/float32(f.cells))
	}
	return waves.T()
}

// combination returns the matrix [part, wave, component] that makes X(k) from the products of waves
// for |k|. A wave has a bit for each axis on which it is a sine, and negative one for each where k < 0.
func (sp Spectrum) combination(dims int, negative uint) kernels.Matrix {
	var matrix []float32
	for part := range sp.Parts {
		for wave := range uint(1) << dims {
			// exp(iθ) is the product of cos ± i·sin over the axes, so the wave comes with this power of i.
			power := bits.OnesCount(wave) + 2*bits.OnesCount(wave&negative)
			for _, factor := range share([][]float32{sp.Cos, sp.Sin}[power%2], part, sp.Parts) {
				matrix = append(matrix, factor*float32(1-power&2))
			}
		}
	}
	return kernels.Mat(matrix, sp.Parts, len(matrix)/sp.Parts)
}
