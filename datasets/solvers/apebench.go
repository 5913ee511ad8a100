package solvers

import (
	"context"
	"math"
	"math/cmplx"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/solvers/internal/simd"
)

// The problems of APEBench (Koehler et al. 2024) share their grid, start, time stepping and score.
const (
	apeGrid        = 160 // points along an axis and, but for kolmogorov, its length
	apeCutoff      = 52
	apeStartCutoff = 5
	apeFrames      = 101
	apeWarmUp      = 500 // frames, for the chaotic problems
)

// apeConstants are those of du/dt = (a∂²u - b∂³u - c∂⁴u - d·N(u))/D on D axes, where ∂ⁿ sums the
// n-th derivatives along them.
type apeConstants struct {
	Diffusivity    float64 `json:"diffusivity" validate:"min=-100,max=100" doc:"the coefficient of the second derivative"`
	Dispersion     float64 `json:"dispersion" validate:"min=-100,max=100" doc:"the coefficient of minus the third derivative"`
	Hyperviscosity float64 `json:"hyperviscosity" validate:"min=0,max=100" doc:"the coefficient of minus the fourth derivative"`
	Nonlinearity   float64 `json:"nonlinearity" validate:"min=-100,max=100" doc:"the coefficient of minus the nonlinear term"`
	Cutoff         int     `json:"cutoff" validate:"min=5,max=340" doc:"the highest wavenumber that is solved for, whatever the grid"`
}

func init() {
	burgers := apeConstants{Diffusivity: 0.75, Nonlinearity: 0.75, Cutoff: apeCutoff}
	kdv := apeConstants{Dispersion: 3.5, Hyperviscosity: 1.125, Nonlinearity: 1, Cutoff: apeCutoff}
	ks := apeConstants{Diffusivity: -0.6, Hyperviscosity: 1.875, Nonlinearity: 3, Cutoff: apeCutoff}
	velocity, height := datasets.Field{Name: "velocity", Vector: true}, datasets.Field{Name: "height"}
	for _, p := range []apeProblem{
		{"burgers-1d", 1, 0, velocity, convection, burgers, 0.013},
		{"burgers-2d", 2, 0, velocity, convection, burgers, 0.055},
		{"kdv-1d", 1, 0, height, convection, kdv, 0.075},
		{"ks-1d", 1, apeWarmUp, height, gradientNorm, ks, 0.16},
		{"ks-2d", 2, apeWarmUp, height, gradientNorm, ks, 0.20},
	} {
		standard := Settings{Name: p.name, Grid: slices.Repeat([]int{apeGrid}, p.dims), Frames: apeFrames, FrameTime: 1, WarmUp: p.warmUp}
		Register(standard, p.constants, p.describe)
	}
}

// An apeProblem is an equation with apeConstants.
type apeProblem struct {
	name      string
	dims      int
	warmUp    float64
	field     datasets.Field
	nonlinear func(dims int, scale complex128) quadraticEquation
	constants apeConstants
	best      float64 // the best published score
}

func (p apeProblem) describe(s Settings, c apeConstants) PDE {
	equation := p.nonlinear(p.dims, complex(-c.Nonlinearity/float64(p.dims), 0))
	equation.linear = func(d [2]complex128) (sum complex128) {
		for _, d := range d {
			sum += d * d * (complex(c.Diffusivity, 0) - d*(complex(c.Dispersion, 0)+d*complex(c.Hyperviscosity, 0)))
		}
		return sum / complex(float64(p.dims), 0)
	}
	symmetries := shifts(p.dims)
	// A mirror reverses dispersion, and also the convection of KdV, whose field is no vector.
	if c.Dispersion == 0 && p.constants.Dispersion == 0 {
		symmetries = append(symmetries, mirrorsAndSwaps(p.dims)...)
	}
	layout := cube(p.dims, datasets.Axis{Max: apeGrid, Periodic: true}, symmetries, p.field)
	return apePDE(s, layout, p.best, func() spectralSimulation {
		grid := apeSampler(p.dims, c.Cutoff)
		e := newETDRK2(equation, grid, apeGrid)
		return apeSimulation(s, e.state, grid, 1, e.advance)
	})
}

