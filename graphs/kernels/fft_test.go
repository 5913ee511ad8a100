package kernels

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"
	"unsafe"
)

func complexes(x []float32) []Complex {
	return unsafe.Slice((*Complex)(unsafe.Pointer(&x[0])), len(x)/(2*Lanes))
}

func TestFFTMatchesDefinition(t *testing.T) {
	test := func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 2))
		for _, n := range []int{8, 12, 16, 24, 36, 64, 72, 128} {
			from, to, src := r.Perm(n), r.Perm(n), complexes(normal(r, 2*Lanes*n, 1))
			plan, plain, squared := NewFFT(from, to), make([]Complex, n), make([]Complex, n)
			plan.Transform(plain, src)
			plan.TransformSquare(squared, src)
			for k := range n {
				lane := k % Lanes
				var want, wantSquared complex128
				for j := range n {
					x, wave := complex128(src[from[j]].At(lane)), cmplx.Rect(1, -2*math.Pi*float64(j*k)/float64(n))
					want, wantSquared = want+x*wave, wantSquared+x*x*wave
				}
				got, gotSquared := complex128(plain[to[k]].At(lane)), complex128(squared[to[k]].At(lane))
				if !(cmplx.Abs(got-want)+cmplx.Abs(gotSquared-wantSquared) < 3e-5) {
					t.Fatalf("length %d, mode %d: %v and %v, want %v and %v", n, k, got, gotSquared, want, wantSquared)
				}
			}
		}
	}
	onEachSet(t, test)
	defer func(was instructionSet) { active = was }(active)
	active = portable
	t.Run(portable.name, test)
}

func TestFFTSize(t *testing.T) {
	for n, want := range map[int]int{1: 8, 9: 12, 49: 64, 64: 64, 65: 72, 127: 128} {
		if got := FFTSize(n); got != want {
			t.Errorf("FFTSize(%d) = %d, want %d", n, got, want)
		}
	}
}

func TestVorticityStage(t *testing.T) {
	onEachSet(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 3))
		modes, args := make([]VorticityMode, 3), make([][]float32, 5)
		for i := range modes {
			c := normal(r, 9, 1)
			modes[i] = VorticityMode{complex(c[0], c[1]), complex(c[2], c[3]), c[4], c[5], c[6], c[7], c[8]}
		}
		for i := range args {
			args[i] = normal(r, 2*Lanes*(len(modes)+1), 1)
		}
		matchPortable(t, "VorticityStage", 2e-6, args, func(x [][]float32) {
			VorticityStage(complexes(x[0]), complexes(x[1]), complexes(x[2]), complexes(x[3]), complexes(x[4]), modes)
		})
	})
}
