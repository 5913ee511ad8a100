package solvers

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

type flowConstants struct {
	Viscosity float64 `json:"viscosity,omitempty" validate:"min=0,max=1" doc:"kinematic viscosity"`
	Forcing   float64 `json:"forcing,omitempty" validate:"min=-10,max=10" doc:"amplitude of the steady forcing"`
}

func init() {
	standard := Settings{Name: "navier-stokes", Grid: []int{64, 64}, Frames: 20, FrameTime: 1, WarmUp: 28.5}
	Register(standard, flowConstants{standardViscosity, standardForcing}, func(s Settings, c flowConstants) PDE {
		return PDE{
			Layout: cube(2, datasets.Axis{Max: 1, Periodic: true}, datasets.Field{Name: "vorticity"}),
			Solve:  func(ctx context.Context, batch []Job) error { return newNavierStokes(s, c).solve(ctx, batch) },
			Batch:  kernels.Lanes,
			Symmetries: []datasets.Symmetry{ // those that keep the forcing
				quarterTurn, {Shift: []float64{0.5, 0}},
				{Flip: []bool{true, false}, Shift: []float64{0.25, 0.25}, Negate: []string{"vorticity"}},
			},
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
	maxHalvings       = 8  // of the step
)

// navierStokes solves dw/dt + u·∇w = ν∇²w + f on the unit torus, one trajectory in each lane.
//
// The warm-up keeps only the modes that viscosity leaves alive. Chaos would otherwise amplify
// rounding errors until each finer grid had a trajectory of its own.
type navierStokes struct {
	Settings
	flowConstants
	warm, flow *vorticityFlow
	grid       *sampler
	stepRate   float64
}

func newNavierStokes(s Settings, c flowConstants) *navierStokes {
	alive := math.Inf(1) // the highest wavenumber that viscosity spares
	if c.Viscosity > 0 {
		alive = standardCutoff * max(1, math.Sqrt(standardViscosity/c.Viscosity)*math.Pow(max(1, math.Abs(c.Forcing)/standardForcing), 0.25))
	}
	var all, living band
	for axis, n := range s.Grid {
		all[axis] = (n - 1) / 3 // the two-thirds rule
		living[axis] = int(min(alive, float64(all[axis])))
	}
	n := &navierStokes{
		Settings: s, flowConstants: c,
		flow:     newVorticityFlow(all, c.Viscosity, c.Forcing),
		grid:     newSampler(all, s.Grid),
		stepRate: standardStepRate * max(1, float64(living.widest())/standardCutoff),
	}
	if n.warm = n.flow; living != all {
		n.warm = newVorticityFlow(living, c.Viscosity, c.Forcing)
	}
	return n
}

func (n *navierStokes) solve(ctx context.Context, batch []Job) error {
	if batch[0].Random == nil {
		n.grid.analyse(n.flow.spectrum, batch)
	} else {
		drawVorticity(n.warm.spectrum, batch)
		if err := n.advance(ctx, n.warm, len(batch), n.WarmUp); err != nil {
			return err
		}
		n.flow.copyFrom(n.warm.spectrum)
		n.grid.synthesise(batch, 0, n.flow.spectrum)
	}
	for k := 1; k < n.Frames; k++ {
		if err := n.advance(ctx, n.flow, len(batch), n.FrameTime); err != nil {
			return err
		}
		n.grid.synthesise(batch, k, n.flow.spectrum)
	}
	return nil
}

// drawVorticity draws a Gaussian field from the low modes outwards, so that all grids share them.
func drawVorticity(start spectrum, batch []Job) {
	clear(start.modes)
	for kx, ky := range shells(start.widest()) {
		k2 := 4 * math.Pi * math.Pi * float64(kx*kx+ky*ky)
		spread := math.Sqrt2 * math.Pow(7, 1.5) * math.Pow(k2+49, -1.25) / 2
		for lane, job := range batch {
			start.set(kx, ky, lane, complex(spread*job.Random.NormFloat64(), spread*job.Random.NormFloat64()))
		}
	}
}

// advance moves the first lanes of a flow on. Every few steps it finds the lanes that are too fast
// for the usual step and gives them shorter ones, so that none depends on the others in its batch.
func (n *navierStokes) advance(ctx context.Context, flow *vorticityFlow, lanes int, span float64) error {
	// The rms speed may carry the shortest living wave through at most a radian in a step.
	limit := n.stepRate / (2 * math.Pi * float64(n.warm.widest()))
	total := int(math.Ceil(span*n.stepRate - 1e-9))
	for done := 0; done < total; done += standardStepRate {
		if err := ctx.Err(); err != nil {
			return err
		}
		dt, steps := span/float64(total), min(total-done, standardStepRate)
		gain := math.Abs(n.Forcing) / (4 * math.Pi) * dt * float64(steps) // the most speed that the forcing adds
		halvings := make([]int, lanes)
		for lane, speed := range flow.speeds()[:lanes] {
			need := math.Ceil(math.Log2(max(1, (speed+gain)/limit)))
			if !(need <= maxHalvings) {
				return fmt.Errorf("the flow is too fast for %g steps in a unit of time: weaken data.forcing or data.initial", n.stepRate*(1<<maxHalvings))
			}
			halvings[lane] = int(need)
		}
		flow.advanceLanes(dt, steps, halvings)
	}
	return nil
}
