package score

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/internal/forecast"
)

// bandStarts holds the first wavenumber of the low, the middle and the high band.
var bandStarts = [...]int{0, 4, 12}

// correlated is the least correlation at which a forecast still follows the truth.
const correlated = 0.9

// A Channel is the error of one channel over a window. Sums run over all of its trajectories,
// frames and measured points.
type Channel struct {
	Name  string `json:"name"`
	RMSE  Number `json:"rmse"`  // in the data's units
	NRMSE Number `json:"nrmse"` // RMSE over the truth's root mean square
	VRMSE Number `json:"vrmse"` // RMSE over the truth's standard deviation about the mean of each frame

	// Bands splits RMSE among the wavenumbers 0 to 3, 4 to 11 and above. Their squares add up to
	// its square. Scattered points have none.
	Bands []Number `json:"bands,omitempty"`

	// CorrelationTime is the median time, in the file's unit, until the spatial correlation of forecast and
	// truth falls below 0.9. If most stay above it to the window's end, Correlated is set and it is that time.
	CorrelationTime Number `json:"correlation_time"`
	Correlated      bool   `json:"correlated"`
}

// A channelTally adds up one channel over one window.
type channelTally struct {
	forecast.Tally
	variance    float64 // squared distances of the truth from its frame's mean
	bands       [len(bandStarts)]float64
	lost, spans []float64 // for each trajectory: when correlation fell, or +Inf; when the window ends
}

// A channelMeter scores each channel in the windows "in" and "out".
type channelMeter struct {
	layout  datasets.Layout
	in      int // frames in the first window
	windows map[string][]channelTally
}

func newChannelMeter(layout datasets.Layout, in int) *channelMeter {
	n := layout.Channels()
	return &channelMeter{layout, in, map[string][]channelTally{"in": make([]channelTally, n), "out": make([]channelTally, n)}}
}

// add takes in a forecast that starts late by the given number of frames.
func (m *channelMeter) add(truth datasets.Trajectory, predicted []float32, late int) {
	channels, frames := m.layout.Channels(), truth
	frames.Values = predicted
	for c := range channels {
		lost := math.Inf(1)
		for k, time := range truth.Times {
			t, elapsed := &m.windows["in"][c], (time-truth.Times[0])/cmp.Or(m.layout.Clock.Seconds, 1)
			if late+k >= m.in {
				t = &m.windows["out"][c]
			}
			if !t.addFrame(m.layout.Grid, truth.Frame(k)[c:], frames.Frame(k)[c:], channels) {
				lost = min(lost, elapsed)
			}
			if late+k == m.in-1 || k == len(truth.Times)-1 {
				t.lost, t.spans = append(t.lost, lost), append(t.spans, elapsed)
			}
		}
	}
}

// addFrame takes in every stride-th value, and reports whether the forecast still follows the truth.
func (t *channelTally) addFrame(grid []int, truth, predicted []float32, stride int) (follows bool) {
	var want, got []float64
	misses := make([]float32, (len(truth)+stride-1)/stride)
	for p := range misses {
		if v := float64(truth[p*stride]); !math.IsNaN(v) {
			want, got = append(want, v), append(got, float64(predicted[p*stride]))
			miss := got[len(got)-1] - v
			misses[p] = float32(miss)
			t.Merge(forecast.Tally{Errors: miss * miss, Squares: v * v, Count: 1})
		}
	}
	if len(want) == 0 {
		return true
	}
	variance := stat.PopVariance(want, nil)
	if len(want) > 1 {
		t.variance += variance * float64(len(want))
	}
	if grid != nil {
		for k, power := range forecast.Power(grid, misses, 0) {
			above, _ := slices.BinarySearch(bandStarts[:], k+1)
			t.bands[above-1] += power * float64(len(misses))
		}
	}
	return !(variance > 0) || stat.Correlation(want, got, nil) >= correlated // a flat frame has no pattern to follow
}

// describe returns the errors of each channel in a window.
func (m *channelMeter) describe(window string) (channels []Channel) {
	root := func(v float64) Number { return Number(math.Sqrt(v)) }
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[(len(values)-1)/2] }
	for c, name := range m.layout.ChannelNames() {
		t := m.windows[window][c]
		lost := median(t.lost)
		channel := Channel{
			Name: name, RMSE: root(t.Errors / t.Count), NRMSE: root(t.Errors / t.Squares), VRMSE: root(t.Errors / t.variance),
			CorrelationTime: Number(lost), Correlated: math.IsInf(lost, 1),
		}
		if channel.Correlated {
			channel.CorrelationTime = Number(median(t.spans))
		}
		if m.layout.Grid != nil {
			for _, band := range t.bands {
				channel.Bands = append(channel.Bands, root(band/t.Count))
			}
		}
		channels = append(channels, channel)
	}
	return channels
}
