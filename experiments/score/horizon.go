package score

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// horizon is the protocol of the ENF paper. A model sees some points of a trajectory's first frames,
// and forecasts every point from the last of those frames on. The window "in" holds the frames that
// training supervised, and "out" the later ones.
func horizon(ctx context.Context, subject Subject, set *datasets.Set, settings Settings) ([]Row, error) {
	var rows []Row
	for _, observed := range subject.Rates(settings) {
		var frames []tally
		meter := newChannelMeter(set.Layout, subject.Task.Frames-subject.Task.History+1)
		err := subject.Pairs(ctx, set, observed, settings.Seed, func(_ int, truth datasets.Trajectory, f models.Forecast) {
			frames = append(frames, make([]tally, max(0, len(truth.Times)-len(frames)))...)
			for k := range truth.Times {
				frame := truth.Frame(k)
				frames[k].add(frame, f.Values[k*len(frame):])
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

func appendWindow(rows []Row, window string, observed float64, frames []tally) []Row {
	row, total := Row{Window: window, Observed: observed}, tally{}
	for _, frame := range frames {
		row.ByFrame = append(row.ByFrame, frame.mse())
		total.merge(frame)
	}
	if total.count == 0 {
		return rows
	}
	row.MSE, row.NMSE = total.mse(), total.nmse()
	return append(rows, row)
}

// Rates returns the shares of points at which a model is scored.
func (s Subject) Rates(settings Settings) []float64 {
	if s.Kind.Baseline {
		return []float64{1}
	}
	return settings.Observed
}

// Pairs forecasts each trajectory from a share of the points of its first frames, and hands use the
// truth and the forecast, both from the last of those frames on.
func (s Subject) Pairs(ctx context.Context, set *datasets.Set, observed float64, seed uint64,
	use func(index int, truth datasets.Trajectory, forecast models.Forecast),
) error {
	request := func(i int) models.Request { return s.request(set.Trajectories[i], observed, seed, i) }
	return s.forecastEach(ctx, len(set.Trajectories), request, func(i int, f models.Forecast) {
		t := set.Trajectories[i]
		use(i, t.Window(s.Task.History-1, len(t.Times)), f)
	})
}

func (s Subject) request(t datasets.Trajectory, observed float64, seed uint64, index int) models.Request {
	seen := observe(t.Window(0, s.Task.History), s.Task.Layout, observed, rand.New(rand.NewPCG(seed, uint64(index))))
	return models.Request{Seen: seen, Points: t.Points, Times: t.Times[s.Task.History-1:]}
}

// observe returns t at a random share of its points, in their order.
func observe(t datasets.Trajectory, layout datasets.Layout, share float64, random *rand.Rand) datasets.Trajectory {
	dims, channels := layout.Dims(), layout.Channels()
	points := len(t.Points) / dims
	chosen := random.Perm(points)[:max(1, int(math.Round(share*float64(points))))]
	slices.Sort(chosen)
	seen := datasets.Trajectory{Times: t.Times, Parameters: t.Parameters}
	for _, p := range chosen {
		seen.Points = append(seen.Points, t.Points[p*dims:(p+1)*dims]...)
	}
	for k := range t.Times {
		frame := t.Frame(k)
		for _, p := range chosen {
			seen.Values = append(seen.Values, frame[p*channels:(p+1)*channels]...)
		}
	}
	return seen
}
