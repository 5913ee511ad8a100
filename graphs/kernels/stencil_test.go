package kernels

import (
	"math/rand/v2"
	"testing"
)

func TestStencils(t *testing.T) {
	onEachSet(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 4))
		for _, n := range []int{0, 1, 7, 16, 203} {
			args := [][]float32{normal(r, n+16, 1), normal(r, n+16, 1), normal(r, n+16, 1)}
			matchPortable(t, "AddDifferences", 1e-6, args, func(x [][]float32) {
				AddDifferences(x[0][:n], 0.3, x[1], x[1][1:], -0.7, x[2], x[2][3:])
			})
			matchPortable(t, "UpwindFlux", 1e-6, args, func(x [][]float32) {
				UpwindFlux(x[0][:n], x[1], x[2], x[2][1:], x[2][2:], x[2][3:])
			})
		}
	})
}
