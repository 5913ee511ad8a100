package score

import (
	"context"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/internal/forecast"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// rolloutSteps is the length of the rollout in the Clifford paper.
const rolloutSteps = 5

// steps is the protocol of the Clifford paper. A model sees every point of each run of History frames.
// The window "one-step" holds the frame after each run, and "rollout" the five after each run that has
// so many. No frame that a forecast saw is scored. A run whose last frame is empty is skipped.
// Errors are means over frames, points and channels.
func steps(ctx context.Context, subject Subject, set *datasets.Set, _ Settings) ([]Row, error) {
	history := subject.Task.History
	var windows []datasets.Trajectory
	for _, t := range set.Trajectories {
		for first := 0; first+history < len(t.Times); first++ {
			if forecast.Empty(t.Frame(first + history - 1)) {
				continue
			}
			last := first + history + rolloutSteps
			if last > len(t.Times) {
				last = first + history + 1
			}
			windows = append(windows, t.Window(first, last))
		}
	}
	parts := splitChannels(set.Layout)
	err := subject.Each(ctx, len(windows), func(i int) models.Request {
		return models.Request{Seen: windows[i].Window(0, history), Points: windows[i].Points, Times: windows[i].Times[history:]}
	}, func(i int, f models.Forecast) {
		for p := range parts {
			parts[p].add(windows[i].Window(history, len(windows[i].Times)), f.Values)
		}
	})
	var oneStep, rollout []Row
	for _, p := range parts {
		oneStep, rollout = append(oneStep, p.rows("one-step", p.oneStep[:])...), append(rollout, p.rows("rollout", p.rollout[:])...)
	}
	return append(oneStep, rollout...), err
}

// A part tallies some of the channels.
type part struct {
	name    string
	holds   []bool // [channel]
	oneStep [1]forecast.Tally
	rollout [rolloutSteps]forecast.Tally
}

// splitChannels returns all channels as one part and, if there are both, scalars and vectors as two more.
func splitChannels(layout datasets.Layout) []part {
	var all, scalar, vector []bool
	for _, f := range layout.Fields {
		for range layout.Width(f) {
			all, scalar, vector = append(all, true), append(scalar, !f.Vector), append(vector, f.Vector)
		}
	}
	if !slices.Contains(scalar, true) || !slices.Contains(vector, true) {
		return []part{{holds: all}}
	}
	return []part{{holds: all}, {name: "scalar", holds: scalar}, {name: "vector", holds: vector}}
}

func (p *part) add(truth datasets.Trajectory, predicted []float32) {
	for k := range truth.Times {
		var t forecast.Tally
		frame := truth.Frame(k)
		t.Add(p.pick(frame), p.pick(predicted[k*len(frame):][:len(frame)]))
		if k == 0 {
			p.oneStep[0].Merge(t)
		}
		if len(truth.Times) == rolloutSteps {
			p.rollout[k].Merge(t)
		}
	}
}

// pick returns the part's channels of a frame.
func (p *part) pick(frame []float32) []float32 {
	picked := make([]float32, 0, len(frame))
	for point := range slices.Chunk(frame, len(p.holds)) {
		for c, v := range point {
			if p.holds[c] {
				picked = append(picked, v)
			}
		}
	}
	return picked
}

func (p *part) rows(window string, frames []forecast.Tally) []Row {
	rows := appendWindow(nil, window, 1, frames)
	for i := range rows {
		rows[i].Part = p.name
	}
	return rows
}
