package experiments

import (
	"math/rand/v2"
	"testing"

	"github.com/fieldcast/fieldcast/datasets/solvers"
)

// benchmarkNSSolver takes 16 fields of noise, 64x64, through one unit of time in 32 steps.
// It also pays for planning and for the transforms from and to the grid.
func benchmarkNSSolver(b *testing.B) {
	settings, err := solvers.Defaults("navier-stokes")
	if err != nil {
		b.Fatal(err)
	}
	request := solvers.Request{Settings: settings, Frames: 2}
	random := rand.New(rand.NewPCG(0, 0))
	for range 16 {
		frame := make([]float32, 64*64)
		for i := range frame {
			frame[i] = float32(random.NormFloat64())
		}
		request.Initial = append(request.Initial, frame)
	}
	for b.Loop() {
		if _, err := request.Generate(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
}
