package solvers

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fieldcast/fieldcast/datasets/solvers/internal/simd"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// Modes of one wavelength do not advect each other, so the flow relaxes to the laminar state.
func TestNavierStokesLaminar(t *testing.T) {
	for _, grid := range [][]int{{8, 8}, {31, 50}, {64, 17}} {
		s := defaults(t, "navier-stokes")
		c := constants[flowConstants](s)
		s.Grid, s.Frames, s.FrameTime = grid, 3, 0.7
		rate := c.Viscosity * 16 * math.Pi * math.Pi
		exact := func(time float64) []float32 {
			return sample(s, func(x []float64) []float64 {
				left, force := math.Exp(-rate*time), c.Forcing*(math.Cos(4*math.Pi*x[0])+math.Cos(4*math.Pi*x[1]))
				return []float64{0.25 + left*math.Sin(4*math.Pi*x[1]) + (1-left)*force/rate}
			})
		}
		expectClose(t, "last frame", evolve(t, s, exact(0))[2], exact(1.4), 1e-5)
	}
}

// For w = cos X + cos 2Y, with X = 2πx and Y = 2πy, -u·∇w = 3/2·sin X·sin 2Y.
func TestNavierStokesAdvection(t *testing.T) {
	s := defaults(t, "navier-stokes")
	c := constants[flowConstants](s)
	s.Grid, s.Frames, s.FrameTime, c.Viscosity, c.Forcing = []int{21, 37}, 2, 0.002, 0, 0
	frames := evolve(t, s, sample(s, func(x []float64) []float64 {
		return []float64{math.Cos(2*math.Pi*x[0]) + math.Cos(4*math.Pi*x[1])}
	}))
	kernels.Sub(frames[1], frames[1], frames[0])
	expectClose(t, "change", frames[1], sample(s, func(x []float64) []float64 {
		return []float64{1.5 * s.FrameTime * math.Sin(2*math.Pi*x[0]) * math.Sin(4*math.Pi*x[1])}
	}), 3e-3)
}

func TestNavierStokesFastFlowTakesShorterSteps(t *testing.T) {
	s := defaults(t, "navier-stokes")
	c := constants[flowConstants](s)
	s.Grid, s.Frames, s.WarmUp, c.Viscosity, c.Forcing = []int{24, 24}, 2, 0, 0, 0
	slow := generate(t, Request{Settings: s, Split: Train, Count: 1}).Trajectories[0]
	fast := slices.Clone(slow.Frame(0))
	kernels.Scale(fast, fast, 100)
	set := generate(t, Request{Settings: s, Initial: [][]float32{slow.Frame(0), fast, fast, fast}})
	if ratio := meanSquare(set.Trajectories[1].Frame(1), nil) / meanSquare(fast, nil); math.Abs(ratio-1) > 0.03 {
		t.Errorf("the enstrophy of an inviscid flow changed by a factor of %g", ratio)
	}
	if !slices.Equal(set.Trajectories[0].Frame(1), evolve(t, s, slow.Frame(0))[1]) {
		t.Error("a fast flow changed its neighbour in the batch")
	}
}

func TestHalfPlaneListsEachPairOnce(t *testing.T) {
	seen := map[[2]int]int{}
	for kx, ky := range halfPlane(3) {
		seen[[2]int{kx, ky}]++
		seen[[2]int{-kx, -ky}]++
	}
	for i := range 49 {
		if k := [2]int{i/7 - 3, i%7 - 3}; k != [2]int{} && seen[k] != 1 {
			t.Errorf("%v is listed %d times", k, seen[k])
		}
	}
}

func BenchmarkVorticityFlow(b *testing.B) {
	flow, r := newVorticityFlow(band{21, 21}, vorticityEquation{viscosity: standardViscosity}, integratingFactorRK4), rand.New(rand.NewPCG(1, 1))
	for kx, ky := range halfPlane(4) {
		for lane := range simd.Lanes {
			flow.set(kx, ky, lane, complex(r.NormFloat64()/20, r.NormFloat64()/20))
		}
	}
	for b.Loop() {
		flow.advance(1.0/32, 32)
	}
}
