package score

import (
	"context"
	"encoding/json"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/internal/forecast"
	"github.com/fieldcast/fieldcast/experiments/models"
)

const (
	apebenchFrames = 100 // that APEBench forecasts
	relativeL2Seen = 10  // frames that relative-l2 lets a model see
)

// A Metric is the score by which a public benchmark ranks forecasts. Lower is better.
type Metric struct {
	Name  string
	Value float64 // +Inf if any forecast blew up
}

// metricJSON is a Metric as it is stored. JSON has no infinite number, so that value is the string "Infinity".
type metricJSON struct {
	Name  string          `json:"name"`
	Value json.RawMessage `json:"value"`
}

const infinity = `"Infinity"`

// MarshalJSON implements [json.Marshaler].
func (m Metric) MarshalJSON() ([]byte, error) {
	value, err := json.Marshal(m.Value)
	if math.IsInf(m.Value, 1) {
		value, err = []byte(infinity), nil
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(metricJSON{m.Name, value})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (m *Metric) UnmarshalJSON(text []byte) error {
	var stored metricJSON
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	if *m = (Metric{stored.Name, math.Inf(1)}); string(stored.Value) == infinity {
		return nil
	}
	return json.Unmarshal(stored.Value, &m.Value)
}

// A benchmark reduces the errors of forecasts to one metric.
type benchmark struct {
	metric string
	reduce func(errors [][][]forecast.Tally) float64 // [trajectory][channel][frame]; NaN if nothing can be scored
}

// apebench is the score of Koehler et al. 2024: the geometric mean over frames of the relative error,
// which at each frame is averaged over channels and trajectories.
var apebench = benchmark{"geometric-mean nRMSE", func(errors [][][]forecast.Tally) float64 {
	var byFrame [apebenchFrames][]float64
	for _, channels := range errors {
		for _, frames := range channels {
			for k, frame := range frames {
				byFrame[k] = appendRelative(byFrame[k], frame)
			}
		}
	}
	var means []float64
	for _, relative := range byFrame {
		if relative != nil {
			means = append(means, stat.Mean(relative, nil))
		}
	}
	return stat.GeometricMean(means, nil)
}}

// relativeL2 is the score of Li et al. 2021: the relative error of all frames together, averaged over
// channels and trajectories.
var relativeL2 = benchmark{"relative L2", func(errors [][][]forecast.Tally) float64 {
	var relative []float64
	for _, channels := range errors {
		for _, frames := range channels {
			relative = appendRelative(relative, forecast.Sum(frames))
		}
	}
	return stat.Mean(relative, nil)
}}

// appendRelative appends ‖forecast - truth‖/‖truth‖, unless the truth is missing or zero everywhere.
func appendRelative(relative []float64, t forecast.Tally) []float64 {
	if t.Squares == 0 {
		return relative
	}
	return append(relative, math.Sqrt(t.NMSE()))
}

// score shows a model some points of a trajectory's first frames. The window "forecast" holds the later ones.
func (b benchmark) score(ctx context.Context, subject Subject, set *datasets.Set, settings Settings) ([]Row, error) {
	var rows []Row
	for _, observed := range subject.Shares(settings.Observed) {
		var (
			errors [][][]forecast.Tally
			frames []forecast.Tally
		)
		meter := newChannelMeter(set.Layout, 1) // so that "out" begins after the last frame seen
		cases := newCaseMeter(subject, observed)
		err := subject.Pairs(ctx, set, observed, settings.Seed, func(_ int, truth datasets.Trajectory, f models.Forecast) {
			channels := tallyChannels(truth, f.Values, set.Channels())
			errors = append(errors, channels)
			cases.addLater(truth, f.Values)
			for _, channel := range channels {
				frames = mergeFrames(frames, 0, channel)
			}
			if settings.Channels {
				meter.add(truth, f.Values, 0)
			}
		})
		if err != nil {
			return nil, err
		}
		for _, row := range appendWindow(nil, "forecast", observed, frames) {
			if !(row.MSE <= math.MaxFloat64) {
				row.Metric = &Metric{b.metric, math.Inf(1)}
			} else if value := b.reduce(errors); !math.IsNaN(value) {
				row.Metric = &Metric{b.metric, value}
			} else {
				return nil, errZeroTruth
			}
			if settings.Channels {
				row.Channels = meter.describe("out")
			}
			cases.describe(&row, 1)
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// tallyChannels returns the errors of the frames after the first, as [channel][frame].
func tallyChannels(truth datasets.Trajectory, predicted []float32, channels int) [][]forecast.Tally {
	tallies := make([][]forecast.Tally, channels)
	for c := range tallies {
		tallies[c] = make([]forecast.Tally, len(truth.Times)-1)
		for k := range tallies[c] {
			frame := truth.Frame(k + 1)
			tallies[c][k].AddEvery(channels, frame[c:], predicted[(k+1)*len(frame)+c:])
		}
	}
	return tallies
}
