package simd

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
	onEachSet(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 2))
		for _, n := range []int{8, 12, 16, 24, 36, 64, 72, 128} {
			from, to, src := r.Perm(n), r.Perm(n), complexes(normal(r, 2*Lanes*n))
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
	})
}

func TestFFTSize(t *testing.T) {
	for n, want := range map[int]int{1: 8, 9: 12, 49: 64, 64: 64, 65: 72, 127: 128} {
		if got := FFTSize(n); got != want {
			t.Errorf("FFTSize(%d) = %d, want %d", n, got, want)
		}
	}
}
