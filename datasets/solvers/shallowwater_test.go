package solvers

import (
	"math"
	"testing"
)

func TestShallowWaterPoincareWave(t *testing.T) {
	s := defaults(t, "shallow-water")
	c := constants[shallowWaterConstants](s)
	s.Grid, s.Frames, c.Viscosity = []int{45, 64}, 2, 0
	const kx, ky, amplitude = 2 * math.Pi, 4 * math.Pi, 1e-5
	frequency := math.Sqrt(c.Coriolis*c.Coriolis + c.Gravity*(kx*kx+ky*ky))
	exact := func(time float64) []float32 {
		return sample(s, func(p []float64) []float64 {
			sin, cos := math.Sincos(kx*p[0] + ky*p[1] - frequency*time)
			along, across := amplitude*frequency*cos/(kx*kx+ky*ky), amplitude*c.Coriolis*sin/(kx*kx+ky*ky)
			return []float64{amplitude * cos, along*kx - across*ky, along*ky + across*kx}
		})
	}
	expectClose(t, "wave", evolve(t, s, exact(0))[1], exact(s.FrameTime), 3e-3)
}

// A vortex whose slope balances the Coriolis and centrifugal forces drifts with a uniform flow,
// which itself turns in an inertial circle.
func TestShallowWaterBalancedVortex(t *testing.T) {
	s := defaults(t, "shallow-water")
	c := constants[shallowWaterConstants](s)
	s.Grid, s.Frames, c.Viscosity = []int{64, 75}, 2, 0
	const width, peak, drift = 0.02, 8.0, 0.5
	exact := func(time float64) []float32 {
		sin, cos := math.Sincos(c.Coriolis * time)
		return sample(s, func(p []float64) []float64 {
			x, y := p[0]-0.5-drift*sin/c.Coriolis, p[1]-0.5-drift*(cos-1)/c.Coriolis
			spin := peak * math.Exp(-(x*x+y*y)/width)
			return []float64{-width * spin * (c.Coriolis/2 + spin/4) / c.Gravity, drift*cos - y*spin, x*spin - drift*sin}
		})
	}
	expectClose(t, "vortex", evolve(t, s, exact(0))[1], exact(s.FrameTime), 1e-3)
}

func TestShallowWaterConservesMassAndEnergy(t *testing.T) {
	s := defaults(t, "shallow-water")
	c := constants[shallowWaterConstants](s)
	s.Grid, s.Frames, c.Viscosity = []int{51, 64}, 4, 0
	frames := drawn(t, s)
	expectConserved(t, "mass", frames, 1e-6, func(frame []float32) float64 {
		return total(frame, 3, func(v []float32) float32 { return 1 + v[0] })
	})
	expectConserved(t, "energy", frames, 1e-3, func(frame []float32) float64 {
		return total(frame, 3, func(v []float32) float32 { return float32(c.Gravity)*v[0]*v[0] + (1+v[0])*(v[1]*v[1]+v[2]*v[2]) })
	})
}
