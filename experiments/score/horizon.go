package score

import (
	"context"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/internal/forecast"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// horizon is the protocol of the ENF paper. A model sees some points of a trajectory's first frames,
// and forecasts every point from the last of those frames on. The window "in" holds the frames that
// training supervised, and "out" the later ones.
func horizon(ctx context.Context, subject Subject, set *datasets.Set, settings Settings) ([]Row, error) {
	var rows []Row
	set, late := subject.Startable(set)
	for _, observed := range subject.Shares(settings.Observed) {
		var frames []forecast.Tally
		meter := newChannelMeter(set.Layout, subject.Task.Frames-subject.Task.History+1)
		err := subject.Pairs(ctx, set, observed, settings.Seed, func(i int, truth datasets.Trajectory, f models.Forecast) {
			tallies := make([]forecast.Tally, len(truth.Times))
			for k := range tallies {
				frame := truth.Frame(k)
				tallies[k].Add(frame, f.Values[k*len(frame):])
			}
			frames = mergeFrames(frames, late[i], tallies)
			if settings.Channels {
				meter.add(truth, f.Values, late[i])
			}
		})
		if err != nil {
			return nil, err
		}
		in := min(len(frames), subject.Task.Frames-subject.Task.History+1)
		windows := appendWindow(appendWindow(nil, "in", observed, frames[:in]), "out", observed, frames[in:])
		for _, row := range windows {
			if settings.Channels {
				row.Channels = meter.describe(row.Window)
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// mergeFrames adds more to the frames from first on, lengthening them as needed.
func mergeFrames(frames []forecast.Tally, first int, more []forecast.Tally) []forecast.Tally {
	frames = append(frames, make([]forecast.Tally, max(0, first+len(more)-len(frames)))...)
	for k, t := range more {
		frames[first+k].Merge(t)
	}
	return frames
}

func appendWindow(rows []Row, window string, observed float64, frames []forecast.Tally) []Row {
	row, total := Row{Window: window, Observed: observed}, forecast.Sum(frames)
	for _, frame := range frames {
		row.ByFrame = append(row.ByFrame, Number(frame.MSE()))
	}
	if total.Count == 0 {
		return rows
	}
	row.MSE, row.NMSE = Number(total.MSE()), Number(total.NMSE())
	return append(rows, row)
}
