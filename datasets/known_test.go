package datasets

import (
	"slices"
	"strings"
	"testing"
)

func TestKnownIsLinearBetweenItsTimes(t *testing.T) {
	k := Known{Times: []float64{1.6e9, 1.6e9 + 1, 1.6e9 + 5}, Points: []float32{0, 1}, Values: [][]float32{{0, 10, 1, 20, 5, 0}, {7, 8}}}
	for after, want := range map[float64][]float32{-1: {0, 10}, 0: {0, 10}, 0.5: {0.5, 15}, 1: {1, 20}, 2: {2, 15}, 5: {5, 0}, 9: {5, 0}} {
		varying, static := make([]float32, 2), make([]float32, 2)
		k.At(varying, 0, 1.6e9+after)
		k.At(static, 1, 1.6e9+after)
		if !slices.Equal(varying, want) || !slices.Equal(static, k.Values[1]) {
			t.Errorf("after %g: got %v and %v, want %v and %v", after, varying, static, want, k.Values[1])
		}
	}
}

func TestKnownMustHaveTheShapesOfItsInputs(t *testing.T) {
	layout := Layout{Axes: make([]Axis, 1), Inputs: []Input{{Name: "terrain", Static: true}, {Name: "sun", Uniform: true}}}
	for want, values := range map[string][][]float32{
		"":                     {{1, 2}, {1, 2, 3}},
		"sun is not given":     {{1, 2}},
		"terrain has 3 values": {{1, 2, 3}, {1, 2, 3}},
	} {
		err := Known{Times: []float64{0, 1, 2}, Points: []float32{0, 1}, Values: values}.Check(layout)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCyclesFollowTheCalendar(t *testing.T) {
	for calendar, days := range map[string]float64{"standard": 365.2425, "julian": 365.25, "noleap": 365, "all_leap": 366, "360_day": 360} {
		if got := (Clock{Calendar: calendar}).Cycles(); !slices.Equal(got, []float64{86400, 86400 * days}) {
			t.Errorf("%s has the cycles %v, want a day and %g days", calendar, got, days)
		}
	}
	if got := (Clock{Unit: "hours", Seconds: 3600}).Cycles(); got != nil {
		t.Errorf("times without dates have the cycles %v", got)
	}
}
