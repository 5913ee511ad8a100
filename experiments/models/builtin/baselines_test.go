package builtin

import (
	"math"
	"slices"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
)

func TestBaselines(t *testing.T) {
	nan := float32(math.NaN())
	for _, grid := range [][]int{{3}, nil} {
		times, points := []float64{0, 1, 2}, []float32{0, 1, 2}
		set := &datasets.Set{
			Layout: datasets.Layout{Axes: []datasets.Axis{{Max: 2}}, Grid: grid, Fields: []datasets.Field{{}}},
			Trajectories: []datasets.Trajectory{
				{Times: times, Points: points, Values: []float32{1, 2, 3, 3, 4, nan, 99, 99, 99}},
				{Times: times, Points: points, Values: []float32{5, 6, 7, 7, 8, 8, 99, 99, 99}},
			},
		}
		request := models.Request{Seen: set.Trajectories[0].Window(0, 2), Points: []float32{0.1, 0.9, 2}, Times: []float64{1, 5}}
		for name, want := range map[string][]float32{"persistence": {3, 4, 4, 3, 4, 4}, "mean": {4, 5, 6, 4, 5, 6}} {
			kind, _ := models.Find(name)
			model, err := kind.New(kind.Defaults(), models.NewTask(set, 2, 2))
			if err != nil {
				t.Fatal(err)
			}
			if _, err := model.Train(set, 0); err != nil {
				t.Fatal(err)
			}
			if got, err := model.Forecast([]models.Request{request}); err != nil || !slices.Equal(got[0].Values, want) {
				t.Errorf("%s on the grid %v: got %v (%v), want %v", name, grid, got, err, want)
			}
		}
	}
}
