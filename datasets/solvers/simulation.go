package solvers

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A simulation holds the state of one trajectory. Frames are [point, channel].
type simulation interface {
	draw(random *rand.Rand)
	load(frame []float32)
	advance(ctx context.Context, span float64) error
	save(frame []float32)
}

// simulate solves a job with a simulation.
func simulate(ctx context.Context, m simulation, s Settings, job Job) error {
	if job.Random == nil {
		m.load(job.Frames[0])
	} else {
		m.draw(job.Random)
		if err := m.advance(ctx, s.WarmUp); err != nil {
			return err
		}
		m.save(job.Frames[0])
	}
	for _, frame := range job.Frames[1:] {
		if err := m.advance(ctx, s.FrameTime); err != nil {
			return err
		}
		m.save(frame)
	}
	return nil
}

// A spectralSimulation holds the state of a batch of periodic trajectories, one in each lane.
type spectralSimulation struct {
	channels []spectrum
	origin   float64                                      // see newSampler
	start    func(ctx context.Context, batch []Job) error // draws the starts and warms them up
	advance  func(ctx context.Context, lanes int, span float64) error
}

func (m spectralSimulation) solve(ctx context.Context, s Settings, batch []Job) error {
	grid := newSampler(m.channels[0].band, s.Grid, m.origin)
	if batch[0].Random == nil {
		grid.load(m.channels, batch)
	} else {
		if err := m.start(ctx, batch); err != nil {
			return err
		}
		grid.save(batch, 0, m.channels)
	}
	for k := 1; k < s.Frames; k++ {
		if err := m.advance(ctx, len(batch), s.FrameTime); err != nil {
			return err
		}
		grid.save(batch, k, m.channels)
	}
	return nil
}

// stepsIn returns the fewest steps that cover a span at the given number in a unit of time.
func stepsIn(span, rate float64) int { return int(math.Ceil(span*rate - 1e-9)) }

// A system is a PDE that is discrete in space.
type system interface {
	addRates(rates []field) // the time derivative of each field of the state
	constrain()             // restores the ghosts, and whatever else the state must satisfy
	stepRate() float64      // the steps in a unit of time that keep the state stable
}

// maxStepRate is past any sound flow on the largest grid.
const maxStepRate = 1e7

var errBlewUp = errors.New("the solution blew up: raise data.viscosity, or weaken the forces or data.initial")

// rungeKutta integrates a system by Shu and Osher's third-order method, whose stages are averages
// of Euler steps and so keep a limiter's bounds.
type rungeKutta struct {
	system              system
	state, start, rates []field
	zero                field
	time                float64
}

func newRungeKutta(s system, l lattice, fields int) rungeKutta {
	return rungeKutta{s, l.newFields(fields), l.newFields(fields), l.newFields(fields), l.newField(), 0}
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
	for _, back := range [...]float32{0, 3.0 / 4, 1.0 / 3} {
		for _, rate := range r.rates {
			clear(rate.values)
		}
		r.system.addRates(r.rates)
		for i, f := range r.state {
			kernels.AddDifferences(f.values, back, r.start[i].values, f.values, (1-back)*dt, r.rates[i].values, r.zero.values)
		}
		r.system.constrain()
	}
}
