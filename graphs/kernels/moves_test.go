package kernels

import (
	"math/rand/v2"
	"testing"
)

func TestMoves(t *testing.T) {
	onEachSet(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 2))
		for _, width := range []int{1, 5, 16, 37} {
			m := Moves{Width: width}
			for run, place := range []int{3, 0, 3, 5} {
				m.Append(run*width, place*width+1)
			}
			args := [][]float32{normal(r, 5*width, 1), normal(r, 8*width, 1)}
			for name, move := range map[string]func(block, field []float32){"Gather": m.Gather, "GatherAdd": m.GatherAdd, "Scatter": m.Scatter, "ScatterAdd": m.ScatterAdd} {
				matchPortable(t, name, 0, args, func(x [][]float32) { move(x[0], x[1]) })
			}
		}
	})
}
