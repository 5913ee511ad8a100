package solvers

import (
	"context"
	"math"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/mat"

	"github.com/fieldcast/fieldcast/datasets"
)

var (
	diffusion2D = diffusionOn("diffusion", 2048, 64, 64)
	diffusion3D = diffusionOn("diffusion-3d", 256, 24, 24, 24)
)

const (
	pulseAge = 2.5   // the time at which a free pulse's peak is its amplitude
	faint    = 1e-12 // smaller values are stored as zero, so that their squares are not denormal
)

func diffusionOn(name string, maxGrid int, grid ...int) pde {
	return pde{
		defaults:  Settings{Name: name, Grid: grid, Frames: 20, FrameTime: 0.5, WarmUp: pulseAge, Diffusivity: 1.0 / 90},
		axis:      datasets.Axis{Min: -1, Max: 1},
		fields:    []datasets.Field{{Name: "concentration"}},
		offset:    0.5,
		maxGrid:   maxGrid,
		batch:     1,
		newSolver: newDiffusion,
	}
}

// diffusion solves dc/dt = D∇²c with the five-point (in 3D seven-point) Laplacian between
// zero-flux walls. The scheme is linear and separable, so it is integrated exactly: the solution
// is the start convolved along each axis with that axis's heat kernel.
type diffusion struct {
	Settings
	kernels [][]heatKernel // [frame][axis], from the time of the pulse
	steps   []*mat.Dense   // [axis], from one frame to the next; made when first needed
}

func newDiffusion(s Settings) solver {
	d := &diffusion{Settings: s, kernels: make([][]heatKernel, s.Frames)}
	for k := range d.kernels {
		for _, n := range s.Grid {
			d.kernels[k] = append(d.kernels[k], newHeatKernel(n, s.Diffusivity*(s.WarmUp+float64(k)*s.FrameTime)))
		}
	}
	return d
}

func (d *diffusion) solve(ctx context.Context, batch []job) error {
	for _, job := range batch {
		if job.random == nil {
			if err := d.evolve(ctx, job.frames); err != nil {
				return err
			}
			continue
		}
		d.spread(d.draw(job), job.frames)
	}
	return ctx.Err()
}

type pulse struct {
	mass   float64
	centre []float64
}

// draw places a pulse in the half y > 0, or for the test split in the other half.
func (d *diffusion) draw(job job) pulse {
	p := pulse{mass: uniform(job.random, 0.75, 1.25) * math.Pow(4*math.Pi*d.Diffusivity*pulseAge, float64(len(d.Grid))/2)}
	for range d.Grid {
		p.centre = append(p.centre, uniform(job.random, -1, 1))
	}
	if p.centre[1] = math.Abs(p.centre[1]); job.split == Test {
		p.centre[1] *= -1
	}
	return p
}

// spread writes the frames of a pulse, each an outer product of one profile for each axis.
func (d *diffusion) spread(p pulse, frames [][]float32) {
	for k, frame := range frames {
		frame[0] = float32(p.mass)
		size := 1
		for axis, kernel := range d.kernels[k] {
			profile := kernel.profile(p.centre[axis])
			for i := size - 1; i >= 0; i-- { // backwards, to grow in place
				scale, row := frame[i], frame[i*len(profile):][:len(profile)]
				for j, v := range profile {
					if v *= scale; v < faint {
						v = 0
					}
					row[j] = v
				}
			}
			size *= len(profile)
		}
	}
}

// evolve fills the later frames from frame 0.
func (d *diffusion) evolve(ctx context.Context, frames [][]float32) error {
	for _, n := range d.Grid[len(d.steps):] {
		d.steps = append(d.steps, newHeatKernel(n, d.Diffusivity*d.FrameTime).matrix())
	}
	field, next := make([]float64, len(frames[0])), make([]float64, len(frames[0]))
	for i, v := range frames[0] {
		field[i] = float64(v)
	}
	for _, frame := range frames[1:] {
		if err := ctx.Err(); err != nil {
			return err
		}
		for axis, n := range d.Grid { // each product moves the leading axis to the end
			rest := len(field) / n
			mat.NewDense(rest, n, next).Mul(mat.NewDense(n, rest, field).T(), d.steps[axis])
			field, next = next, field
		}
		for i, v := range field {
			frame[i] = float32(v)
		}
	}
	return nil
}

// A heatKernel is the share of a cell's content that reaches each distance on a ring of 2n cells:
// the n cells of [-1, 1] and their mirror image, which stands in for the walls.
type heatKernel []float64

// newHeatKernel returns the kernel after the given product of diffusivity and time.
func newHeatKernel(n int, exposure float64) heatKernel {
	modes := make([]complex128, n+1)
	for m := range modes {
		wavenumber := float64(n) * math.Sin(math.Pi*float64(m)/float64(2*n))
		modes[m] = complex(math.Exp(-exposure*wavenumber*wavenumber)/float64(2*n), 0)
	}
	kernel := fourier.NewFFT(2*n).Sequence(nil, modes)
	for i, v := range kernel {
		if v < 1e-15 { // the transform's rounding error
			kernel[i] = 0
		}
	}
	return kernel
}

// share returns what cell i receives from cell j, for -1 <= j <= n.
func (k heatKernel) share(i, j int) float64 { return k[max(i-j, j-i)] + k[(i+j+1)%len(k)] }

// profile returns the density left by a unit mass shared linearly between the cells around x.
func (k heatKernel) profile(x float64) []float32 {
	density := float64(len(k)) / 4
	position := (x+1)*density - 0.5
	left := int(math.Floor(position))
	weight := position - float64(left)
	profile := make([]float32, len(k)/2)
	for i := range profile {
		profile[i] = float32(density * ((1-weight)*k.share(i, left) + weight*k.share(i, left+1)))
	}
	return profile
}

func (k heatKernel) matrix() *mat.Dense {
	m := mat.NewDense(len(k)/2, len(k)/2, nil)
	m.Apply(func(i, j int, _ float64) float64 { return k.share(i, j) }, m)
	return m
}
