package latent

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs"
)

func TestSampleMovesPointsAndValuesTogether(t *testing.T) {
	layout := datasets.Layout{
		Axes: slices.Repeat([]datasets.Axis{{Max: 4, Periodic: true}}, 2), Fields: []datasets.Field{{Name: "w"}, {Name: "v", Vector: true}},
	}
	task := models.Task{Layout: layout, FrameTime: 1, Scale: models.Scale{Mean: []float32{1, 0, 0}, Spread: []float32{2, 1, 1}}}
	sp, _ := NewSpace(task, false, nil)
	_, x, err := graphs.Compile(graphs.NewWeights(0), func(s graphs.Scope) *Sample {
		x := sp.NewSample(s.Input, 1, 1, 1, 3)
		s.Output(graphs.Scale(x.Values.Node, 2))
		return x
	})
	if err != nil {
		t.Fatal(err)
	}
	path := datasets.Trajectory{Times: []float64{0}, Points: []float32{3, 2.5, 1, 0.5}, Values: []float32{3, 4, 5, float32(math.NaN()), 6, 7}}
	x.SetPoints(0, path, []int{1, 0}, &datasets.Symmetry{From: []int{1, 0}, Shift: []float64{0.5, 0}, Negate: []string{"w"}})
	x.SetFrames(0, path, 0)
	got := [][]float32{x.Points.Data, x.Values.Data, x.Mask.Data}
	want := [][]float32{{0.25, -0.75, 0, -0.5, 0.5, 0}, {0, -2, 0, 7, 5, 0, 6, 4, 0}, {0, 1, 0, 1, 1, 0, 1, 1, 0}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the points, values and mask are %v, want %v", got, want)
	}
}
