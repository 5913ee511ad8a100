package main

import "math"

// rounder is large enough that adding it to a float32 leaves the nearest integer in the low bits.
const rounder = 3 << 22

// interpolate returns the polynomial, lowest power first, that meets f at the Chebyshev nodes of
// an interval. Its error is within a small factor of the best possible.
func interpolate(f func(float64) float64, low, high float64, degree int) []float64 {
	nodes, newton := make([]float64, degree+1), make([]float64, degree+1)
	for i := range nodes {
		nodes[i] = (low+high)/2 + (high-low)/2*math.Cos(math.Pi*(float64(i)+0.5)/float64(degree+1))
		newton[i] = f(nodes[i])
		for j := range i {
			newton[i] = (newton[i] - newton[j]) / (nodes[i] - nodes[j])
		}
	}
	powers := make([]float64, degree+1)
	for i := degree; i >= 0; i-- {
		for p := degree; p > 0; p-- {
			powers[p] = powers[p-1] - nodes[i]*powers[p]
		}
		powers[0] = newton[i] - nodes[i]*powers[0]
	}
	return powers
}

func horner(m machine, x vec, powers []float64) vec {
	sum := m.constant(float32(powers[len(powers)-1]))
	for i := len(powers) - 2; i >= 0; i-- {
		sum = m.affine(sum, x, m.constant(float32(powers[i])))
	}
	return sum
}

// reduce writes x as n*period + rest. The low bits of whole hold n + bias. It consumes x.
func reduce(m machine, x vec, period float64, bias float32) (whole, rest vec) {
	whole = m.affine(x, m.constant(float32(1/period)), m.constant(rounder+bias))
	n := m.sub(whole, m.constant(rounder+bias))
	head := float32(period)
	m.fma(x, n, m.constant(-head))
	return whole, m.fma(x, n, m.constant(float32(float64(head)-period)))
}

// sinCos returns functions that emit the sine and the cosine of x, from one range reduction.
func sinCos(m machine, x vec) (sin, cos func() vec) {
	const reach = 1.01 * math.Pi * math.Pi / 4
	halfTurns, r := reduce(m, x, math.Pi, 0)
	sign, square := m.shiftLeft(halfTurns, 31), m.mul(r, r)
	sinc := interpolate(func(s float64) float64 { return math.Sin(math.Sqrt(s)) / math.Sqrt(s) }, 0, reach, 4)
	even := interpolate(func(s float64) float64 { return math.Cos(math.Sqrt(s)) }, 0, reach, 4)
	return func() vec { return m.mul(m.xor(r, sign), horner(m, square, sinc)) },
		func() vec { return m.xor(horner(m, square, even), sign) }
}

// exp clamps its argument to ±60, so that neither it nor a product with it is denormal or infinite.
func exp(m machine, x vec) vec {
	whole, r := reduce(m, m.min(m.constant(60), m.max(m.constant(-60), x)), math.Ln2, 127)
	return m.mul(horner(m, r, interpolate(math.Exp, -math.Ln2/2, math.Ln2/2, 5)), m.shiftLeft(whole, 23))
}

func silu(m machine, x vec) (y, slope vec) {
	one := m.constant(1)
	gate := m.div(one, m.add(one, exp(m, m.sub(m.zero(), x))))
	y = m.mul(x, gate)
	return y, m.fma(gate, y, m.sub(one, gate))
}

// gelu writes the normal tail as exp(-x²/2) times a polynomial in 1/(1 + |x|/4).
func gelu(m machine, x vec) (y, slope vec) {
	ratio := interpolate(func(t float64) float64 {
		x := 4 * (1/t - 1)
		return math.Erfc(x/math.Sqrt2) / 2 * math.Exp(x*x/2)
	}, 0.45, 1, 6)
	sign := m.and(x, m.constant(float32(math.Copysign(0, -1))))
	t := m.div(m.constant(4), m.add(m.constant(4), m.xor(x, sign)))
	bell := exp(m, m.mul(m.mul(x, x), m.constant(-0.5)))
	half := m.constant(0.5)
	below := m.add(half, m.xor(m.sub(half, m.mul(bell, horner(m, t, ratio))), sign))
	y = m.mul(x, below)
	return y, m.fma(below, m.mul(x, bell), m.constant(float32(1/math.Sqrt(2*math.Pi))))
}
