package source

import (
	"fmt"
	"slices"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
	"github.com/fieldcast/fieldcast/experiments/internal/toytest"
)

func TestSplitsAreByTrajectory(t *testing.T) {
	path := toytest.WriteReadings(t, 11)
	starts := func(overrides ...string) (splits [3][]float32, err error) {
		c := toytest.Custom(t, path, overrides...)
		data, err := openFiles(progress.Log{}, &c, reading{})
		for i, split := range []solvers.Split{solvers.Train, solvers.Validation, solvers.Test} {
			for n := 0; err == nil && n < data.Count(split); n++ {
				splits[i] = append(splits[i], data.splits[split][n].Values[0])
			}
		}
		return splits, err
	}
	for want, overrides := range map[string][]string{
		"[[0 100 200 300 400 500 600 700 800] [900] [1000]]":  nil,
		"[[0 100] [200] [800 900 1000]]":                      {"data.train=2", "data.test=3"},
		"[[0 100 200 300 400 500 600 700 800] [] [900 1000]]": {"data.train=9", "data.test=2"},
		"[[0 2] [] [4]]": {"data.select.n=0", "data.cut=2"},
	} {
		if got, err := starts(overrides...); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%v: got %v, %v, want %s", overrides, got, err, want)
		}
	}
	shuffled, err := starts("data.seed=3")
	all := slices.Concat(shuffled[:]...)
	if err != nil || slices.IsSorted(all) || len(slices.Compact(slices.Sorted(slices.Values(all)))) != 11 {
		t.Errorf("shuffled into %v, %v, want each trajectory once", shuffled, err)
	}
	for want, override := range map[string]string{"more than the 11": "data.train=11", "too few frames": "data.frames=1"} {
		_, err := starts(override)
		toytest.WantError(t, err, want)
	}
}

func TestShufflingKeepsThePiecesOfARecordTogether(t *testing.T) {
	path := toytest.WriteReadings(t, 4)
	shared := func(version1 bool, overrides ...string) (bool, error) {
		c := toytest.Custom(t, path, append(overrides, "data.cut=2")...)
		var layout *datasets.Layout
		if version1 {
			layout = &datasets.Layout{Fields: []datasets.Field{{Name: "u"}}}
		}
		data, err := openFiles(progress.Log{}, &c, reading{version1: layout})
		if err != nil {
			return false, err
		}
		return slices.ContainsFunc(data.splits[solvers.Train], func(a datasets.Trajectory) bool {
			return slices.ContainsFunc(data.splits[solvers.Test], func(b datasets.Trajectory) bool { return a.Parameters[0] == b.Parameters[0] })
		}), nil
	}
	for seed := range 10 {
		if leaks, err := shared(false, fmt.Sprint("data.seed=", seed+1)); leaks || err != nil {
			t.Errorf("seed %d: a record is in both splits, or %v", seed+1, err)
		}
	}
	_, err := shared(false, "data.seed=1", "data.train=10", "data.test=1")
	toytest.WantError(t, err, "would share a record")
	if leaks, err := shared(true, "data.seed=1", "data.train=10", "data.test=1"); !leaks || err != nil {
		t.Errorf("a run of version 1 lost its split: %v", err)
	}
}
