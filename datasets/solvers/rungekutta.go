package solvers

import (
	"context"
	"math"

	"github.com/fieldcast/fieldcast/datasets/solvers/internal/simd"
)

// A system is a PDE that is discrete in space.
type system interface {
	addRates(rates []field) // the time derivative of each field of the state
	constrain()             // restores the ghosts, and whatever else the state must satisfy
	stepRate() float64      // the steps in a unit of time that keep the state stable
}

// maxStepRate is more than any flow needs on the largest grid, unless it has blown up.
const maxStepRate = 1e7

// rungeKutta integrates a system by Shu and Osher's third-order method, whose stages are averages
// of Euler steps and so keep a limiter's bounds.
type rungeKutta struct {
	system              system
	cells               lattice
	state, start, rates []field
	zero                field
	time                float64 // since the start
}

func newRungeKutta(s system, l lattice, fields int) rungeKutta {
	return rungeKutta{s, l, l.newFields(fields), l.newFields(fields), l.newFields(fields), l.newField(), 0}
}

// load and save serve a system whose state is its channels, at the cell centres.
func (r *rungeKutta) load(frame []float32) {
	for channel, f := range r.state {
		r.cells.fill(f, frame, channel)
	}
	r.system.constrain()
}

func (r *rungeKutta) save(frame []float32) {
	for channel, f := range r.state {
		r.cells.export(frame, channel, r.cells.grid, f)
	}
}

func (r *rungeKutta) advance(ctx context.Context, span float64) error {
	for span > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		rate := r.system.stepRate()
		if !(rate < maxStepRate) {
			return errBlewUp
		}
		dt := span / max(1, math.Ceil(span*rate))
		r.step(float32(dt))
		span, r.time = span-dt, r.time+dt
	}
	return nil
}

func (r *rungeKutta) step(dt float32) {
	for i, f := range r.state {
		copy(r.start[i].values, f.values)
	}
	// A stage is an Euler step, moved back towards the start by a share of the way.
	for _, back := range [...]float32{0, 3.0 / 4, 1.0 / 3} {
		for _, rate := range r.rates {
			clear(rate.values)
		}
		r.system.addRates(r.rates)
		for i, f := range r.state {
			simd.AddDifferences(f.values, back, r.start[i].values, f.values, (1-back)*dt, r.rates[i].values, r.zero.values)
		}
		r.system.constrain()
	}
}
