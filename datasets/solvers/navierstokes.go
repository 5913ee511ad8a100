package solvers

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/solvers/internal/simd"
)

type flowConstants struct {
	Viscosity float64 `json:"viscosity,omitempty" validate:"min=0,max=1" doc:"kinematic viscosity"`
	Forcing   float64 `json:"forcing,omitempty" validate:"min=-10,max=10" doc:"amplitude of the steady forcing"`
}

func init() {
	standard := Settings{Name: "navier-stokes", Grid: []int{64, 64}, Frames: 20, FrameTime: 1, WarmUp: 28.5}
	Register(standard, flowConstants{standardViscosity, standardForcing}, func(s Settings, c flowConstants) PDE {
		glide := datasets.Symmetry{Flip: []bool{true, false}, Shift: []float64{0.25, 0.25}, Negate: []string{vorticity.Name}}
		symmetries := []datasets.Symmetry{quarterTurn, {Shift: []float64{0.5, 0}}, glide} // those that keep the forcing
		return PDE{
			Layout:   cube(2, unitCircle, symmetries, vorticity),
			Solve:    func(ctx context.Context, batch []Job) error { return newNavierStokes(s, c).solve(ctx, s, batch) },
			Batch:    simd.Lanes,
			Protocol: "horizon",
			Published: slices.Concat(
				horizonFigures("enf", 1, 2.009e-2, 1.429e-1, 4.030e-2, 2.029e-1),
				horizonFigures("enf", 0.5, 4.557e-2, 1.812e-1, 4.454e-2, 2.400e-1),
				horizonFigures("enf", 0.05, 5.541e-2, 2.086e-1, 4.475e-2, 2.369e-1),
				horizonFigures("dino", 1, 2.585e-1, 5.477e-1, 5.381e-1, 8.988e-1),
				horizonFigures("dino", 0.5, 4.463e-1, 7.632e-1, 4.807e-1, 8.719e-1),
				horizonFigures("dino", 0.05, 4.717e-1, 7.792e-1, 4.658e-1, 8.642e-1),
			),
		}
	})
}

// The standard flow falls to float32's rounding error at wavenumber standardCutoff.
const (
	standardViscosity = 1e-3
	standardForcing   = 0.3
	standardCutoff    = 21
	standardStepRate  = 32 // steps in a unit of time
)

// newNavierStokes solves dw/dt + u·∇w = ν∇²w + F(cos 4πx + cos 4πy) on the unit torus.
//
// The warm-up keeps only the modes that viscosity does not damp to rounding error.
// Chaos would otherwise amplify such errors until each finer grid had a trajectory of its own.
func newNavierStokes(s Settings, c flowConstants) spectralSimulation {
	damped := math.Inf(1) // the wavenumber above which only rounding error is left
	if c.Viscosity > 0 {
		damped = standardCutoff * max(1, math.Sqrt(standardViscosity/c.Viscosity)*math.Pow(max(1, math.Abs(c.Forcing)/standardForcing), 0.25))
	}
	var all, active band
	for axis, n := range s.Grid {
		all[axis] = (n - 1) / 3 // the two-thirds rule
		active[axis] = int(min(damped, float64(all[axis])))
	}
	equation := vorticityEquation{viscosity: c.Viscosity, force: map[[2]int]float64{{2, 0}: c.Forcing, {0, 2}: c.Forcing}}
	flow := newVorticityFlow(all, equation, integratingFactorRK4)
	stepRate := standardStepRate * max(1, float64(active.widest())/standardCutoff)
	// The rms speed may carry the shortest active wave through at most a radian in a step.
	limit := stepRate / (2 * math.Pi * float64(active.widest()))
	advance := func(ctx context.Context, flow *vorticityFlow, lanes int, span float64) error {
		total := stepsIn(span, stepRate)
		for done := 0; done < total; done += standardStepRate {
			dt, steps := span/float64(total), min(total-done, standardStepRate)
			gain := math.Abs(c.Forcing) / (4 * math.Pi) * dt * float64(steps) // the most speed that the forcing adds
			if err := cmp.Or(flow.advanceSafely(lanes, dt, steps, gain, limit), ctx.Err()); err != nil {
				return err
			}
		}
		return nil
	}
	return spectralSimulation{
		channels: []spectrum{flow.spectrum},
		start: func(ctx context.Context, batch []Job) error {
			warm := flow
			if active != all {
				warm = newVorticityFlow(active, equation, integratingFactorRK4)
			}
			drawVorticity(warm.spectrum, batch, 1)
			err := advance(ctx, warm, len(batch), s.WarmUp)
			flow.copyFrom(warm.spectrum)
			return err
		},
		advance: func(ctx context.Context, lanes int, span float64) error { return advance(ctx, flow, lanes, span) },
	}
}

// drawVorticity draws a Gaussian field from the low modes outwards, so that all grids share them.
// Its complex noise has the given standard deviation.
func drawVorticity(start spectrum, batch []Job, noise float64) {
	clear(start.modes)
	for kx, ky := range halfPlane(start.widest()) {
		k2 := 4 * math.Pi * math.Pi * float64(kx*kx+ky*ky)
		spread := math.Sqrt2 * math.Pow(7, 1.5) * math.Pow(k2+49, -1.25) / 2 * noise
		for lane, job := range batch {
			start.set(kx, ky, lane, complex(spread*job.Random.NormFloat64(), spread*job.Random.NormFloat64()))
		}
	}
}
