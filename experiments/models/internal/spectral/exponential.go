package spectral

import (
	"math"
	"math/bits"
	"math/cmplx"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A linear term that commutes with shifts multiplies each travelling wave exp(i k·x) by a complex number.
// So the integrator works on complex coefficients, [real or imaginary, direction, channel, batch, mode].
// A direction is a choice of signs for k. That on the first periodic axis is +, as -k gives the conjugate.

// toComplex returns the orthogonal matrix [2*direction, block] that takes coefficients to complex ones.
// Each phase of a block stands for a factor -i·sign.
func (b Basis) toComplex() kernels.Matrix {
	blocks := b.Blocks()
	directions := max(1, blocks/2)
	matrix := make([]float32, 2*directions*blocks)
	for direction := range uint(directions) {
		for block := range uint(blocks) {
			power := 3*bits.OnesCount(block) + 2*bits.OnesCount(block&direction) // of i
			matrix[(uint(power%2*directions)+direction)*uint(blocks)+block] = float32(float64(1-power&2) / math.Sqrt(float64(directions)))
		}
	}
	return kernels.Mat(matrix, 2*directions, blocks)
}

// mix is the op that multiplies the first axis of x by a small constant matrix.
func mix(matrix kernels.Matrix, x graphs.Node) graphs.Node {
	shape := graphs.Shape(x)
	shape[0] = matrix.Rows
	length := kernels.Size(shape[1:])
	return graphs.Apply(graphs.Op{
		Name: "mix", Shape: shape, Scratch: matrix.Cols * length, IgnoresIn: true, IgnoresOut: true,
		Forward: func(c *graphs.Call) { kernels.Mix(c.Out, matrix, c.In[0], length) },
		Backward: func(c *graphs.Call) {
			kernels.Mix(c.Scratch, matrix.T(), c.DOut, length)
			kernels.Add(c.DIn[0], c.DIn[0], c.Scratch)
		},
	}, x)
}

// maxGrowth bounds the real part of the linear term, for each frame. Modes that the data hardly holds
// would otherwise be free to explode.
const maxGrowth = 1.0

// phis is the op that gives the functions of exponential integrators, for rates z [2, ...] of a frame and a step h [1]
// in frames. The result is [function, 2, ...]: exp(hz), h·φ₁(hz), h·φ₂(hz), ..., where φ_{j+1}(x) = (φ_j(x) - 1/j!)/x.
func phis(z, h graphs.Node, count int) graphs.Node {
	size := kernels.Size(graphs.Shape(z)) / 2
	return graphs.Apply(graphs.Op{
		Name: "phis", Shape: append([]int{count}, graphs.Shape(z)...), Data: 1, Saved: (2*count + 1) * size,
		Work: 64 * graphs.ElementWork * size, IgnoresIn: true, IgnoresOut: true,
		Forward: func(c *graphs.Call) {
			step := float64(c.In[1][0])
			for i := range c.Each(size) {
				growth, slope := float64(c.In[0][i]), 1.0
				if growth > 0 {
					t := math.Tanh(growth / maxGrowth)
					growth, slope = maxGrowth*t, 1-t*t
				}
				c.Saved[2*count*size+i] = float32(slope)
				phi := phiSeries(complex(step*growth, step*float64(c.In[0][size+i])))
				for j, factor := 0, 1.0; j < count; j, factor = j+1, step {
					at, derivative := 2*j*size+i, phi[j]-complex(float64(j), 0)*phi[j+1]
					c.Out[at], c.Out[at+size] = float32(factor*real(phi[j])), float32(factor*imag(phi[j]))
					c.Saved[at], c.Saved[at+size] = float32(factor*step*real(derivative)), float32(factor*step*imag(derivative))
				}
			}
		},
		Backward: func(c *graphs.Call) {
			for i := range c.Each(size) {
				var re, im float32
				for at := i; at < 2*count*size; at += 2 * size {
					re += c.DOut[at]*c.Saved[at] + c.DOut[at+size]*c.Saved[at+size]
					im += c.DOut[at+size]*c.Saved[at] - c.DOut[at]*c.Saved[at+size]
				}
				c.DIn[0][i] += re * c.Saved[2*count*size+i]
				c.DIn[0][size+i] += im
			}
		},
	}, z, h)
}

// phiSeries returns exp(x) and φ₁(x) to φ₄(x).
func phiSeries(x complex128) (phi [5]complex128) {
	inverseFactorials := [...]complex128{1, 1, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320}
	square := real(x)*real(x) + imag(x)*imag(x)
	if square < 0.05 { // the recurrence would cancel, so run it downward from a short series
		var sum complex128
		for j := len(inverseFactorials) - 1; j >= 0; j-- {
			sum = sum*x + inverseFactorials[j]
			phi[min(j, len(phi)-1)] = sum
		}
		return phi
	}
	if real(x) > -25 { // below that, float32 would soon meet slow subnormal numbers
		phi[0] = cmplx.Exp(x)
	}
	inverse := complex(real(x)/square, -imag(x)/square)
	for j := range len(phi) - 1 {
		phi[j+1] = (phi[j] - inverseFactorials[j]) * inverse
	}
	return phi
}

// A product is a complex factor [2*direction, channel, mode] times complex coefficients.
type product struct{ factor, x graphs.Node }

// sumOf is the op that adds up products.
func sumOf(products ...product) graphs.Node {
	var inputs []graphs.Node
	for _, p := range products {
		inputs = append(inputs, p.factor, p.x)
	}
	shape := graphs.Shape(inputs[1])
	batch, modes, size := shape[2], shape[3], kernels.Size(shape)/2
	// add adds a·b to dst or, with sign -1, conj(a)·b. Each starts at its real part, and has its imaginary part half its length on.
	add := func(dst, a, b []float32, dstAt, aAt, bAt int, sign float32, scratch []float32) {
		re, im := dst[dstAt:][:modes], dst[len(dst)/2+dstAt:][:modes]
		aRe, aIm, bRe, bIm := a[aAt:], a[len(a)/2+aAt:], b[bAt:], b[len(b)/2+bAt:]
		kernels.MulAdd(re, aRe, bRe)
		kernels.MulAdd(im, aRe, bIm)
		kernels.Mul(scratch, aIm, bIm)
		kernels.ScaleAdd(re, scratch, -sign)
		kernels.Mul(scratch, aIm, bRe)
		kernels.ScaleAdd(im, scratch, sign)
	}
	return graphs.Apply(graphs.Op{
		Name: "complex products", Shape: shape, Scratch: modes, IgnoresOut: true,
		Forward: func(c *graphs.Call) {
			clear(c.Out)
			for at := 0; at < size; at += modes {
				for i := 0; i < len(inputs); i += 2 {
					add(c.Out, c.In[i], c.In[i+1], at, at/modes/batch*modes, at, 1, c.Scratch)
				}
			}
		},
		Backward: func(c *graphs.Call) {
			for at := 0; at < size; at += modes {
				for i, factorAt := 0, at/modes/batch*modes; i < len(inputs); i += 2 {
					if c.DIn[i] != nil {
						add(c.DIn[i], c.In[i+1], c.DOut, factorAt, at, at, -1, c.Scratch)
					}
					if c.DIn[i+1] != nil {
						add(c.DIn[i+1], c.In[i], c.DOut, at, factorAt, at, -1, c.Scratch)
					}
				}
			}
		},
	}, inputs...)
}

// A term is the nonlinear part of an ODE.
type term func(u graphs.Node) graphs.Node

// exponentialStep returns one step of h frames for du/dt = z·u + f(u), of order 1, 2 or 4: the exponential
// Euler method, Cox and Matthews's second-order method, or Krogstad's fourth-order one.
func exponentialStep(order int, z, h graphs.Node) func(u graphs.Node, f term) graphs.Node {
	functions := func(h graphs.Node, count int) (phi []graphs.Node) {
		all := phis(z, h, count)
		for j := range count {
			phi = append(phi, graphs.Slice(all, 0, j, j+1))
		}
		return phi
	}
	phi := functions(h, 1+min(order, 3))
	if order < 4 {
		return func(u graphs.Node, f term) graphs.Node {
			first := f(u)
			next := sumOf(product{phi[0], u}, product{phi[1], first})
			if order == 1 {
				return next
			}
			return graphs.Add(next, sumOf(product{phi[2], graphs.Sub(f(next), first)}))
		}
	}
	half := functions(graphs.Scale(h, 0.5), 3)
	weigh := func(second, third float32) graphs.Node {
		return graphs.Combine(graphs.Term{Factor: second, Node: phi[2]}, graphs.Term{Factor: third, Node: phi[3]})
	}
	halfSlope, slope := graphs.Scale(half[2], 2), weigh(2, 0)
	firstChange, middle, last := weigh(-3, 4), weigh(2, -4), weigh(-1, 4)
	return func(u graphs.Node, f term) graphs.Node {
		f1 := f(u)
		u2 := sumOf(product{half[0], u}, product{half[1], f1})
		f2 := f(u2)
		f3 := f(graphs.Add(u2, sumOf(product{halfSlope, graphs.Sub(f2, f1)})))
		euler := sumOf(product{phi[0], u}, product{phi[1], f1})
		f4 := f(graphs.Add(euler, sumOf(product{slope, graphs.Sub(f3, f1)})))
		return graphs.Add(euler, sumOf(product{firstChange, f1}, product{middle, graphs.Add(f2, f3)}, product{last, f4}))
	}
}
