package clifford

import (
	"slices"
	"testing"

	"github.com/fieldcast/fieldcast/graphs"
)

func everyAlgebra() []Algebra {
	var all []Algebra
	for p := range maxGenerators + 1 {
		for q := range maxGenerators + 1 - p {
			all = append(all, Algebra{p, q})
		}
	}
	return all
}

func TestGeneratorsSquareAndAnticommute(t *testing.T) {
	for _, a := range everyAlgebra() {
		for i := range a.generators() {
			want := 1.0
			if i >= a.p {
				want = -1
			}
			if blade, sign := a.Times(a.Generator(i), a.Generator(i)); blade != 0 || sign != want {
				t.Errorf("%v: e%d² = %v·%s, want %v", a, i+1, sign, a.Name(blade), want)
			}
			for j := range i {
				_, rising := a.Times(a.Generator(j), a.Generator(i))
				_, falling := a.Times(a.Generator(i), a.Generator(j))
				if rising != 1 || falling != -1 {
					t.Errorf("%v: e%d and e%d multiply with signs %v and %v, want 1 and -1", a, j+1, i+1, rising, falling)
				}
			}
		}
	}
}

func TestProductLaws(t *testing.T) {
	r := graphs.Random(0, "multivectors", 0)
	for _, a := range slices.Repeat(everyAlgebra(), 10) {
		x, y, z := a.unit(0), a.unit(0), a.unit(0)
		for b := range x {
			x[b], y[b], z[b] = float64(r.IntN(19)-9), float64(r.IntN(19)-9), float64(r.IntN(19)-9) // whole, so that products are exact
		}
		if left, right := a.Product(a.Product(x, y), z), a.Product(x, a.Product(y, z)); !slices.Equal(left, right) {
			t.Errorf("(xy)z = %v, but x(yz) = %v", left, right)
		}
		if got, want := a.Product(x, y).Reverse(), a.Product(y.Reverse(), x.Reverse()); !slices.Equal(got, want) {
			t.Errorf("the reverse of xy is %v, want %v", got, want)
		}
		k := r.IntN(a.generators() + 1)
		if got, want := a.Dual(x.Grade(k)), a.Dual(x).Grade(a.generators()-k); !slices.Equal(got, want) {
			t.Errorf("the dual of grade %d is %v, want %v", k, got, want)
		}
	}
}

func TestNewRefusesOtherSignatures(t *testing.T) {
	for _, signature := range [][2]int{{-1, 2}, {2, -1}, {5, 0}, {2, 3}} {
		if a, err := New(signature[0], signature[1]); err == nil {
			t.Errorf("New accepted %v", a)
		}
	}
}
