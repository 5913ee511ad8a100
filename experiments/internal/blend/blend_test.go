package blend

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/internal/forecast"
	"github.com/fieldcast/fieldcast/experiments/models"
)

func TestLeastError(t *testing.T) {
	for name, c := range map[string]struct{ products, want []float64 }{
		"independent errors count by their inverse": {[]float64{1, 0, 0, 0, 2, 0, 0, 0, 2}, []float64{0.5, 0.25, 0.25}},
		"no weight is negative":                     {[]float64{1, 2, 2, 4}, []float64{1, 0}},
		"an exact member stands alone":              {[]float64{3, 0, 0, 0}, []float64{0, 1}},
	} {
		if got := leastError(mat.NewSymDense(len(c.want), c.products)); !floats.EqualApprox(got, c.want, 1e-9) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

// wide is a scale within whose reach the tests' forecasts stay.
var wide = models.Scale{Mean: []float32{0}, Spread: []float32{20}}

// biased forecasts the time plus a bias, and blows up beyond a lead.
type biased struct {
	models.Model
	bias, lasts float64
}

func (b biased) Forecast(requests []models.Request) ([]models.Forecast, error) {
	forecasts := make([]models.Forecast, len(requests))
	for i, r := range requests {
		for _, time := range r.Times {
			value := time + b.bias
			if time-r.Seen.Times[0] > b.lasts {
				value = math.NaN()
			}
			forecasts[i].Values = append(forecasts[i].Values, float32(value))
		}
	}
	return forecasts, nil
}

func TestBiasesCancelUntilAMemberBlowsUp(t *testing.T) {
	layout := datasets.Layout{Axes: make([]datasets.Axis, 1), Fields: make([]datasets.Field, 1)}
	record := datasets.Trajectory{Points: []float32{0}}
	for k := range 40 {
		record.Times, record.Values = append(record.Times, float64(k)), append(record.Values, float32(k))
	}
	names, task := []string{"warm", "cold", "warmer"}, models.Task{Layout: layout, History: 1, FrameTime: 1, Scale: wide}
	var subjects []forecast.Subject
	for i, model := range []biased{{bias: 1, lasts: 100}, {bias: -3, lasts: 10}, {bias: 2, lasts: 2}} {
		subjects = append(subjects, forecast.Subject{Kind: models.Kind{Name: names[i]}, Model: model, Task: task})
	}
	members, err := Fit(t.Context(), subjects, &datasets.Set{Layout: layout, Trajectories: []datasets.Trajectory{record}}, 4, 8)
	if err != nil {
		t.Fatal(err)
	}
	blended, err := New(members, func(name string) (forecast.Subject, error) { return subjects[slices.Index(names, name)], nil })
	if err != nil {
		t.Fatal(err)
	}
	got, err := blended.Model.Forecast([]models.Request{{Seen: record.Window(0, 1), Points: record.Points, Times: []float64{1, 3.5, 30}}})
	if err != nil {
		t.Fatal(err)
	}
	for k, want := range []float64{1, 3.5, 31} {
		if value := float64(got[0].Values[k]); !(math.Abs(value-want) < 1e-5) {
			t.Errorf("time %d: got %g, want %g", k, value, want)
		}
	}
}

// last repeats the last frame seen.
type last struct{ models.Model }

func (last) Forecast(requests []models.Request) ([]models.Forecast, error) {
	forecasts := make([]models.Forecast, len(requests))
	for i, r := range requests {
		forecasts[i].Values = slices.Repeat(r.Seen.Frame(len(r.Seen.Times)-1), len(r.Times))
	}
	return forecasts, nil
}

func TestTheRecentMeanEvensOutNoiseAndSkipsGaps(t *testing.T) {
	layout := datasets.Layout{Axes: make([]datasets.Axis, 1), Fields: make([]datasets.Field, 1)}
	record := datasets.Trajectory{Points: []float32{0}}
	for k := range 40 { // any three frames in a row have the mean 7
		record.Times, record.Values = append(record.Times, float64(k)), append(record.Values, float32(6+k%3))
	}
	subject := forecast.Subject{Kind: models.Kind{Name: persistence}, Model: last{}, Task: models.Task{Layout: layout, History: 3, FrameTime: 1, Scale: wide}}
	members, err := Fit(t.Context(), []forecast.Subject{subject}, &datasets.Set{Layout: layout, Trajectories: []datasets.Trajectory{record}}, 2, 0)
	if err != nil {
		t.Fatal(err)
	}
	blended, err := New(members, func(string) (forecast.Subject, error) { return subject, nil })
	if err != nil {
		t.Fatal(err)
	}
	seen := datasets.Trajectory{Points: record.Points, Times: []float64{0, 1, 2}, Values: []float32{20, float32(math.NaN()), 30}}
	got, err := blended.Model.Forecast([]models.Request{{Seen: seen, Points: record.Points, Times: []float64{3}}})
	if err != nil || got[0].Values[0] != 25 || seen.Values[2] != 30 {
		t.Errorf("the blend %v forecasts %v (%v) and leaves the input %v, want 25", members, got, err, seen.Values)
	}
}

func TestAMemberThatStraysIsLeftOutUnlessMostDo(t *testing.T) {
	task := models.Task{Layout: datasets.Layout{Axes: make([]datasets.Axis, 1), Fields: make([]datasets.Field, 1)}, History: 1, FrameTime: 1, Scale: wide}
	seen := datasets.Trajectory{Points: []float32{0}, Times: []float64{0}, Values: []float32{0}}
	for _, c := range []struct{ major, minor, want float64 }{{0, 40, 11}, {0, 400, 1}, {0, math.NaN(), 1}, {400, 0, 301}} {
		biases := map[string]float64{"major": c.major, "minor": c.minor}
		members := []Member{{Model: "major", Weights: [][]float64{{0.75}}}, {Model: "minor", Weights: [][]float64{{0.25}}}}
		blended, err := New(members, func(name string) (forecast.Subject, error) {
			return forecast.Subject{Model: biased{bias: biases[name], lasts: 1}, Task: task}, nil
		})
		if err != nil {
			t.Fatal(err)
		}
		got, err := blended.Model.Forecast([]models.Request{{Seen: seen, Points: seen.Points, Times: []float64{1}}})
		if err != nil || float64(got[0].Values[0]) != c.want {
			t.Errorf("%+v: got %v (%v)", c, got, err)
		}
	}
}
