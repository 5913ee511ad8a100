package solvers

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fieldcast/fieldcast/datasets/solvers/internal/simd"
)

func TestStatistics(t *testing.T) {
	for _, c := range []struct {
		name      string
		count     int
		want      [3]float64 // mean square in frames 0-9; persistence's MSE there and in frames 10-19
		tolerance float64
	}{
		{"diffusion", 1024, [3]float64{0.042, 0.0078, 0.024}, 0.06},
		{"navier-stokes", 64, [3]float64{1.05, 0.53, 1.05}, 0.1},
	} {
		var got [3]float64
		for _, trajectory := range generate(t, Request{Settings: defaults(t, c.name), Split: Train, Count: c.count}).Trajectories {
			for k := range 10 {
				got[0] += meanSquare(trajectory.Frame(k), nil)
				got[1] += meanSquare(trajectory.Frame(k), trajectory.Frame(0))
				got[2] += meanSquare(trajectory.Frame(10+k), trajectory.Frame(0))
			}
		}
		for i := range got {
			got[i] /= float64(10 * c.count)
			t.Logf("%s: statistic %d is %.4g", c.name, i, got[i])
			if math.Abs(got[i]/c.want[i]-1) > c.tolerance {
				t.Errorf("%s: statistic %d is %.4g, want %g", c.name, i, got[i], c.want[i])
			}
		}
	}
}

// The sum of the start's variances, 2·7³·(4π²|k|² + 49)^-2.5 over all k but 0, is its mean square.
func TestTurbulenceStart(t *testing.T) {
	s := defaults(t, "turbulence")
	s.Grid, s.WarmUp = []int{33, 34}, 0
	setConstants(t, s, `{"cutoff": 16}`)
	var got, want float64
	for i := range 33 * 33 {
		if kx, ky := i/33-16, i%33-16; kx != 0 || ky != 0 {
			want += 2 * 343 * math.Pow(4*math.Pi*math.Pi*float64(kx*kx+ky*ky)+49, -2.5)
		}
	}
	const count = 256
	for _, trajectory := range generate(t, Request{Settings: s, Split: Train, Count: count, Frames: 1}).Trajectories {
		got += meanSquare(trajectory.Values, nil) / count
	}
	if math.Abs(got/want-1) > 0.1 {
		t.Errorf("the mean square is %g, want %g", got, want)
	}
}

func TestAPEBenchStart(t *testing.T) {
	for _, name := range []string{"burgers-1d", "burgers-2d"} {
		s := defaults(t, name)
		dims := len(s.Grid)
		for _, trajectory := range generate(t, Request{Settings: s, Split: Train, Count: 3, Frames: 1}).Trajectories {
			for channel := range dims {
				var peak, mean float64
				for point := range slices.Chunk(trajectory.Values, dims) {
					peak, mean = max(peak, math.Abs(float64(point[channel]))), mean+float64(point[channel])*float64(dims)/float64(len(trajectory.Values))
				}
				if math.Abs(peak-1) > 1e-5 || math.Abs(mean) > 1e-6 {
					t.Errorf("%s: channel %d has the peak %g and the mean %g", name, channel, peak, mean)
				}
			}
		}
	}
}

// A uniform amplitude has a mean square of 1/3, which each halving divides by 4.
func TestAPEBenchStartSpectrum(t *testing.T) {
	const rounds = 64
	field, power := newSpectrum(band{6, 6}), map[[2]int]float64{}
	batch := slices.Repeat([]Job{{Random: rand.New(rand.NewPCG(1, 1))}}, simd.Lanes)
	for range rounds {
		drawWaves(field, batch)
		for i := range field.modes {
			kx, ky := field.wavenumber(i)
			power[[2]int{kx, ky}] += 2 * meanSquare(simd.Floats(field.modes[i:i+1]), nil) / rounds
		}
	}
	for k, want := range map[[2]int]float64{
		{0, 0}: 0, {0, 5}: 1. / 12, {0, -1}: 1. / 12, {5, 0}: 1. / 24, {1, -5}: 1. / 48, {5, 5}: 1. / 48, {6, 1}: 0, {2, 6}: 0,
	} {
		if math.Abs(power[k]-want) > 0.1*want {
			t.Errorf("mode %v has the power %g, want %g", k, power[k], want)
		}
	}
}
