package solvers

import (
	"math"
	"testing"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// Taylor's vortex, a Gaussian stream function that spreads like heat, solves the full equations.
func TestSmokeTaylorVortex(t *testing.T) {
	s := defaults(t, "smoke")
	c := constants[smokeConstants](s)
	s.Grid, s.Frames, s.FrameTime, c.Viscosity, c.Buoyancy = []int{63, 80}, 2, 8, 0.25, 0
	exact := func(time float64) []float32 {
		return sample(s, func(p []float64) []float64 {
			x, y, width := p[0]-15, p[1]-17, 12+4*c.Viscosity*time
			spin := 100 / (width * width) * math.Exp(-(x*x+y*y)/width)
			return []float64{0, -y * spin, x * spin}
		})
	}
	expectClose(t, "velocity", evolve(t, s, exact(0))[1], exact(8), 6e-3)
}

// From rest, smoke of one cosine mode accelerates the fluid by the divergence-free part of its buoyancy.
func TestSmokeRises(t *testing.T) {
	s := defaults(t, "smoke")
	c := constants[smokeConstants](s)
	s.Frames, s.FrameTime, c.Viscosity = 2, 0.05, 0
	exact := func(time float64) []float32 {
		return sample(s, func(p []float64) []float64 {
			sinX, cosX := math.Sincos(math.Pi * p[0] / boxLength)
			sinY, cosY := math.Sincos(math.Pi * p[1] / boxLength)
			speed := c.Buoyancy * time / 2
			return []float64{cosX * sinY, -speed * sinX * cosY, speed * cosX * sinY}
		})
	}
	got, want := evolve(t, s, exact(0))[1], exact(s.FrameTime)
	for i := 0; i < len(got); i += 3 {
		got[i], want[i] = 0, 0
	}
	expectClose(t, "velocity", got, want, 1e-3)
}

func TestSmokeConservesMassAndBounds(t *testing.T) {
	s := defaults(t, "smoke")
	s.Grid, s.WarmUp, s.Frames = []int{37, 50}, 0, 20
	frames := drawn(t, s)
	expectConserved(t, "mass", frames, 1e-6, func(frame []float32) float64 { return total(frame, 3, firstChannel) })
	var peak float32
	for k, frame := range frames {
		for i := 0; i < len(frame); i += 3 {
			if k == 0 {
				peak = max(peak, frame[i])
			} else if frame[i] < -1e-5 || frame[i] > peak+1e-5 {
				t.Fatalf("frame %d has smoke %g, outside the start's 0 to %g", k, frame[i], peak)
			}
		}
	}
}

func TestSmokeIsIncompressible(t *testing.T) {
	s := defaults(t, "smoke")
	s.Grid = []int{37, 50}
	m := newSmoke(s.Grid, *constants[smokeConstants](s))
	m.load(drawn(t, s)[0])
	if err := m.advance(t.Context(), 1); err != nil {
		t.Fatal(err)
	}
	u, v := m.velocity[0].values, m.velocity[1].values
	for i := range kernels.Size(s.Grid) {
		x, y := i/s.Grid[1], i%s.Grid[1]
		divergence := float64(u[m.index(x+1, y)]-u[m.index(x, y)])/m.spacing[0] + float64(v[m.index(x, y+1)]-v[m.index(x, y)])/m.spacing[1]
		if !(math.Abs(divergence) < 1e-5) {
			t.Fatalf("cell (%d, %d) has divergence %g", x, y, divergence)
		}
	}
}
