package experiments

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/internal/match"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/score"
)

// addBands adds the ends of each channel's 90% band to a forecast, as fields that follow its own.
func (l Lab) addBands(ctx context.Context, run *Run, subject score.Subject, input *match.Input, forecast *datasets.Set) error {
	var longest float64
	leads := make([][]float64, len(forecast.Trajectories)) // [trajectory][frame], in frames
	shares := make([]float64, len(leads))
	for n, t := range forecast.Trajectories {
		seen := input.Seen[n].Times
		for _, time := range t.Times {
			leads[n] = append(leads[n], (time-seen[len(seen)-1])/subject.Task.FrameTime)
		}
		longest, shares[n] = max(longest, slices.Max(leads[n])), input.Coverage(n)
	}
	bands, err := l.bandsFor(ctx, run, subject, longest, slices.Min(shares))
	if err != nil {
		return fmt.Errorf("interval: %w", err)
	}
	channels := forecast.Channels()
	for n, t := range forecast.Trajectories {
		values := make([]float32, 0, 3*len(t.Values))
		for k, lead := range leads[n] {
			widths := make([]float32, channels)
			for c := range widths {
				widths[c] = float32(bands.HalfWidth(lead, c, shares[n]))
			}
			for point := range slices.Chunk(t.Frame(k), channels) {
				values = append(values, point...)
				for c, v := range point {
					values = append(values, v-widths[c], v+widths[c])
				}
			}
		}
		forecast.Trajectories[n].Values = values
	}
	forecast.Layout = withBandFields(forecast.Layout)
	return nil
}

// bandsFor returns bands that reach a lead, in frames, for an input with a share of the points. If the run's own
// do not, it calibrates others on the run's validation data.
func (l Lab) bandsFor(ctx context.Context, run *Run, subject score.Subject, lead, observed float64) (*score.Bands, error) {
	const closeShare = 0.9 // an input this close to a share that was calibrated counts as having it
	if b := subject.Bands; b != nil && math.Round(lead) <= b.Leads() && observed >= closeShare*b.Shares[0].Observed {
		return b, nil
	}
	l.log().Printf("calibrating bands on the run's validation data")
	c := run.Config
	data, err := source.Reopen(ctx, l.log(), &c, run.checkpoints)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	c.Score.Observed, c.Score.Horizon = slices.Compact([]float64{observed, 1}), max(1, int(math.Ceil(lead)))
	if !source.IsRecord(data) {
		c.Score.Protocol = "horizon"
	}
	subjects := []score.Subject{subject}
	if err := run.calibrate(ctx, c.Score, data, subjects); err != nil {
		return nil, err
	}
	switch bands := subjects[0].Bands; {
	case bands == nil:
		return nil, errors.New("the run has no validation data to calibrate on: train with data.validation above 0")
	case math.Round(lead) > bands.Leads():
		return nil, fmt.Errorf("the validation data reaches %g frames ahead, and the forecast %.4g: ask for earlier times", bands.Leads(), lead)
	default:
		return bands, nil
	}
}

// withBandFields returns a layout with a lower and an upper field for each of its channels.
func withBandFields(l datasets.Layout) datasets.Layout {
	banded := l
	banded.Fields, banded.Units, banded.Offsets = slices.Clone(l.Fields), slices.Clone(l.Units), slices.Clone(l.Offsets)
	for c, name := range l.ChannelNames() {
		banded.Fields = append(banded.Fields, datasets.Field{Name: name + "_lower"}, datasets.Field{Name: name + "_upper"})
		if l.Units != nil {
			banded.Units = append(banded.Units, l.Units[c], l.Units[c])
		}
		if l.Offsets != nil {
			banded.Offsets = append(banded.Offsets, l.Offsets[c], l.Offsets[c])
		}
	}
	return banded
}
