package solvers

import (
	"math"
	"slices"
	"testing"
)

// stepped integrates the five-point scheme plainly, by RK4 in float64.
func stepped(s Settings, start []float64, span float64) []float32 {
	diffusivity := constants[diffusionConstants](s).Diffusivity
	rate := func(c []float64) []float64 {
		out, stride := make([]float64, len(c)), len(c)
		for _, n := range s.Grid {
			stride /= n
			for i := range c {
				if i/stride%n < n-1 {
					flux := diffusivity * float64(n*n) / 4 * (c[i+stride] - c[i])
					out[i], out[i+stride] = out[i]+flux, out[i+stride]-flux
				}
			}
		}
		return out
	}
	const steps = 200
	c := start
	for range steps {
		next := c // for a linear equation RK4 is the Taylor polynomial, here in Horner's form
		for order := 4.0; order > 0; order-- {
			next = rate(next)
			for i := range next {
				next[i] = c[i] + span/steps/order*next[i]
			}
		}
		c = next
	}
	out := make([]float32, len(c))
	for i, v := range c {
		out[i] = float32(v)
	}
	return out
}

func spreadPulse(s Settings, p pulse) [][]float32 {
	frames := slices.Collect(slices.Chunk(make([]float32, s.Frames*describe(s).frameSize()), describe(s).frameSize()))
	newDiffusion(s, *constants[diffusionConstants](s)).spread(p, frames)
	return frames
}

func TestDiffusionEqualsTheSteppedScheme(t *testing.T) {
	for _, c := range []struct {
		name   string
		grid   []int
		centre []float64
	}{
		{"diffusion", []int{64, 64}, []float64{0.3, 0.71}},
		{"diffusion", []int{23, 40}, []float64{-0.999, 0.99}},
		{"diffusion-3d", []int{9, 14, 11}, []float64{0.97, 0.2, -0.4}},
	} {
		s := defaults(t, c.name)
		s.Grid, s.Frames = c.grid, 2
		var start []float64
		for _, v := range sample(s, func(x []float64) []float64 {
			density := 1.0
			for axis, n := range s.Grid {
				h := 2 / float64(n)
				density *= max(0, 1-math.Abs(x[axis]-max(h/2-1, min(c.centre[axis], 1-h/2)))/h) / h
			}
			return []float64{density}
		}) {
			start = append(start, float64(v))
		}
		frames := spreadPulse(s, pulse{1, c.centre})
		want := stepped(s, start, s.WarmUp+s.FrameTime)
		expectClose(t, "from a pulse", frames[1], want, 2e-6)
		expectClose(t, "from a given frame", evolve(t, s, frames[0])[1], want, 2e-6)
	}
}

func TestDiffusionClosedForm(t *testing.T) {
	for n, tolerance := range map[int]float64{64: 3e-3, 256: 2e-4} {
		s := defaults(t, "diffusion")
		s.Grid = []int{n, n}
		centre := []float64{0.4, 0.8}
		frames := spreadPulse(s, pulse{1, centre})
		for _, k := range []int{0, 19} {
			width := 4 * constants[diffusionConstants](s).Diffusivity * (s.WarmUp + float64(k)*s.FrameTime)
			expectClose(t, "Gaussian and its images", frames[k], sample(s, func(x []float64) []float64 {
				bell := func(d float64) float64 { return math.Exp(-d * d / width) }
				density := 1 / (math.Pi * width)
				for axis, c := range centre {
					density *= bell(x[axis]-c) + bell(x[axis]+c-2) + bell(x[axis]+c+2)
				}
				return []float64{density}
			}), tolerance)
		}
		expectConserved(t, "mass", frames, 1e-6, func(frame []float32) float64 { return total(frame, 1, firstChannel) })
	}
}

func TestDiffusionSplitsLieInOppositeHalves(t *testing.T) {
	for _, name := range []string{"diffusion", "diffusion-3d"} {
		for split, sign := range map[Split]float32{Train: 1, Validation: 1, Test: -1} {
			set := generate(t, Request{Settings: defaults(t, name), Split: split, Count: 32, Frames: 1})
			for i, trajectory := range set.Trajectories {
				peak := slices.Index(trajectory.Values, slices.Max(trajectory.Values))
				if y := trajectory.Points[peak*set.Dims()+1]; y*sign < 0 {
					t.Errorf("%s, %s trajectory %d peaks at y = %g", name, split, i, y)
				}
			}
		}
	}
}
