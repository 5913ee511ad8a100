package main

// vec, gpr and mask name virtual registers: float32 lanes, an integer or pointer, and a choice of lanes.
type (
	vec  int
	gpr  int
	mask int
)

// allLanes is the mask of a whole vector.
const allLanes mask = 0

const floatBytes = 4

// An address is base + index*scale + offset, in bytes. A scale of 0 means no index.
type address struct {
	base, index   gpr
	scale, offset int
}

// A machine emits the instructions of one instruction set. Methods that return a register leave
// their arguments unchanged, unless they say otherwise. Nothing is spilled: a kernel must fit in the registers.
type machine interface {
	name() string
	lanes() int
	registers() int
	function(name, params string, body func())

	pointer(param string) gpr // a pointer, or the start of a slice
	length(param string) gpr
	integer(param string) gpr
	stride(param string) gpr // an integer that counts floats, in bytes
	scalar(param string) vec // a float32 in every lane
	zeroInteger() gpr
	loadOffset(at address) gpr // a uint32
	clone(r gpr) gpr
	advance(r, by gpr)
	advanceBy(r gpr, by int)

	// loop runs body while count is at least step, taking step from count each time.
	loop(count gpr, step int, body func())
	ifPositive(count gpr, body func())

	firstLanes(count gpr) mask // count is from 0 to lanes
	load(at address, k mask) vec
	store(at address, k mask, v vec)
	broadcast(at address) vec
	// addSums adds the sum of each vector's lanes to consecutive floats. It takes 1 or 4 vectors.
	addSums(at address, vs []vec)

	zero() vec
	constant(value float32) vec
	fma(sum, a, b vec) vec           // sum += a*b, in place
	fms(sum, a, b vec) vec           // sum -= a*b, in place
	affine(x, slope, offset vec) vec // x*slope + offset
	add(a, b vec) vec
	sub(a, b vec) vec
	mul(a, b vec) vec
	div(a, b vec) vec
	min(a, b vec) vec // NaN if b is
	max(a, b vec) vec // NaN if b is
	sqrt(a vec) vec
	and(a, b vec) vec
	xor(a, b vec) vec
	shiftLeft(a vec, bits int) vec // of each lane's bit pattern
}

// sweep calls body for each whole vector among count floats, then once for the rest.
func sweep(m machine, count gpr, body func(k mask)) {
	m.loop(count, m.lanes(), func() { body(allLanes) })
	m.ifPositive(count, func() { body(m.firstLanes(count)) })
}
