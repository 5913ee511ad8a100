package solvers

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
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

var errBlewUp = errors.New("the solution blew up: raise its damping (data.viscosity or the like), or weaken the forces or data.initial")
