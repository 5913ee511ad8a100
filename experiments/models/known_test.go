package models

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
)

const hour, day, year = 3600, 24 * 3600, 365 * 24 * 3600

// record returns dated frames of one point, from a midnight on.
func record(start, step float64, frames int) *datasets.Set {
	t := datasets.Trajectory{Points: []float32{0}, Values: make([]float32, frames)}
	for k := range frames {
		t.Times = append(t.Times, start+step*float64(k))
	}
	layout := datasets.Layout{Axes: []datasets.Axis{{Max: 1}}, Fields: []datasets.Field{{Name: "u"}}, Clock: datasets.Clock{Calendar: "noleap"}}
	return &datasets.Set{Layout: layout, Trajectories: []datasets.Trajectory{t}}
}

func TestATaskHasOnlyTheCyclesThatTrainingCanTeach(t *testing.T) {
	for _, c := range []struct {
		name       string
		step       float64
		supervised int
		want       []float64
	}{
		{"one day of hours", hour, 24, nil},
		{"a month of hours", hour, 31 * 24, []float64{day}},
		{"one year of six-hourly frames", 6 * hour, 4 * 365, []float64{day}},
		{"two years of them", 6 * hour, 8 * 365, []float64{day, year}},
		{"three years of days", day, 3 * 365, []float64{year}},
		{"ten years of months", year / 12, 120, []float64{year}},
		{"a century of years", year, 100, nil},
	} {
		for _, start := range []float64{49 * year, -110 * year} {
			if got := NewTask(record(start, c.step, 4000), c.supervised, 1).Cycles; !slices.Equal(got, c.want) {
				t.Errorf("%s from %g: got the cycles %v, want %v", c.name, start, got, c.want)
			}
		}
	}
}

func TestKnownValuesHaveUnitSizeOverTheSupervisedFrames(t *testing.T) {
	set := record(49*year, 6*hour, 10)
	set.Inputs = []datasets.Input{{Name: "terrain", Static: true}, {Name: "sun", Uniform: true}}
	path := &set.Trajectories[0]
	path.Known = datasets.Known{
		Times: path.Times, Points: []float32{0, 0.5, 1},
		Values: [][]float32{{100, float32(math.NaN()), 300}, {1, 5, 1, 5, 1, 5, 1, 5, 1e6, 1e6}},
	}
	task := NewTask(set, 8, 1)
	scalarCount, fieldCount := task.KnownCounts()
	scalars, fields := make([]float32, scalarCount), make([]float32, 3*fieldCount)
	task.KnownScalars(scalars, *path, path.Times[0]+9*hour)
	task.KnownFields(fields, *path, path.Times[0]+9*hour)
	graphtest.Close(t, "the sun and the time of day", graphtest.Widen(scalars), []float64{0, 1, -1}, 1e-6)
	graphtest.Close(t, "the terrain", graphtest.Widen(fields), []float64{-1, 0, 1}, 1e-6)

	kind := registerStub(t, "stub")
	if _, err := kind.New(kind.Defaults(), task); err == nil || !strings.Contains(err.Error(), "cannot read the known input terrain") {
		t.Errorf("a kind that declares no inputs gave %v", err)
	}
}
