package score_test

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/internal/toytest"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/score"
)

func TestHorizon(t *testing.T) {
	nan := float32(math.NaN())
	layout := datasets.Layout{Axes: []datasets.Axis{{Max: 4}}, Fields: []datasets.Field{{}}}
	set := &datasets.Set{Layout: layout, Trajectories: []datasets.Trajectory{{
		Times: []float64{0, 1, 2}, Points: []float32{0, 1, 2, 3},
		Values: []float32{1, 1, 1, 1, 2, 2, 2, 2, 4, 4, nan, 4},
	}}}
	ones := toytest.Formula{Values: func(r models.Request) []float32 {
		if !slices.Equal(r.Seen.Values, []float32{1, 1}) || len(r.Seen.Points) != 2 {
			t.Errorf("the model saw %v, not half of the first frame", r.Seen)
		}
		return slices.Repeat([]float32{1}, 12)
	}}
	subject := score.Subject{Kind: models.Kind{Name: "ones"}, Model: ones, Task: models.Task{Layout: layout, Frames: 2, History: 1}}
	got, err := score.Split(t.Context(), subject, "test", set, score.Settings{Protocol: "horizon", Observed: []float64{0.5}})
	if err != nil || len(got) != 2 {
		t.Fatal(got, err)
	}
	for i, want := range []score.Row{
		{Window: "in", MSE: 0.5, NMSE: 0.2, ByFrame: []score.Number{0, 1}},
		{Window: "out", MSE: 9, NMSE: 9.0 / 16, ByFrame: []score.Number{9}},
	} {
		if r := got[i]; r.Window != want.Window || r.MSE != want.MSE || r.NMSE != want.NMSE || !reflect.DeepEqual(r.ByFrame, want.ByFrame) {
			t.Errorf("got %+v, want %+v", r, want)
		}
	}
}

func TestDivergenceIsNullInJSON(t *testing.T) {
	text, err := json.Marshal([]score.Number{0.5, score.Number(math.Inf(1))})
	var back []score.Number
	if err != nil || string(text) != "[0.5,null]" || json.Unmarshal(text, &back) != nil || back[0] != 0.5 || !math.IsNaN(float64(back[1])) {
		t.Errorf("wrote %s (%v) and read %v", text, err, back)
	}
}
