package main

// A bundle is a machine whose vec is several vectors, adjacent in memory. It emits each instruction for
// all of them in turn, so that the long chain of a polynomial does not leave the processor waiting.
// It has only the methods that the functions in functions.go use.
type bundle struct {
	machine
	size    int
	members [][]vec // of each vec
}

// each returns the vec whose members f emits.
func (b *bundle) each(f func(i int) vec) vec {
	members := make([]vec, b.size)
	for i := range members {
		members[i] = f(i)
	}
	b.members = append(b.members, members)
	return vec(len(b.members) - 1)
}

// repeat returns the vec whose members are all v, which nothing may then change.
func (b *bundle) repeat(v vec) vec { return b.each(func(int) vec { return v }) }

func (b *bundle) member(at address, i int) address {
	at.offset += i * b.machine.lanes() * floatBytes
	return at
}

func (b *bundle) lanes() int { return b.size * b.machine.lanes() }

func (b *bundle) load(at address, k mask) vec {
	return b.each(func(i int) vec { return b.machine.load(b.member(at, i), k) })
}

func (b *bundle) store(at address, k mask, v vec) {
	for i, member := range b.members[v] {
		b.machine.store(b.member(at, i), k, member)
	}
}

func (b *bundle) zero() vec                  { return b.repeat(b.machine.zero()) }
func (b *bundle) constant(value float32) vec { return b.repeat(b.machine.constant(value)) }

func (b *bundle) fma(sum, x, y vec) vec {
	return b.each(func(i int) vec { return b.machine.fma(b.members[sum][i], b.members[x][i], b.members[y][i]) })
}

func (b *bundle) affine(x, slope, offset vec) vec {
	return b.each(func(i int) vec { return b.machine.affine(b.members[x][i], b.members[slope][i], b.members[offset][i]) })
}

func (b *bundle) pairs(f func(x, y vec) vec, x, y vec) vec {
	return b.each(func(i int) vec { return f(b.members[x][i], b.members[y][i]) })
}

func (b *bundle) add(x, y vec) vec { return b.pairs(b.machine.add, x, y) }
func (b *bundle) sub(x, y vec) vec { return b.pairs(b.machine.sub, x, y) }
func (b *bundle) mul(x, y vec) vec { return b.pairs(b.machine.mul, x, y) }
func (b *bundle) div(x, y vec) vec { return b.pairs(b.machine.div, x, y) }
func (b *bundle) min(x, y vec) vec { return b.pairs(b.machine.min, x, y) }
func (b *bundle) max(x, y vec) vec { return b.pairs(b.machine.max, x, y) }
func (b *bundle) and(x, y vec) vec { return b.pairs(b.machine.and, x, y) }
func (b *bundle) xor(x, y vec) vec { return b.pairs(b.machine.xor, x, y) }

func (b *bundle) shiftLeft(x vec, bits int) vec {
	return b.each(func(i int) vec { return b.machine.shiftLeft(b.members[x][i], bits) })
}
