package models

import (
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
)

// Gaps says what the missing values of some trajectories differ by. It is zero if there are none, or
// if every channel of every frame lacks the same points, as around an obstacle.
type Gaps struct{ ByChannel, ByFrame, ByTrajectory bool }

// FindGaps compares the missing values of trajectories, which have so many channels.
func FindGaps(trajectories []datasets.Trajectory, channels int) Gaps {
	var g Gaps
	for _, t := range trajectories {
		first := t.Frame(0)
		g.ByTrajectory = g.ByTrajectory || !sameGaps(first, trajectories[0].Frame(0))
		for k := range t.Times {
			frame := t.Frame(k)
			g.ByFrame = g.ByFrame || k > 0 && !sameGaps(frame, first)
			for c := 1; c < channels && !g.ByChannel; c++ {
				for i := 0; i < len(frame) && !g.ByChannel; i += channels {
					g.ByChannel = batching.Missing(frame[i+c]) != batching.Missing(frame[i])
				}
			}
		}
	}
	return g
}

func sameGaps(a, b []float32) bool {
	return slices.EqualFunc(a, b, func(x, y float32) bool { return batching.Missing(x) == batching.Missing(y) })
}
