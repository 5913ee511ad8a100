package score

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// A formula is a model that is given by its forecast.
type formula struct {
	models.Model
	values func(models.Request) []float32
}

func (f formula) Forecast(requests []models.Request) ([]models.Forecast, error) {
	forecasts := make([]models.Forecast, len(requests))
	for i, r := range requests {
		forecasts[i].Values = f.values(r)
	}
	return forecasts, nil
}

func TestHorizon(t *testing.T) {
	nan := float32(math.NaN())
	layout := datasets.Layout{Axes: []datasets.Axis{{Max: 4}}, Fields: []datasets.Field{{}}}
	set := &datasets.Set{Layout: layout, Trajectories: []datasets.Trajectory{{
		Times: []float64{0, 1, 2}, Points: []float32{0, 1, 2, 3},
		Values: []float32{1, 1, 1, 1, 2, 2, 2, 2, 4, 4, nan, 4},
	}}}
	ones := formula{values: func(r models.Request) []float32 {
		if !slices.Equal(r.Seen.Values, []float32{1, 1}) || len(r.Seen.Points) != 2 {
			t.Errorf("the model saw %v, not half of the first frame", r.Seen)
		}
		return slices.Repeat([]float32{1}, 12)
	}}
	subject := Subject{models.Kind{Name: "ones"}, ones, models.Task{Layout: layout, Frames: 2, History: 1}}
	got, err := Split(t.Context(), subject, "test", set, Settings{Protocol: "horizon", Observed: []float64{0.5}})
	if err != nil || len(got) != 2 {
		t.Fatal(got, err)
	}
	for i, want := range []Row{
		{Window: "in", MSE: 0.5, NMSE: 0.2, ByFrame: []Number{0, 1}},
		{Window: "out", MSE: 9, NMSE: 9.0 / 16, ByFrame: []Number{9}},
	} {
		if r := got[i]; r.Window != want.Window || r.MSE != want.MSE || r.NMSE != want.NMSE || !reflect.DeepEqual(r.ByFrame, want.ByFrame) {
			t.Errorf("got %+v, want %+v", r, want)
		}
	}
}

func TestEquivarianceTurnsVectors(t *testing.T) {
	axis := datasets.Axis{Min: 1, Max: 3}
	layout := datasets.Layout{Axes: []datasets.Axis{axis, axis, axis}, Fields: []datasets.Field{{Vector: true}}}
	trajectory := datasets.Trajectory{Times: []float64{0}, Points: []float32{1.5, 2.2, 2.9, 2.6, 1.1, 1.7}, Values: []float32{1, 2, 3, -4, 5, 0}}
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
		model := formula{values: func(r models.Request) (values []float32) {
			for i := range r.Points {
				values = append(values, test.value(r, i))
			}
			return values
		}}
		found, err := Equivariance(t.Context(), Subject{Model: model, Task: models.Task{Layout: layout, History: 1}}, set, Settings{Observed: []float64{1}})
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
	axes := slices.Repeat([]datasets.Axis{{Max: 1, Periodic: true}}, 2)
	random := rand.New(rand.NewPCG(1, 2))
	for _, m := range []*motion{quarterTurn(axes, random), halfShift(axes, random)} {
		points := []float32{0, 0, 0.25, 0.75, 0.5, 0}
		moved := m.points(points)
		if slices.Equal(moved, points) || slices.ContainsFunc(moved, func(x float32) bool { return !slices.Contains(points, x) }) {
			t.Errorf("%v went to %v", points, moved)
		}
	}
}

func TestPowerFindsAWave(t *testing.T) {
	var frame []float32
	for i := range 9 * 14 {
		frame = append(frame, 99, float32(2+math.Cos(2*math.Pi*(3*float64(i/14)/9-4*float64(i%14)/14))))
	}
	if got, want := Power([]int{9, 14}, frame, 1), []float64{4, 0, 0, 0, 0, 0.5, 0, 0, 0}; !floats.EqualApprox(got, want, 1e-6) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDivergenceIsNullInJSON(t *testing.T) {
	text, err := json.Marshal([]Number{0.5, Number(math.Inf(1))})
	var back []Number
	if err != nil || string(text) != "[0.5,null]" || json.Unmarshal(text, &back) != nil || back[0] != 0.5 || back[1].Finite() {
		t.Errorf("wrote %s (%v) and read %v", text, err, back)
	}
}
