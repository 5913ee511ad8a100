package models

import (
	"math"
	"reflect"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
)

func TestScaleRespectsVectorsAndIgnoresLaterFrames(t *testing.T) {
	nan := float32(math.NaN())
	set := &datasets.Set{
		Layout: datasets.Layout{Axes: make([]datasets.Axis, 2), Fields: []datasets.Field{{}, {Vector: true}}, Parameters: []string{"nu"}},
		Trajectories: []datasets.Trajectory{
			{Times: []float64{0, 2, 9}, Values: []float32{1e6 - 2, 1, 7, nan, 1, 7, 0, 0, 0}, Parameters: []float32{3}},
			{Times: []float64{0, 2, 9}, Values: []float32{1e6 + 2, 1, -7, nan, 1, 7, 0, 0, 0}, Parameters: []float32{3}},
		},
	}
	task := NewTask(set, 2, 1)
	want := Scale{Mean: []float32{1e6, 0, 0}, Spread: []float32{2, 5, 5}, ParameterMean: []float32{3}, ParameterSpread: []float32{1}}
	if !reflect.DeepEqual(task.Scale, want) || task.FrameTime != 2 {
		t.Errorf("got %+v and the frame time %g", task.Scale, task.FrameTime)
	}
}
