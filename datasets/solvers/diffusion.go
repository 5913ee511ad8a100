package solvers

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/mat"

	"github.com/fieldcast/fieldcast/datasets"
)

const (
	pulseAge   = 2.5   // the time at which a free pulse's peak is its amplitude
	negligible = 1e-12 // smaller values are stored as zero, so that their squares are not denormal
)

type diffusionConstants struct {
	Diffusivity float64 `json:"diffusivity,omitempty" validate:"min=1e-6,max=100" doc:"the coefficient of diffusion"`
}

func init() {
	registerDiffusion("diffusion-3d", []int{24, 24, 24}, 256, nil)
	registerDiffusion("diffusion", []int{64, 64}, 2048, slices.Concat(
		horizonFigures("enf", 1, 2.547e-5, 9.808e-4, 6.424e-5, 9.221e-4),
		horizonFigures("enf", 0.5, 7.000e-5, 2.004e-3, 9.721e-5, 2.066e-3),
		horizonFigures("enf", 0.05, 9.000e-5, 2.000e-3, 1.034e-4, 2.159e-3),
		horizonFigures("dino", 1, 5.922e-4, 2.400e-4, 3.849e-3, 5.115e-3),
		horizonFigures("dino", 0.5, 4.132e-4, 2.920e-4, 3.977e-3, 5.144e-3),
		horizonFigures("dino", 0.05, 7.568e-4, 7.160e-4, 5.786e-3, 6.861e-3),
	))
}

func registerDiffusion(name string, grid []int, maxGrid int, published []Figure) {
	standard := Settings{Name: name, Grid: grid, Frames: 20, FrameTime: 0.5, WarmUp: pulseAge}
	Register(standard, diffusionConstants{Diffusivity: 1.0 / 90}, func(s Settings, c diffusionConstants) PDE {
		shared := sync.OnceValue(func() *diffusion { return newDiffusion(s, c) })
		return PDE{
			Layout: cube(len(grid), datasets.Axis{Min: -1, Max: 1}, mirrorsAndSwaps(len(grid)), datasets.Field{Name: "concentration"}),
			Offset: 0.5, MaxGrid: maxGrid,
			Solve:    func(ctx context.Context, batch []Job) error { return shared().solve(ctx, batch[0]) },
			Protocol: "horizon", Published: published,
		}
	})
}

// diffusion solves dc/dt = D∇²c with the five-point (in 3D seven-point) Laplacian between
// zero-flux walls. The scheme is linear and separable, so it is integrated exactly: the solution
// is the start convolved along each axis with that axis's heat kernel.
type diffusion struct {
	Settings
	diffusionConstants
	kernels [][]heatKernel // [frame][axis], from the time of the pulse
}

func newDiffusion(s Settings, c diffusionConstants) *diffusion {
	d := &diffusion{s, c, make([][]heatKernel, s.Frames)}
	for k := range d.kernels {
		for _, n := range s.Grid {
			d.kernels[k] = append(d.kernels[k], newHeatKernel(n, c.Diffusivity*(s.WarmUp+float64(k)*s.FrameTime)))
		}
	}
	return d
}

func (d *diffusion) solve(ctx context.Context, job Job) error {
	if job.Random == nil {
		return d.evolve(ctx, job.Frames)
	}
	d.spread(d.draw(job), job.Frames)
	return nil
}

type pulse struct {
	mass   float64
	centre []float64
}

// draw places a pulse in the half y > 0, or for the test split in the other half.
func (d *diffusion) draw(job Job) pulse {
	p := pulse{mass: uniform(job.Random, 0.75, 1.25) * math.Pow(4*math.Pi*d.Diffusivity*pulseAge, float64(len(d.Grid))/2)}
	for range d.Grid {
		p.centre = append(p.centre, uniform(job.Random, -1, 1))
	}
	if p.centre[1] = math.Abs(p.centre[1]); job.Split == Test {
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
					if v *= scale; v < negligible {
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
	var steps []*mat.Dense // [axis], from one frame to the next
	for _, n := range d.Grid {
		steps = append(steps, newHeatKernel(n, d.Diffusivity*d.FrameTime).matrix())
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
			mat.NewDense(rest, n, next).Mul(mat.NewDense(n, rest, field).T(), steps[axis])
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
