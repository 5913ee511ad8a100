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
	for _, observed := range subject.Shares(settings.Observed) {
		var frames []forecast.Tally
		meter := newChannelMeter(set.Layout, subject.Task.Frames-subject.Task.History+1)
		err := subject.Pairs(ctx, set, observed, settings.Seed, func(_ int, truth datasets.Trajectory, f models.Forecast) {
			frames = append(frames, make([]forecast.Tally, max(0, len(truth.Times)-len(frames)))...)
			for k := range truth.Times {
				frame := truth.Frame(k)
				frames[k].Add(frame, f.Values[k*len(frame):])
			}
			if settings.Channels {
				meter.add(truth, f.Values)
			}
		})
		if err != nil {
			return nil, err
		}
		in := min(len(frames), subject.Task.Frames-subject.Task.History+1)
		windows := appendWindow(appendWindow(nil, "in", observed, frames[:in]), "out", observed, frames[in:])
		if settings.Channels {
			meter.describe(windows)
		}
		rows = append(rows, windows...)
	}
	return rows, nil
}

func appendWindow(rows []Row, window string, observed float64, frames []forecast.Tally) []Row {
	row, total := Row{Window: window, Observed: observed}, forecast.Tally{}
	for _, frame := range frames {
		row.ByFrame = append(row.ByFrame, Number(frame.MSE()))
		total.Merge(frame)
	}
	if total.Count == 0 {
		return rows
	}
	row.MSE, row.NMSE = Number(total.MSE()), Number(total.NMSE())
	return append(rows, row)
}
