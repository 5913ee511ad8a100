package probe

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/internal/toytest"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/score"
)

func TestEquivarianceTurnsVectors(t *testing.T) {
	axis := datasets.Axis{Min: 1, Max: 3}
	layout := datasets.Layout{Axes: []datasets.Axis{axis, axis, axis}, Fields: []datasets.Field{{Vector: true}}}
	trajectory := datasets.Trajectory{Times: []float64{0, 1}, Points: []float32{1.5, 2.2, 2.9, 2.6, 1.1, 1.7}, Values: slices.Repeat([]float32{1, 2, 3, -4, 5, 0}, 2)}
	set := &datasets.Set{Layout: layout, Trajectories: slices.Repeat([]datasets.Trajectory{trajectory}, 5)}
	for _, test := range []struct {
		name   string
		value  func(r models.Request, i int) float32
		breaks []string
	}{
		{"offset plus value", func(r models.Request, i int) float32 { return r.Points[i] - r.Seen.Points[i%3] + r.Seen.Values[i] }, nil},
		{"offset from the centre", func(r models.Request, i int) float32 { return r.Points[i] - 2 }, []string{"any shift"}},
		{"a fixed vector", func(_ models.Request, i int) float32 { return float32(i + 1) }, []string{"quarter turn", "any rotation"}},
	} {
		model := toytest.Formula{Values: func(r models.Request) (values []float32) {
			for i := range r.Points {
				values = append(values, test.value(r, i))
			}
			return slices.Repeat(values, len(r.Times))
		}}
		found, err := equivariance(t.Context(), score.Subject{Model: model, Task: models.Task{Layout: layout, History: 1}}, set, score.Settings{Observed: []float64{1}})
		if err != nil || len(found) != 3 {
			t.Fatal(found, err)
		}
		for _, a := range found {
			if broken := slices.Contains(test.breaks, a.Family); broken && a.Error < 0.1 || !broken && a.Error > 1e-6 {
				t.Errorf("%s has the error %g under %s", test.name, a.Error, a.Family)
			}
		}
	}
}

func TestExactSymmetriesKeepAPeriodicGrid(t *testing.T) {
	layout := datasets.Layout{Axes: slices.Repeat([]datasets.Axis{{Max: 1, Periodic: true}}, 2)}
	random := rand.New(rand.NewPCG(1, 2))
	for _, m := range []motion{quarterTurn(layout, random), halfShift(layout, random)} {
		points := []float32{0, 0, 0.25, 0.75, 0.5, 0}
		moved := slices.Clone(points)
		m.MovePoints(layout, moved)
		if slices.Equal(moved, points) || slices.ContainsFunc(moved, func(x float32) bool { return !slices.Contains(points, x) }) {
			t.Errorf("%v went to %v", points, moved)
		}
	}
}
