package solvers

import (
	"context"
	"math"
	"math/cmplx"

	"github.com/fieldcast/fieldcast/datasets/solvers/internal/simd"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// etdWeights returns the weights of Cox and Matthews' second-order exponential step (ETDRK2) for
// du/dt = linear·u + N(u):
//
//	a = growth·u + first·N(u)      next u = a + second·(N(a) - N(u))
//
// APEBench keeps only the real parts of first and second, which changes dispersive equations.
func etdWeights(linear complex128, dt float64) (growth complex128, first, second float64) {
	z := linear * complex(dt, 0)
	growth = cmplx.Exp(complex(max(real(z), -30), imag(z))) // the floor keeps products from being denormal
	phi2 := 1./2 + z/6 + z*z/24                             // the series, where the closed form cancels
	if cmplx.Abs(z) > 1e-3 {
		phi2 = (growth - 1 - z) / (z * z)
	}
	return growth, dt * real(1+z*phi2), dt * real(phi2)
}

// etdStages is ETDRK2 as the scheme of a vorticityFlow.
func etdStages(decay, dt float64) []stage {
	growth, first, second := etdWeights(complex(-decay, 0), dt)
	return []stage{{real(growth), first - second, real(growth), first}, {1, second, 1, second}}
}

// A multiplier is a linear operator on periodic fields, as its factor for each mode of a band.
type multiplier []complex64

// apply sets dst to the operator applied to src, plus base. Any of them may be one spectrum.
func (m multiplier) apply(dst, src, base spectrum) {
	for i, factor := range m {
		to, from, plus, re, im := &dst.modes[i], &src.modes[i], &base.modes[i], real(factor), imag(factor)
		for lane := range simd.Lanes {
			a, b := from.Re[lane], from.Im[lane]
			to.Re[lane], to.Im[lane] = plus.Re[lane]+re*a-im*b, plus.Im[lane]+re*b+im*a
		}
	}
}

// A symbol gives the factor by which an operator multiplies the wave exp(d·x). So d[axis] is the
// symbol of the derivative along an axis.
type symbol func(d [2]complex128) complex128

// A quadraticEquation is du/dt = linear(u) + N(u), where N sums products of two factors.
type quadraticEquation struct {
	channels int
	linear   symbol
	factors  []operand // each is an operator applied to a channel of u
	products []product
}

// An operand pairs a channel with an operator.
type operand struct {
	channel  int
	operator symbol
}

// A product is a sum of products of two factors, which adds to N through each of its targets.
type product struct {
	pairs   [][2]int // indices of factors
	targets []operand
}

// etdrk2 integrates a quadraticEquation on a line or a square, one trajectory in each lane.
type etdrk2 struct {
	quadraticEquation
	length             float64    // of the domain
	state, rate, ahead []spectrum // [channel]: u, and N at the two stages
	work, zero         spectrum
	grid               *sampler    // fine enough for products to be free of aliasing
	values             [][]float32 // [factor][point, lane]

	toFactor              []multiplier   // [factor]
	toTarget              [][]multiplier // [product][target]
	dt                    float64
	growth, first, second multiplier
}

func newETDRK2(equation quadraticEquation, grid *sampler, length float64) *etdrk2 {
	b := grid.band
	e := &etdrk2{quadraticEquation: equation, length: length, grid: grid, work: newSpectrum(b), zero: newSpectrum(b)}
	for range equation.channels {
		e.state, e.rate, e.ahead = append(e.state, newSpectrum(b)), append(e.rate, newSpectrum(b)), append(e.ahead, newSpectrum(b))
	}
	for _, factor := range equation.factors {
		e.toFactor, e.values = append(e.toFactor, e.tabulate(factor.operator, 1)), append(e.values, make([]float32, len(grid.values)))
	}
	e.toTarget = make([][]multiplier, len(equation.products))
	for i, p := range equation.products {
		for _, target := range p.targets {
			e.toTarget[i] = append(e.toTarget[i], e.tabulate(target.operator, 1/float64(grid.nx*grid.ny)))
		}
	}
	return e
}

// tabulate returns the multiplier of scale times an operator.
func (e *etdrk2) tabulate(operator symbol, scale float64) multiplier {
	m, unit := make(multiplier, len(e.work.modes)), 2*math.Pi/e.length
	for i := range m {
		kx, ky := e.work.wavenumber(i)
		m[i] = complex64(complex(scale, 0) * operator([2]complex128{complex(0, unit*float64(kx)), complex(0, unit*float64(ky))}))
	}
	return m
}

// advance takes the given number of steps of dt.
func (e *etdrk2) advance(ctx context.Context, dt float64, steps int) error {
	e.setStep(dt)
	for ; steps > 0 && ctx.Err() == nil; steps-- {
		e.nonlinear(e.rate)
		for c, u := range e.state {
			e.growth.apply(u, u, e.zero)
			e.first.apply(u, e.rate[c], u)
		}
		e.nonlinear(e.ahead)
		for c, u := range e.state {
			change := simd.Floats(e.ahead[c].modes)
			kernels.Sub(change, change, simd.Floats(e.rate[c].modes))
			e.second.apply(u, e.ahead[c], u)
			u.makeReal()
		}
	}
	return ctx.Err()
}

func (e *etdrk2) setStep(dt float64) {
	if dt == e.dt {
		return
	}
	e.dt, e.growth, e.first, e.second = dt, nil, nil, nil
	for _, linear := range e.tabulate(e.linear, 1) {
		growth, first, second := etdWeights(complex128(linear), dt)
		e.growth = append(e.growth, complex64(growth))
		e.first, e.second = append(e.first, complex(float32(first), 0)), append(e.second, complex(float32(second), 0))
	}
}

// nonlinear sets rates to N of the state.
func (e *etdrk2) nonlinear(rates []spectrum) {
	for i, factor := range e.factors {
		e.toFactor[i].apply(e.work, e.state[factor.channel], e.zero)
		e.grid.synthesise(e.values[i], e.work)
	}
	for _, rate := range rates {
		clear(rate.modes)
	}
	sum := e.grid.values
	for i, p := range e.products {
		clear(sum)
		for _, pair := range p.pairs {
			kernels.MulAdd(sum, e.values[pair[0]], e.values[pair[1]])
		}
		e.grid.analyse(e.work, sum)
		for j, target := range p.targets {
			e.toTarget[i][j].apply(rates[target.channel], e.work, rates[target.channel])
		}
	}
}
