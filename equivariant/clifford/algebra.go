package clifford

import (
	"fmt"
	"math/bits"
	"strconv"
)

// maxGenerators is the largest p+q of an algebra.
const maxGenerators = 4

// An Algebra is Cl(p,q): generators e1...ep square to +1, the next q to -1, and all anticommute.
// The zero value is Cl(0,0), the real numbers.
type Algebra struct{ p, q int }

// A Blade is a product of distinct generators in rising order, and the index of that component in a
// multivector. It has a bit for each generator, e1's being the highest: 1, e2, e1, e12 in the plane.
// The two halves of a multivector are therefore a and b in a + e1·b.
type Blade int

// A Multivector has a component for each blade.
type Multivector []float64

// New returns Cl(p,q).
func New(p, q int) (Algebra, error) {
	if p < 0 || q < 0 || p > maxGenerators || q > maxGenerators-p {
		return Algebra{}, fmt.Errorf("no algebra Cl(%d,%d): use counts of 0 or more that sum to at most %d", p, q, maxGenerators)
	}
	return Algebra{p, q}, nil
}

// Euclidean returns Cl(n,0), for n up to 4.
func Euclidean(n int) Algebra { return Algebra{p: n} }

// AntiEuclidean returns Cl(0,n): the complex numbers for 1, and the quaternions for 2.
func AntiEuclidean(n int) Algebra { return Algebra{q: n} }

// String returns a name such as "Cl(2,0)".
func (a Algebra) String() string { return fmt.Sprintf("Cl(%d,%d)", a.p, a.q) }

// generators returns p+q.
func (a Algebra) generators() int { return a.p + a.q }

// Blades returns the number of components of a multivector.
func (a Algebra) Blades() int { return 1 << a.generators() }

// Generator returns the unit vector along an axis: e1 for axis 0.
func (a Algebra) Generator(axis int) Blade { return 1 << (a.generators() - 1 - axis) }

// Pseudoscalar returns the product of all generators.
func (a Algebra) Pseudoscalar() Blade { return Blade(a.Blades() - 1) }

// Name returns "1" for the scalar blade, and otherwise a name such as "e13".
func (a Algebra) Name(b Blade) string {
	if b == 0 {
		return "1"
	}
	name := []byte("e")
	for axis := range a.generators() {
		if b&a.Generator(axis) != 0 {
			name = strconv.AppendInt(name, int64(axis+1), 10)
		}
	}
	return string(name)
}

// grade returns the number of generators in b.
func (b Blade) grade() int { return bits.OnesCount(uint(b)) }

// Times returns the geometric product of two blades as a blade and its sign.
// Every table in this package is derived from it.
func (a Algebra) Times(left, right Blade) (Blade, float64) {
	negative := Blade(1<<a.q - 1)
	flips := (left & right & negative).grade()
	for rest := left; rest != 0; rest &= rest - 1 {
		flips += (right >> (bits.TrailingZeros(uint(rest)) + 1)).grade() // earlier generators that pass this one
	}
	return left ^ right, parity(flips)
}

// unit returns the multivector that is 1 on b and 0 elsewhere.
func (a Algebra) unit(b Blade) Multivector {
	x := make(Multivector, a.Blades())
	x[b] = 1
	return x
}

// Product returns the geometric product x·y.
func (a Algebra) Product(x, y Multivector) Multivector {
	product := make(Multivector, a.Blades())
	for i := range product {
		for j := range product {
			blade, sign := a.Times(Blade(i), Blade(j))
			product[blade] += sign * x[i] * y[j]
		}
	}
	return product
}

// Dual returns x times the pseudoscalar.
func (a Algebra) Dual(x Multivector) Multivector { return a.Product(x, a.unit(a.Pseudoscalar())) }

// Grade returns the part of x that has grade k.
func (x Multivector) Grade(k int) Multivector {
	part := make(Multivector, len(x))
	for b, value := range x {
		if Blade(b).grade() == k {
			part[b] = value
		}
	}
	return part
}

// Reverse returns x with the generators of each blade multiplied in the opposite order.
func (x Multivector) Reverse() Multivector {
	reversed := make(Multivector, len(x))
	for b, value := range x {
		reversed[b] = parity(Blade(b).grade()/2) * value
	}
	return reversed
}

// parity returns (-1)^n.
func parity(n int) float64 { return float64(1 - 2*(n&1)) }
