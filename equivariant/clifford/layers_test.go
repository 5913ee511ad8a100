package clifford

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
	"github.com/fieldcast/fieldcast/graphs/kernels"
	"github.com/fieldcast/fieldcast/layers"
)

type layer func(graphs.Scope, graphs.Node) graphs.Node

// An array is multivectors stored as [row, blade, column].
type array struct {
	data         []float64
	blades, cols int
}

func (a array) at(row, col int) Multivector {
	x := make(Multivector, a.blades)
	for b := range x {
		x[b] = a.data[(row*a.blades+b)*a.cols+col]
	}
	return x
}

func (a array) add(row, col int, x Multivector) {
	for b, v := range x {
		a.data[(row*a.blades+b)*a.cols+col] += v
	}
}

// A field is the shape of a layer's input, and the width of its output.
type field struct {
	Algebra
	batch     int
	grid      []int
	in, width int
}

func (f field) shape() []int { return slices.Concat([]int{f.batch}, f.grid, []int{f.Blades(), f.in}) }

func (f field) output() array {
	return array{make([]float64, f.batch*kernels.Size(f.grid)*f.Blades()*f.width), f.Blades(), f.width}
}

func (f field) check(t *testing.T, l layer, oracle func(graphtest.Values) []float64) {
	t.Helper()
	t.Run(fmt.Sprint(f.Algebra, f.grid), func(t *testing.T) {
		build := func(s graphs.Scope, in []graphs.Node) graphs.Node { return l(s, in[0]) }
		graphtest.Check(t, graphtest.Case{Inputs: [][]int{f.shape()}, Build: build, Oracle: oracle})
	})
}

func (f field) periodic(size, dilation int) layers.Windows {
	return layers.Centred(size, dilation, slices.Repeat([]bool{true}, len(f.grid))...)
}

// convolve is a periodic convolution with any product of an input and the weight for (tap, in × width).
// Package layers tests the other windows.
func (f field) convolve(input, bias []float64, size int, product func(x Multivector, tap, pair int) Multivector) []float64 {
	x, y, taps := array{input, f.Blades(), f.in}, f.output(), combin.Cartesian(f.periodic(size, 1).Taps())
	for p, at := range combin.Cartesian(append([]int{f.batch}, f.grid...)) {
		for tap, offset := range taps {
			source := at[0]
			for axis, n := range f.grid {
				source = source*n + (at[1+axis]+offset[axis]-size/2+n)%n
			}
			for pair := range f.in * f.width {
				y.add(p, pair%f.width, product(x.at(source, pair/f.width), tap, pair))
			}
		}
		floats.Add(y.data[p*len(bias):][:len(bias)], bias)
	}
	return y.data
}

func (f field) geometric(input, weight, bias []float64, size int) []float64 {
	w := array{weight, f.Blades(), f.in * f.width}
	return f.convolve(input, bias, size, func(x Multivector, tap, pair int) Multivector { return f.Product(x, w.at(tap, pair)) })
}

func TestLinearAndConv(t *testing.T) {
	for i, a := range everyAlgebra() {
		f := field{a, 2, [][]int{{5}, {3, 5}, {2, 3, 1}}[i%3], 2, 3}
		if a.generators() == maxGenerators {
			f.batch, f.grid = 1, []int{3}
		}
		for size, l := range map[int]layer{1: Linear{Algebra: a, Width: 3}.Apply, 3: Conv{Algebra: a, Width: 3, Windows: f.periodic(3, 1)}.Apply} {
			f.check(t, l, func(v graphtest.Values) []float64 {
				return f.geometric(v.In[0], v.Weight("weight"), v.Weight("bias"), size)
			})
		}
	}
}

func TestRotationalConv(t *testing.T) {
	const epsilon = 0.01
	f := field{quaternions, 2, []int{3, 5}, 2, 3}
	number := func(x Multivector) quat.Number { return quat.Number{Real: x[0], Imag: x[2], Jmag: x[1], Kmag: x[3]} }
	f.check(t, RotationalConv{Width: 3, Windows: f.periodic(3, 1), Epsilon: epsilon}.Apply, func(v graphtest.Values) []float64 {
		return f.convolve(v.In[0], v.Weight("bias"), 3, func(input Multivector, tap, pair int) Multivector {
			x, w := number(input), number(array{v.Weight("weight"), 4, 6}.at(tap, pair))
			scalar, square := quat.Mul(x, w).Real, quat.Abs(w)*quat.Abs(w)
			share, turned := square/(square+epsilon), quat.Mul(quat.Mul(w, x), quat.Inv(w))
			y := quat.Scale(v.Weight("scale")[tap*6+pair], quat.Add(quat.Scale(1-share, x), quat.Scale(share, turned)))
			return Multivector{scalar, y.Jmag, y.Imag, y.Kmag}
		})
	})
}

