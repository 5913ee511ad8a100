package match

import (
	"fmt"
	"math"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/internal/toytest"
	"github.com/fieldcast/fieldcast/experiments/models"
)

var nan = float32(math.NaN())

// sea returns temperatures at four falling longitudes, the second of which is land.
func sea(times ...float64) *datasets.Set {
	set := &datasets.Set{Layout: datasets.Layout{
		Axes: []datasets.Axis{{Name: "x", Min: 340, Max: 348, Unit: "degrees_east"}}, Grid: []int{4},
		Fields: []datasets.Field{{Name: "sst"}}, Units: []string{"K"},
	}}
	t := datasets.Trajectory{Times: times, Points: []float32{347, 345, 343, 341}}
	for k := range times {
		t.Values = append(t.Values, 280+float32(k), nan, 285, 290)
	}
	set.Trajectories = []datasets.Trajectory{t}
	return set
}

func trainedOnSea() Training {
	set := sea(0, 0.05, 0.1)
	return Training{models.NewTask(set, 3, 2), Describe(set, set.Trajectories)}
}

func add(values []float32, shift float32) {
	for i := range values {
		values[i] += shift
	}
}

func TestInputsAreConvertedOrRefused(t *testing.T) {
	const right = "[347 345 343 341] [280.0 NaN 285.0 290.0 281.0 NaN 285.0 290.0]"
	for name, test := range map[string]struct {
		change func(*datasets.Set, *datasets.Trajectory)
		want   string
		farOff bool
	}{
		"as trained":   {func(*datasets.Set, *datasets.Trajectory) {}, right, false},
		"Celsius":      {func(s *datasets.Set, t *datasets.Trajectory) { s.Units[0] = "degC"; add(t.Values, -273.15) }, right, false},
		"land as zero": {func(_ *datasets.Set, t *datasets.Trajectory) { t.Values[1], t.Values[5] = 0, 0 }, right, false},
		"west longitudes": {func(s *datasets.Set, t *datasets.Trajectory) {
			s.Axes[0].Min, s.Axes[0].Max = -20, -12
			add(t.Points, -360)
		}, right, false},
		"finer frames": {func(s *datasets.Set, _ *datasets.Trajectory) { *s = *sea(0, 0.025, 0.05) },
			"[347 345 343 341] [280.0 NaN 285.0 290.0 282.0 NaN 285.0 290.0]", false},
		"coarser frames":   {func(_ *datasets.Set, t *datasets.Trajectory) { t.Times[1] = 0.1 }, "0.05 apart, and these are 0.1", true},
		"unstated Celsius": {func(s *datasets.Set, t *datasets.Trajectory) { s.Units = nil; add(t.Values, -273.15) }, "check its unit", true},
		"far points":       {func(_ *datasets.Set, t *datasets.Trajectory) { t.Points[0] = 1000 }, "span 341 to 1000", true},
		"Fahrenheit":       {func(s *datasets.Set, _ *datasets.Trajectory) { s.Units[0] = "degF" }, "sst is in degF", false},
		"kilometres":       {func(s *datasets.Set, _ *datasets.Trajectory) { s.Axes[0].Unit = "km" }, "x is in km", false},
	} {
		t.Run(name, func(t *testing.T) {
			set := sea(0, 0.05)
			test.change(set, &set.Trajectories[0])
			in, err := trainedOnSea().Match(set, false)
			if err == nil {
				if got := fmt.Sprintf("%v %.1f", in.Seen[0].Points, in.Seen[0].Values); got != test.want {
					t.Errorf("got %s, want %s", got, test.want)
				}
				return
			}
			toytest.WantError(t, err, test.want)
			if _, err := trainedOnSea().Match(set, true); (err == nil) != test.farOff {
				t.Errorf("told to extrapolate, got the error %v", err)
			}
		})
	}
}

func TestLandStaysNaNAndDivergenceIsAnError(t *testing.T) {
	in, err := trainedOnSea().Match(sea(0, 0.05), true)
	if err != nil {
		t.Fatal(err)
	}
	forecast := datasets.Trajectory{Times: []float64{1}, Points: []float32{343.9, 344.1, 345.9, 346.1}, Values: []float32{281, 282, 283, 284}}
	if err := in.Restore(0, forecast); err != nil || fmt.Sprint(forecast.Values) != "[281 NaN NaN 284]" {
		t.Errorf("got %v, %v", forecast.Values, err)
	}
	for _, forecast.Values[0] = range []float32{nan, float32(math.Inf(1)), 1000} {
		toytest.WantError(t, in.Restore(0, forecast), "diverges")
	}
}

func TestOnlyWhatIsNeverMeasuredIsMasked(t *testing.T) {
	scattered := sea(0, 1)
	scattered.Grid = nil
	training := Training{models.NewTask(scattered, 2, 1), Describe(scattered, nil)}
	if got := training.masked([]float32{341, 345, 344.9}); fmt.Sprint(got) != "[1]" {
		t.Errorf("of scattered points, %v are masked", got)
	}
	roving := sea(0)
	first := roving.Trajectories[0]
	roving.Trajectories = nil
	for _, first.Values = range [][]float32{{1, nan, nan, nan}, {nan, nan, 1, nan}, {nan, nan, nan, 1}} {
		roving.Trajectories = append(roving.Trajectories, first)
	}
	if mask := findMask(roving); mask != nil {
		t.Errorf("a point that roving sensors missed is masked: %v", mask)
	}
}

func TestSpellingsOfUnits(t *testing.T) {
	for units, want := range map[[2]string]bool{
		{"m/s", "m s-1"}: true, {"m s**-1", "metres/s"}: true, {"kg/m^3", "kg m-3"}: true, {"", "Pa"}: true, {"kelvin", "K"}: true,
		{"m/s", "m s"}: false, {"hPa", "Pa"}: false, {"m2", "m"}: false, {"1e-3", "1"}: false, {"km", "m"}: false,
	} {
		if shift, ok := shiftBetween(units[0], units[1]); ok != want || shift != 0 {
			t.Errorf("%q: got %v, %v", units, shift, ok)
		}
	}
}

func TestAScaleOfVersion1StillMatchesItsData(t *testing.T) {
	layout := datasets.Layout{Axes: make([]datasets.Axis, 2), Fields: []datasets.Field{{}, {Vector: true}}}
	stored := models.Task{Scale: models.Scale{Mean: []float32{7, 0, 0}, Spread: []float32{1, 5, 5}}}
	for mean, want := range map[[3]float32]bool{{7, 3, -3}: true, {8, 3, -3}: false, {7, 3, 1}: false} {
		if SameTask(stored, models.Task{Layout: layout, Scale: models.Scale{Mean: mean[:], Spread: []float32{0, 4, 4}}}) != want {
			t.Errorf("with the means %v, want %v", mean, want)
		}
	}
}
