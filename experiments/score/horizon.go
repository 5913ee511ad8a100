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
	supervised := max(0, subject.Task.Frames-subject.Seen()+1)
	for _, observed := range subject.Shares(settings.Observed) {
		var frames []forecast.Tally
		meter := newChannelMeter(set.Layout, supervised)
		cases := map[string]*caseMeter{"in": newCaseMeter(subject, observed), "out": newCaseMeter(subject, observed)}
		err := subject.Pairs(ctx, set, observed, settings.Seed, func(i int, truth datasets.Trajectory, f models.Forecast) {
			frames = mergeFrames(frames, late[i], tallyFrames(truth, f.Values))
			in := min(max(0, supervised-late[i]), len(truth.Times))
			cases["in"].add(truth.Times[0], truth.Window(0, in), f.Values)
			cases["out"].add(truth.Times[0], truth.Window(in, len(truth.Times)), f.Values[in*len(truth.Frame(0)):])
			if settings.Channels {
				meter.add(truth, f.Values, late[i])
			}
		})
		if err != nil {
			return nil, err
		}
		in := min(len(frames), supervised)
		windows := appendWindow(appendWindow(nil, "in", observed, frames[:in]), "out", observed, frames[in:])
		for _, row := range windows {
			cases[row.Window].describe(&row, 1)
			if settings.Channels {
				row.Channels = meter.describe(row.Window)
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// tallyFrames returns the errors of each frame.
func tallyFrames(truth datasets.Trajectory, predicted []float32) []forecast.Tally {
	tallies := make([]forecast.Tally, len(truth.Times))
	for k := range tallies {
		frame := truth.Frame(k)
		tallies[k].Add(frame, predicted[k*len(frame):])
	}
	return tallies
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
