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
func steps(ctx context.Context, subject Subject, set *datasets.Set, settings Settings) ([]Row, error) {
	seen := subject.Seen()
	runs, block := stepRuns(subject, set, settings)
	windows, parts := runs.Trajectories, splitChannels(set.Layout)
	first, all := newCaseMeter(subject, 1), newCaseMeter(subject, 1)
	err := subject.Each(ctx, len(windows), func(i int) models.Request {
		r := subject.Request(windows[i], 1, settings.Seed, i)
		r.Times = r.Times[1:]
		return r
	}, func(i int, f models.Forecast) {
		start, truth := windows[i].Times[seen-1], windows[i].Window(seen, len(windows[i].Times))
		for p := range parts {
			parts[p].add(truth, f.Values)
		}
		if first.add(start, truth.Window(0, 1), f.Values); len(truth.Times) == rolloutSteps {
			all.add(start, truth, f.Values)
		}
	})
	var rows []Row
	for _, p := range parts {
		rows = append(rows, p.rows("one-step", p.oneStep[:], first, block)...)
	}
	for _, p := range parts {
		rows = append(rows, p.rows("rollout", p.rollout[:], all, block)...)
	}
	return rows, err
}

// stepRuns returns the frames that each forecast of the protocol steps sees and is scored on, as [forecast.EveryStart] does.
func stepRuns(subject Subject, set *datasets.Set, settings Settings) (runs *datasets.Set, block int) {
	return forecast.EveryStart(set, subject.Seen(), rolloutSteps, settings.Starts, func(_, left int) int {
		if left < rolloutSteps {
			return 1
		}
		return rolloutSteps
	})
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

func (p *part) rows(window string, frames []forecast.Tally, cases *caseMeter, block int) []Row {
	rows := appendWindow(nil, window, 1, frames)
	for i := range rows {
		if rows[i].Part = p.name; p.name == "" {
			cases.describe(&rows[i], block)
		}
	}
	return rows
}
