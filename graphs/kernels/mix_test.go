package kernels

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestMixMatchesGemm(t *testing.T) {
	onEachSet(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 2))
		for rows := 1; rows <= 8; rows++ {
			for _, length := range []int{1, 7, 16, 67, 150} {
				a := Mat(normal(r, 5*rows, 1), 5, rows).T()
				src := normal(r, 9*length, 1)
				dst := normal(r, len(src), 1)
				if rows <= tileRows {
					dst = src
				}
				want := slices.Clone(dst)
				Gemm(Mat(want, rows, length), a, Mat(src, 5, length))
				Mix(dst, a, src, length)
				if !slices.EqualFunc(dst, want, func(x, y float32) bool { return max(x-y, y-x) < 1e-5 }) {
					t.Errorf("%d rows of %d: got %v, want %v", rows, length, dst, want)
				}
			}
		}
	})
}
