package solvers

import (
	"context"
	"fmt"
	"math"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

var navierStokes2D = pde{
	defaults: Settings{
		Name: "navier-stokes", Grid: []int{64, 64}, Frames: 20, FrameTime: 1, WarmUp: 28.5,
		Viscosity: standardViscosity, Forcing: standardForcing,
	},
	axis:      datasets.Axis{Max: 1, Periodic: true},
	fields:    []datasets.Field{{Name: "vorticity"}},
	maxGrid:   1024,
	batch:     kernels.Lanes,
	newSolver: newNavierStokes,
}

// The standard flow falls to float32's rounding error at wavenumber standardCutoff.
const (
	standardViscosity = 1e-3
	standardForcing   = 0.3
	standardCutoff    = 21
	standardStepRate  = 32 // steps in a unit of time
	maxRefinement     = 256
)

// navierStokes solves dw/dt + u·∇w = ν∇²w + f on the unit torus, one trajectory in each lane.
//
// The warm-up keeps only the modes that viscosity leaves alive. Chaos would otherwise amplify
// rounding errors until each finer grid had a trajectory of its own.
type navierStokes struct {
	Settings
	warm, flow *vorticityFlow
	grid       *sampler
	stepRate   float64
}

func newNavierStokes(s Settings) solver {
	alive := standardCutoff * math.Sqrt(standardViscosity/s.Viscosity) * math.Pow(math.Abs(s.Forcing)/standardForcing, 0.25)
	if !(alive > standardCutoff) && s.Viscosity > 0 {
		alive = standardCutoff
	}
	var all, living band
	for axis, n := range s.Grid {
		all[axis] = (n - 1) / 3 // the two-thirds rule
		if living[axis] = all[axis]; alive < float64(all[axis]) {
			living[axis] = int(alive)
		}
	}
	n := &navierStokes{
		Settings: s,
		flow:     newVorticityFlow(all, s.Viscosity, s.Forcing),
		grid:     newSampler(all, s.Grid),
		stepRate: standardStepRate * max(1, float64(living.widest())/standardCutoff),
	}
	if n.warm = n.flow; living != all {
		n.warm = newVorticityFlow(living, s.Viscosity, s.Forcing)
	}
	return n
}

// solve repeats the trajectories that turn out too fast for the step with half the step, so that
// none depends on the others in its batch.
func (n *navierStokes) solve(ctx context.Context, batch []job) error {
	start := n.start(batch)
	lanes := make([][][]float32, len(batch))
	for lane, job := range batch {
		lanes[lane] = job.frames
	}
	for refinement := 1.0; refinement <= maxRefinement; refinement *= 2 {
		tooFast, err := n.attempt(ctx, start, lanes, batch[0].random != nil, refinement*n.stepRate)
		if err != nil || tooFast == 0 {
			return err
		}
		for lane := range lanes {
			if !tooFast.has(lane) {
				lanes[lane] = nil
			}
		}
	}
	return fmt.Errorf("the flow is too fast for %g steps in a unit of time: weaken data.forcing or data.initial", maxRefinement*n.stepRate)
}

// start returns the given first frames, or draws a Gaussian field. The draw runs from the low
// modes outwards, so that every grid gets the same ones.
func (n *navierStokes) start(batch []job) spectrum {
	if batch[0].random == nil {
		start := newSpectrum(n.flow.band)
		n.grid.analyse(start, batch)
		return start
	}
	start := newSpectrum(n.warm.band)
	for kx, ky := range shells(start.widest()) {
		k2 := 4 * math.Pi * math.Pi * float64(kx*kx+ky*ky)
		spread := math.Sqrt2 * math.Pow(7, 1.5) * math.Pow(k2+49, -1.25) / 2
		for lane, job := range batch {
			start.set(kx, ky, lane, complex(spread*job.random.NormFloat64(), spread*job.random.NormFloat64()))
		}
	}
	return start
}

// attempt writes the frames of each lane that has some, and returns those that were too fast.
func (n *navierStokes) attempt(ctx context.Context, start spectrum, lanes [][][]float32, warmUp bool, stepRate float64) (tooFast laneSet, _ error) {
	var wanted laneSet
	for lane, frames := range lanes {
		if frames != nil {
			wanted |= 1 << lane
		}
	}
	// The rms speed may carry the shortest living wave through at most a radian in a step.
	limit := stepRate / (2 * math.Pi * float64(n.warm.widest()))
	advance := func(flow *vorticityFlow, span float64) error {
		steps := int(math.Ceil(span*stepRate - 1e-9))
		for done := 0; done < steps && tooFast != wanted; done += standardStepRate {
			if err := ctx.Err(); err != nil {
				return err
			}
			tooFast |= flow.fasterThan(limit) & wanted
			flow.advance(span/float64(steps), min(steps-done, standardStepRate))
		}
		tooFast |= flow.fasterThan(limit) & wanted
		return nil
	}
	if warmUp {
		n.warm.copyFrom(start)
		if err := advance(n.warm, n.WarmUp); err != nil {
			return 0, err
		}
		start = n.warm.spectrum
	}
	n.flow.copyFrom(start)
	if warmUp {
		n.grid.synthesise(lanes, 0, n.flow.spectrum)
	}
	for k := 1; k < n.Frames && tooFast != wanted; k++ {
		if err := advance(n.flow, n.FrameTime); err != nil {
			return 0, err
		}
		n.grid.synthesise(lanes, k, n.flow.spectrum)
	}
	return tooFast, nil
}

// A laneSet has one bit for each lane.
type laneSet uint32

func (s laneSet) has(lane int) bool { return s>>lane&1 == 1 }
