package score

import (
	"math"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
)

// The truth is 2 + sin x in both channels. The first is forecast with an error of wavenumber 5,
// and the second drifts out of phase by 0.2 a frame, so that its correlation is cos(0.2 k).
func TestChannelErrors(t *testing.T) {
	const points = 32
	layout := datasets.Layout{Axes: make([]datasets.Axis, 1), Grid: []int{points}, Fields: []datasets.Field{{Name: "a"}, {Name: "b"}}}
	truth := datasets.Trajectory{Times: []float64{10, 11, 13, 17, 18}}
	var predicted []float32
	for k := range truth.Times {
		for p := range points {
			x := 2 * math.Pi * float64(p) / points
			truth.Values = append(truth.Values, float32(2+math.Sin(x)), float32(2+math.Sin(x)))
			predicted = append(predicted, float32(2+math.Sin(x)+0.1*math.Sin(5*x)), float32(2+math.Sin(x+0.2*float64(k))))
		}
	}
	meter := newChannelMeter(layout, 3)
	meter.add(truth, predicted, 0)

	a, rmse := meter.describe("out")[0], 0.1/math.Sqrt2
	for name, pair := range map[string][2]Number{
		"RMSE": {a.RMSE, Number(rmse)}, "nRMSE": {a.NRMSE, Number(rmse / math.Sqrt(4.5))}, "VRMSE": {a.VRMSE, 0.1},
		"low band": {a.Bands[0], 0}, "middle band": {a.Bands[1], Number(rmse)}, "high band": {a.Bands[2], 0},
	} {
		if !(math.Abs(float64(pair[0]-pair[1])) < 1e-6) {
			t.Errorf("the %s is %v, want %v", name, pair[0], pair[1])
		}
	}
	if b := meter.describe("in")[1]; !b.Correlated || b.CorrelationTime != 3 {
		t.Errorf("in t_in: %+v, want correlation to its end at 3", b)
	}
	if b := meter.describe("out")[1]; b.Correlated || b.CorrelationTime != 7 {
		t.Errorf("in t_out: %+v, want correlation lost at 7", b)
	}
}

func TestChannelErrorsSkipMissingValues(t *testing.T) {
	layout := datasets.Layout{Axes: make([]datasets.Axis, 1), Fields: make([]datasets.Field, 1)}
	meter := newChannelMeter(layout, 1)
	meter.add(datasets.Trajectory{Times: []float64{0}, Values: []float32{1, float32(math.NaN()), 5}}, []float32{2, 100, 6}, 0)
	if got := meter.describe("in")[0]; got.RMSE != 1 || got.VRMSE != 0.5 || got.Bands != nil {
		t.Errorf("got %+v, want an RMSE of 1, a VRMSE of 0.5 and no bands", got)
	}
}