func TestEquivariantConv(t *testing.T) {
	f := field{Euclidean(2), 1, []int{3, 5}, 2, 3}
	if free := len(f.invariantKernels(3)); free != 10 {
		t.Errorf("a 3x3 kernel has %d free numbers, want 10", free)
	}
	spread := func(free []float64, size int) (all []float64) {
		basis := f.invariantKernels(size)
		for entry := range basis[0] {
			row := make([]float64, len(basis))
			for i := range row {
				row[i] = float64(basis[i][entry])
			}
			all = append(all, graphtest.Affine(row, free, nil)...)
		}
		return all
	}
	f.check(t, EquivariantConv{Width: 3, Windows: f.periodic(3, 1)}.Apply, func(v graphtest.Values) []float64 {
		return f.geometric(v.In[0], spread(v.Weight("weight"), 3), spread(v.Weight("bias"), 1), 3)
	})
}

func equivariantGELU(_ graphs.Scope, x graphs.Node) graphs.Node {
	return EquivariantActivation(x, kernels.GELU)
}

func TestEquivariantActivation(t *testing.T) {
	for _, f := range []field{{Euclidean(2), 2, []int{3}, 5, 5}, {Euclidean(3), 1, []int{2}, 3, 3}} {
		f.check(t, equivariantGELU, func(v graphtest.Values) []float64 {
			y := f.output()
			for i := range f.batch * f.grid[0] * f.in {
				x, result := array{v.In[0], f.Blades(), f.in}.at(i/f.in, i%f.in), make(Multivector, f.Blades())
				for b := 1; b < len(x); b++ {
					up, down := graphtest.GELU(x[0]+x[b]), graphtest.GELU(x[0]-x[b])
					result[0], result[b] = result[0]+(up+down)/2/float64(len(x)-1), (up-down)/2
				}
				y.add(i/f.in, i%f.in, result)
			}
			return y.data
		})
	}
}

// fourier is the Fourier layer as sums over every point and mode.
func (f field) fourier(v graphtest.Values, modes []int) []float64 {
	x, w, y := array{v.In[0], f.Blades(), f.in}, array{v.Weight("weight"), f.Blades(), f.in * f.width}, f.output()
	points, kept := combin.Cartesian(f.grid), slices.Clone(modes)
	for axis := range kept {
		kept[axis] *= 2
	}
	for mode, k := range combin.Cartesian(kept) {
		wave := func(x Multivector, point []int, sign float64) Multivector {
			var angle float64
			for axis, m := range modes {
				angle += sign * 2 * math.Pi * float64((k[axis]-k[axis]/m*2*m)*point[axis]) / float64(f.grid[axis])
			}
			factor := f.unit(0)
			factor[f.Pseudoscalar()], factor[0] = math.Sincos(angle)
			if f.p == 0 {
				return f.Product(factor, x)
			}
			return f.Product(x, factor)
		}
		for job := range f.batch * f.in * f.width {
			first, pair, sum := job/(f.in*f.width)*len(points), job%(f.in*f.width), make(Multivector, f.Blades())
			for p, point := range points {
				floats.AddScaled(sum, 1/float64(len(points)), wave(x.at(first+p, pair/f.width), point, -1))
			}
			for p, point := range points {
				y.add(first+p, pair%f.width, wave(f.Product(sum, w.at(mode, pair)), point, 1))
			}
		}
	}
	return y.data
}

func TestFourier(t *testing.T) {
	for _, c := range []struct {
		field
		modes []int
	}{
		{field{AntiEuclidean(1), 2, []int{7}, 2, 3}, []int{3}},
		{field{Euclidean(2), 2, []int{3, 7}, 1, 2}, []int{1, 3}},
		{field{quaternions, 1, []int{4, 5}, 2, 1}, []int{2, 1}},
		{field{Euclidean(3), 1, []int{3, 2, 5}, 2, 1}, []int{1, 1, 2}},
	} {
		c.check(t, Fourier{c.Algebra, c.width, c.modes}.Apply, func(v graphtest.Values) []float64 { return c.fourier(v, c.modes) })
	}
}

func TestPacking(t *testing.T) {
	a := Euclidean(3)
	f, p := field{Algebra{}, 2, nil, 7, 1}, Packing{a, []Kind{Vector, Scalar, Vector}}
	f.check(t, p.Pack, func(v graphtest.Values) (packed []float64) {
		for point := range slices.Chunk(v.In[0], 7) {
			electric, magnetic := a.unit(0), make(Multivector, a.Blades())
			electric[0] = point[3]
			for axis := range 3 {
				electric[a.Generator(axis)], magnetic[a.Generator(axis)] = point[axis], point[4+axis]
			}
			packed = append(packed, floats.AddTo(electric, electric, a.Dual(magnetic))...)
		}
		return packed
	})
	p = Packing{a, []Kind{Scalar, Vector, Scalar, Scalar, Vector, Vector}}
	f.in = 12
	f.check(t, func(s graphs.Scope, x graphs.Node) graphs.Node { return p.Unpack(s, p.Pack(s, x)) },
		func(v graphtest.Values) []float64 { return v.In[0] })
}
