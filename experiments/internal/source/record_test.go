package source

import (
	"fmt"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
	"github.com/fieldcast/fieldcast/experiments/internal/toytest"
)

// spans returns the first and last hour of each split of a record, and the config that was filled in.
func spans(t *testing.T, c config.Config) (string, config.Config, error) {
	t.Helper()
	data, err := openFiles(progress.Log{}, &c, reading{})
	if err != nil {
		return "", c, err
	}
	defer data.Close()
	var hours [][2]float64
	for _, split := range []solvers.Split{solvers.Train, solvers.Validation, solvers.Test} {
		times := data.splits[split][0].Times
		hours = append(hours, [2]float64{times[0] / 3600, times[len(times)-1] / 3600})
	}
	return fmt.Sprint(hours), c, nil
}

func TestARecordIsSplitInTimeWithGaps(t *testing.T) {
	path, other := toytest.WriteRecord(t, 0, 120), toytest.WriteRecord(t, 500, 31)
	for want, overrides := range map[string][]string{
		"[[0 75] [78 97] [100 119]]":   nil,
		"[[0 39] [42 61] [110 119]]":   {"data.train=40", "data.test=10"},
		"[[0 69] [75 94] [100 119]]":   {"score.horizon=10"},
		"[[0 97] [100 119] [500 530]]": {"data.test_path=" + other},
		"[[0 97] [500 530] [100 119]]": {"data.validation_path=" + other},
	} {
		got, filled, err := spans(t, toytest.Custom(t, path, append(overrides, "data.parameters=none")...))
		if err != nil || got != want || filled.Score.Protocol != "starts" {
			t.Errorf("%v: got %s under %s, %v, want %s", overrides, got, filled.Score.Protocol, err, want)
		}
		if again, _, err := spans(t, filled); again != want {
			t.Errorf("%v: the run's own config splits it into %s, %v", overrides, again, err)
		}
	}
	for want, override := range map[string]string{
		"cannot give 100 to training":     "data.train=100",
		"holds the data of another split": "data.test_path=" + path,
	} {
		_, _, err := spans(t, toytest.Custom(t, path, "data.parameters=none", override))
		toytest.WantError(t, err, want)
	}
}

func TestWindowsStartAtEveryFrame(t *testing.T) {
	record := datasets.Trajectory{Times: []float64{0, 1, 2, 3, 4}, Values: make([]float32, 5)}
	var got [][]float64
	for _, window := range windows(record, 3, 1) {
		got = append(got, window.Times)
	}
	if want := "[[0 1 2] [1 2 3] [2 3 4]]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
