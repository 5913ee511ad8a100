package solvers

import (
	"math"
	"testing"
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
