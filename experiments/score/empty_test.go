package score_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/score"
)

func erase(values []float32) {
	for i := range values {
		values[i] = float32(math.NaN())
	}
}

func TestEmptyFramesDelayTheStart(t *testing.T) {
	for protocol, lastSeen := range map[string]int{"horizon": 1, "steps": 1, "apebench": 1, "relative-l2": 9} {
		set := noise(14)
		erase(set.Trajectories[0].Frame(lastSeen))
		erase(set.Trajectories[1].Values)
		rows, err := score.Split(t.Context(), drifting(set, 2, 1), "test", set, score.Settings{Protocol: protocol, Observed: []float64{1}})
		if err != nil || len(rows) == 0 {
			t.Fatal(protocol, rows, err)
		}
		for _, row := range rows {
			if row.Late != 1 || row.LeftOut != 1 || !(row.Value() < math.Inf(1)) {
				t.Errorf("%s: got %+v, want a finite error, one late start and one trajectory left out", protocol, row)
			}
		}
		if protocol == "relative-l2" {
			late, whole, want := set.Trajectories[0], set.Trajectories[2], 0.0
			for channel := range 2 {
				want += (plainError(late, channel, 9, 10, 11, 13) + plainError(whole, channel, 8, 9, 10, 13)) / 4
			}
			if got := rows[0].Value(); !(math.Abs(got/want-1) < 1e-6) {
				t.Errorf("got %g, want %g", got, want)
			}
		}
	}
}

func TestALateStartKeepsItsWindows(t *testing.T) {
	set := &datasets.Set{
		Layout:       datasets.Layout{Axes: []datasets.Axis{{Max: 1}}, Fields: []datasets.Field{{}}},
		Trajectories: []datasets.Trajectory{{Times: []float64{0, 1, 2, 3, 4, 5}, Points: []float32{0}, Values: []float32{0, 0, 2, 3, 4, 5}}},
	}
	erase(set.Trajectories[0].Values[:2])
	rows, err := score.Split(t.Context(), drifting(set, 1, 0), "test", set, score.Settings{Protocol: "horizon", Observed: []float64{1}, Channels: true})
	if err != nil || len(rows) != 2 {
		t.Fatal(rows, err)
	}
	if in, out := rows[0], rows[1]; in.MSE != 0.5 || !reflect.DeepEqual(out.ByFrame, []score.Number{4, 9}) || out.Channels[0].RMSE != score.Number(math.Sqrt(6.5)) {
		t.Errorf("got %+v, want frames 2 and 3 in t_in, and 4 and 5 in t_out", rows)
	}
}

func TestASparseViewHoldsAValue(t *testing.T) {
	set := noise(3)
	for _, trajectory := range set.Trajectories {
		erase(trajectory.Frame(0)[:8]) // all but the last point
	}
	subject := drifting(set, 1, 0)
	for seed := range uint64(8) {
		if seen := subject.Request(set.Trajectories[0], 0.4, seed, 0).Seen; len(seen.Points) != 2 || !slices.Contains(seen.Points, 4) {
			t.Errorf("seed %d shows the points %v, want two that include 4", seed, seen.Points)
		}
	}
}

func TestNothingToScoreIsAnError(t *testing.T) {
	set := noise(3)
	for _, trajectory := range set.Trajectories {
		erase(trajectory.Values)
	}
	settings := score.Settings{Protocol: "horizon", Splits: []string{"test"}, Observed: []float64{1}}
	if _, err := score.Split(t.Context(), drifting(set, 1, 0), "test", set, settings); err == nil || !strings.Contains(err.Error(), "no test trajectory") {
		t.Errorf("got the error %v", err)
	}
}
