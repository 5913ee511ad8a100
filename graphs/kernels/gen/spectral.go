package main

import "math"

// These agree with Complex, butterfly and VorticityMode in package simd.
const (
	partBytes      = 16 * floatBytes
	complexBytes   = 2 * partBytes
	targetsAt      = 4 * floatBytes
	twiddlesAt     = 8 * floatBytes
	butterflyBytes = 14 * floatBytes
	modeBytes      = 9 * floatBytes
)

func spectralKernels() []kernel {
	plain := func(_ complexMachine, x cvec, _ address) cvec { return x }
	square := func(m complexMachine, x cvec, _ address) cvec {
		return cvec{m.fms(m.mul(x.re, x.re), x.im, x.im), m.mul(m.add(x.re, x.re), x.im)}
	}
	return []kernel{
		butterflies("gather4", 4, plain, plain),
		butterflies("gatherSquare4", 4, square, square),
		butterflies("twiddle2", 2, plain, complexMachine.twiddle),
		butterflies("twiddle3", 3, plain, complexMachine.twiddle),
		butterflies("twiddle4", 4, plain, complexMachine.twiddle),
		{name: "vorticityStage", params: "plus, minus, out, in, base []Complex, modes []VorticityMode", body: vorticityStage},
	}
}

type cvec struct{ re, im vec }

// A complexMachine adds complex arithmetic to a machine.
type complexMachine struct{ machine }

func (at address) plus(bytes int) address {
	at.offset += bytes
	return at
}

func (m complexMachine) get(at address) cvec {
	return cvec{m.load(at, allLanes), m.load(at.plus(partBytes), allLanes)}
}

func (m complexMachine) set(at address, z cvec) {
	m.store(at, allLanes, z.re)
	m.store(at.plus(partBytes), allLanes, z.im)
}

func (m complexMachine) twiddle(x cvec, at address) cvec {
	cos, sin := m.broadcast(at), m.broadcast(at.plus(floatBytes))
	return cvec{m.fms(m.mul(x.re, cos), x.im, sin), m.fma(m.mul(x.im, cos), x.re, sin)}
}

// cross returns a + b and a - b.
func (m complexMachine) cross(a, b cvec) (sum, difference cvec) {
	return cvec{m.add(a.re, b.re), m.add(a.im, b.im)}, cvec{m.sub(a.re, b.re), m.sub(a.im, b.im)}
}

// crossTurned returns a - ib and a + ib.
func (m complexMachine) crossTurned(a, b cvec) (clockwise, anticlockwise cvec) {
	return cvec{m.add(a.re, b.im), m.sub(a.im, b.re)}, cvec{m.sub(a.re, b.im), m.add(a.im, b.re)}
}

// transform replaces 2, 3 or 4 numbers by their discrete Fourier transform.
func (m complexMachine) transform(x []cvec) {
	switch len(x) {
	case 2:
		x[0], x[1] = m.cross(x[0], x[1])
	case 3:
		sum, difference := m.cross(x[1], x[2])
		total, half, sin60 := cvec{m.add(x[0].re, sum.re), m.add(x[0].im, sum.im)}, m.constant(0.5), m.constant(float32(math.Sqrt(0.75)))
		middle := cvec{m.fms(x[0].re, sum.re, half), m.fms(x[0].im, sum.im, half)}
		x[1], x[2] = m.crossTurned(middle, cvec{m.mul(difference.re, sin60), m.mul(difference.im, sin60)})
		x[0] = total
	default:
		even, evenDifference := m.cross(x[0], x[2])
		odd, oddDifference := m.cross(x[1], x[3])
		x[0], x[2] = m.cross(even, odd)
		x[1], x[3] = m.crossTurned(evenDifference, oddDifference)
	}
}

// eachVector calls body with the offset of each vector in one part of a Complex.
func eachVector(m machine, body func(offset int)) {
	for offset := 0; offset < partBytes; offset += m.lanes() * floatBytes {
		body(offset)
	}
}

// A legInput prepares one input of a butterfly, given the place of its twiddle.
type legInput func(m complexMachine, x cvec, twiddle address) cvec

// butterflies describes one pass of an FFT.
func butterflies(name string, radix int, firstLeg, otherLegs legInput) kernel {
	return kernel{name: name, params: "dst, src []Complex, table []butterfly", body: func(target machine) {
		m := complexMachine{target}
		dst, src, entry := m.pointer("dst"), m.pointer("src"), address{base: m.pointer("table")}
		m.loop(m.length("table"), 1, func() {
			eachVector(m, func(offset int) {
				x, prepare := make([]cvec, radix), firstLeg
				for leg := range x {
					x[leg] = m.get(address{src, m.loadOffset(entry.plus(leg * floatBytes)), 1, offset})
					x[leg], prepare = prepare(m, x[leg], entry.plus(twiddlesAt+2*(leg-1)*floatBytes)), otherLegs
				}
				m.transform(x)
				for leg := range x {
					m.set(address{dst, m.loadOffset(entry.plus(targetsAt + leg*floatBytes)), 1, offset}, x[leg])
				}
			})
			m.advanceBy(entry.base, butterflyBytes)
		})
	}}
}

func vorticityStage(target machine) {
	m := complexMachine{target}
	plus, minus, out, in, base := m.pointer("plus"), m.pointer("minus"), m.pointer("out"), m.pointer("in"), m.pointer("base")
	mode := m.pointer("modes")
	const advection, velocity, force, inWeights, baseWeights = 0, 2, 4, 5, 7
	coefficient := func(i int) vec { return m.broadcast(address{base: mode, offset: i * floatBytes}) }
	m.loop(m.length("modes"), 1, func() {
		eachVector(m, func(offset int) {
			at := func(pointer gpr) address { return address{base: pointer, offset: offset} }
			sum, difference := m.cross(m.get(at(plus)), m.get(at(minus)))
			re, im := coefficient(advection), coefficient(advection+1)
			rate := cvec{
				m.fms(m.fma(coefficient(force), re, sum.re), im, sum.im),
				m.fma(m.mul(re, difference.im), im, difference.re),
			}
			step := func(from gpr, weights int) cvec {
				z, keep, gain := m.get(at(from)), coefficient(weights), coefficient(weights+1)
				return cvec{m.fma(m.mul(keep, z.re), gain, rate.re), m.fma(m.mul(keep, z.im), gain, rate.im)}
			}
			next := step(base, baseWeights)
			m.set(at(out), step(in, inWeights))
			re, im = coefficient(velocity), coefficient(velocity+1)
			rr, ii, ri, ir := m.mul(re, next.re), m.mul(im, next.im), m.mul(re, next.im), m.mul(im, next.re)
			m.set(at(plus), cvec{m.sub(rr, ii), m.add(ri, ir)})
			m.set(at(minus), cvec{m.sub(m.sub(m.zero(), rr), ii), m.sub(ri, ir)})
		})
		for _, pointer := range []gpr{plus, minus, out, in, base} {
			m.advanceBy(pointer, complexBytes)
		}
		m.advanceBy(mode, modeBytes)
	})
}