// convection returns scale·∇·(u⊗u), for a field with a channel for each axis.
func convection(dims int, scale complex128) quadraticEquation {
	e := quadraticEquation{channels: dims}
	along := func(axis int) symbol { return func(d [2]complex128) complex128 { return scale * d[axis] } }
	for i := range dims {
		e.factors = append(e.factors, operand{i, func([2]complex128) complex128 { return 1 }})
		e.products = append(e.products, product{[][2]int{{i, i}}, []operand{{i, along(i)}}})
		for j := range i {
			e.products = append(e.products, product{[][2]int{{i, j}}, []operand{{i, along(j)}, {j, along(i)}}})
		}
	}
	return e
}

// gradientNorm returns scale·(|∇u|² - its mean), for a scalar field.
func gradientNorm(dims int, scale complex128) quadraticEquation {
	e := quadraticEquation{channels: 1}
	var squares [][2]int
	for axis := range dims {
		e.factors = append(e.factors, operand{0, func(d [2]complex128) complex128 { return d[axis] }})
		squares = append(squares, [2]int{axis, axis})
	}
	withoutMean := func(d [2]complex128) complex128 {
		if d == [2]complex128{} {
			return 0
		}
		return scale
	}
	e.products = []product{{squares, []operand{{0, withoutMean}}}}
	return e
}

// apePDE describes a problem whose best published score is best.
func apePDE(s Settings, layout datasets.Layout, best float64, newSimulation func() spectralSimulation) PDE {
	return PDE{
		Layout:   layout,
		Solve:    func(ctx context.Context, batch []Job) error { return newSimulation().solve(ctx, s, batch) },
		Batch:    simd.Lanes,
		Protocol: "apebench", Published: []Figure{{Label: "best APEBench network", Value: best, Approximate: true}},
		MaxTrain: 50, MaxSupervised: 51,
	}
}

// apeSampler returns the sampler of the grid for which APEBench would choose the cutoff.
func apeSampler(dims, cutoff int) *sampler {
	return newSampler(band{cutoff, cutoff * (dims - 1)}, slices.Repeat([]int{3*cutoff + 4}, dims), 0)
}

// apeSimulation starts the channels at random, and moves them on in even steps of at most 1/stepRate.
func apeSimulation(s Settings, channels []spectrum, grid *sampler, stepRate float64, take func(ctx context.Context, dt float64, steps int) error) spectralSimulation {
	advance := func(ctx context.Context, _ int, span float64) error {
		steps := stepsIn(span, stepRate)
		return take(ctx, span/float64(max(1, steps)), steps)
	}
	start := func(ctx context.Context, batch []Job) error {
		for _, field := range channels {
			drawWaves(field, batch)
			scaleToUnitPeak(field, grid, len(batch))
		}
		return advance(ctx, len(batch), s.WarmUp)
	}
	return spectralSimulation{channels: channels, start: start, advance: advance}
}

// drawWaves sets an empty spectrum to a sum of long waves with random amplitudes and phases.
func drawWaves(field spectrum, batch []Job) {
	for lane, job := range batch {
		wave := func() complex128 { return cmplx.Rect(uniform(job.Random, -1, 1), uniform(job.Random, 0, 2*math.Pi)) }
		for kx, ky := range halfPlane(apeStartCutoff) {
			// APEBench fills half a spectrum, and halves a mode for each axis along which it varies.
			// Its half holds both k and -k where ky is 0, and the real transform averages them.
			switch {
			case ky == 0 && field.band[1] > 0:
				field.set(kx, ky, lane, (wave()+wave())/4)
			case ky == 0 || kx == 0:
				field.set(kx, ky, lane, wave()/2)
			default:
				field.set(kx, ky, lane, wave()/4)
			}
		}
	}
}

// scaleToUnitPeak scales each of the first lanes so that its largest magnitude on the grid is 1.
func scaleToUnitPeak(field spectrum, grid *sampler, lanes int) {
	grid.synthesise(grid.values, field)
	var peaks [simd.Lanes]float32
	for i, v := range grid.values {
		peaks[i%simd.Lanes] = max(peaks[i%simd.Lanes], v, -v)
	}
	for part := range slices.Chunk(simd.Floats(field.modes), simd.Lanes) {
		for lane := range lanes {
			part[lane] /= peaks[lane]
		}
	}
}
