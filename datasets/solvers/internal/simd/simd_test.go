package simd

import (
	"math"
	"math/rand/v2"
	"testing"
)

// onEachSet runs test with the portable kernels active, and then with each of this CPU's instruction sets.
func onEachSet(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	defer func(was instructionSet) { active = was }(active)
	for _, set := range append([]*instructionSet{&portable}, supported()...) {
		active = *set
		t.Run(set.name, test)
	}
}

func normal(r *rand.Rand, n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(r.NormFloat64())
	}
	return x
}

// matchPortable runs f on the same five random arrays with every instruction set, and compares all of
// each with the portable result, so that a write past the end shows too.
func matchPortable(t *testing.T, length int, tolerance float64, f func(x [5][]float32)) {
	t.Helper()
	var want [5][]float32
	onEachSet(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 4))
		var got [5][]float32
		for arg := range got {
			got[arg] = normal(r, length)
		}
		if f(got); active.name == portable.name {
			want = got
		}
		for arg := range want {
			for i, w := range want[arg] {
				if g := got[arg][i]; !(math.Abs(float64(g-w)) <= tolerance*(1+math.Abs(float64(w)))) {
					t.Fatalf("argument %d, element %d of %d is %v, want %v", arg, i, length, g, w)
				}
			}
		}
	})
}

func TestStencils(t *testing.T) {
	for _, n := range []int{0, 1, 7, 16, 203} {
		matchPortable(t, n+16, 1e-6, func(x [5][]float32) { AddDifferences(x[0][:n], 0.3, x[1], x[1][1:], -0.7, x[2], x[2][3:]) })
		matchPortable(t, n+16, 1e-6, func(x [5][]float32) { UpwindFlux(x[0][:n], x[1], x[2], x[2][1:], x[2][2:], x[2][3:]) })
	}
}

func TestVorticityStage(t *testing.T) {
	r, modes := rand.New(rand.NewPCG(1, 3)), make([]VorticityMode, 3)
	for i := range modes {
		c := normal(r, 9)
		modes[i] = VorticityMode{complex(c[0], c[1]), complex(c[2], c[3]), c[4], c[5], c[6], c[7], c[8]}
	}
	matchPortable(t, 2*Lanes*(len(modes)+1), 2e-6, func(x [5][]float32) {
		VorticityStage(complexes(x[0]), complexes(x[1]), complexes(x[2]), complexes(x[3]), complexes(x[4]), modes)
	})
}
