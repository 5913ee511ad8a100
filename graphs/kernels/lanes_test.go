package kernels

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestLaneGemmAdd(t *testing.T) {
	onEachSet(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 2))
		for range 100 {
			m, n, k, lanes := 1+r.IntN(7), 1+r.IntN(7), 1+r.IntN(7), 1+r.IntN(40)
			view := func(data []float32, rows, cols int) Matrix { return Matrix{data, rows, cols, cols*lanes + 1, lanes} }
			args := [][]float32{normal(r, 64*lanes, 1), normal(r, 64*lanes, 1), normal(r, 64*lanes, 1)}
			matchPortable(t, fmt.Sprint(m, n, k, lanes), 1e-5, args, func(x [][]float32) {
				LaneGemmAdd(view(x[0], m, n), view(x[1], k, m).T(), view(x[2], k, n), lanes)
			})
		}
	})
}
