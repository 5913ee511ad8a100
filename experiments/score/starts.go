package score

import (
	"cmp"
	"context"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/internal/forecast"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// longestRollout is the most frames that a model may be asked for.
const longestRollout = 50_000

// starts is the protocol for long records. The window "leads" holds the frames up to the horizon after every
// start, and "to-end" all those after a record's first start. No frame that a forecast saw is scored.
func starts(ctx context.Context, subject Subject, set *datasets.Set, settings Settings) ([]Row, error) {
	rows, err := leads(ctx, subject, set, settings)
	if err != nil {
		return nil, err
	}
	whole := &datasets.Set{Layout: set.Layout}
	for _, t := range set.Trajectories {
		whole.Trajectories = append(whole.Trajectories, t.Window(0, min(len(t.Times), longestRollout)))
	}
	subject.Bands, settings.Channels = nil, false // bands end at the horizon
	toEnd, err := afterStart(ctx, subject, "to-end", whole, 1, settings)
	return append(rows, toEnd...), err
}

// leads scores the window of that name alone.
func leads(ctx context.Context, subject Subject, set *datasets.Set, settings Settings) ([]Row, error) {
	runs, block := leadRuns(subject, set, settings)
	rows, err := afterStart(ctx, subject, "leads", runs, block, settings)
	for i := range rows {
		rows[i].Starts = len(runs.Trajectories)
	}
	return rows, err
}

// afterStart scores all frames after the start of each trajectory as one window.
func afterStart(ctx context.Context, subject Subject, window string, set *datasets.Set, block int, settings Settings) ([]Row, error) {
	var rows []Row
	for _, observed := range subject.Shares(settings.Observed) {
		var frames []forecast.Tally
		cases, meter := newCaseMeter(subject, observed), newChannelMeter(set.Layout, 1)
		err := subject.Pairs(ctx, set, observed, settings.Seed, func(_ int, truth datasets.Trajectory, f models.Forecast) {
			frames = mergeFrames(frames, 0, tallyFrames(truth, f.Values)[1:])
			if cases.addLater(truth, f.Values); settings.Channels {
				meter.add(truth, f.Values, 0)
			}
		})
		if err != nil {
			return nil, err
		}
		for _, row := range appendWindow(nil, window, observed, frames) {
			if cases.describe(&row, block); settings.Channels {
				row.Channels = meter.describe("out")
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// leadRuns returns the frames that each forecast of the window "leads" sees and is scored on.
func leadRuns(subject Subject, set *datasets.Set, settings Settings) (runs *datasets.Set, block int) {
	horizon := cmp.Or(settings.Horizon, max(1, subject.Task.Frames-subject.Task.History))
	return forecast.Starts(set, subject.Seen(), horizon, settings.Starts)
}
