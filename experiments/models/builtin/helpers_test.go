package builtin

import (
	"math"
	"slices"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/dino"
	"github.com/fieldcast/fieldcast/experiments/models/enf"
	"github.com/fieldcast/fieldcast/experiments/models/enfplus"
	"github.com/fieldcast/fieldcast/experiments/models/grid"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
)

// fading returns trajectories of random plane waves that fade, at scattered points.
// If ragged, each has its own points, times and length, and some values are missing.
func fading(layout datasets.Layout, count, points int, ragged bool) *datasets.Set {
	set, dims, channels := &datasets.Set{Layout: layout}, layout.Dims(), layout.Channels()
	for n := range count {
		t, r := datasets.Trajectory{}, graphs.Random(1, "fading", n)
		where, frames := graphs.Random(1, "points", 0), 4
		if ragged {
			where, frames = r, 3+n%2
		}
		for i := range points * dims {
			axis := layout.Axes[i%dims]
			t.Points = append(t.Points, float32(axis.Min+where.Float64()*(axis.Max-axis.Min)))
		}
		for range layout.Parameters {
			t.Parameters = append(t.Parameters, r.Float32())
		}
		phase := 2 * math.Pi * r.Float64()
		for k := range frames {
			t.Times = append(t.Times, 1e9+2*float64(k))
			if ragged {
				t.Times[k] += r.Float64()
			}
			for i := range points * channels {
				x := float64(t.Points[i/channels*dims]) / (layout.Axes[0].Max - layout.Axes[0].Min)
				v := 5 * math.Exp(-0.2*(t.Times[k]-t.Times[0])) * math.Sin(2*math.Pi*x+phase+float64(i%channels))
				if ragged && r.IntN(20) == 0 {
					v = math.NaN()
				}
				t.Values = append(t.Values, float32(v))
			}
		}
		set.Trajectories = append(set.Trajectories, t)
	}
	return set
}

func box(dims int, periodic bool, fields ...datasets.Field) datasets.Layout {
	return datasets.Layout{Axes: slices.Repeat([]datasets.Axis{{Min: -2, Max: 2, Periodic: periodic}}, dims), Fields: fields}
}

var scalar, vector = datasets.Field{Name: "u"}, datasets.Field{Name: "v", Vector: true}

// settings holds each kind's settings under its name.
type settings map[string]any

func defaults() settings {
	s := settings{}
	for _, kind := range models.Kinds() {
		s[kind.Name] = kind.Defaults()
	}
	return s
}

func (s settings) enf() *enf.Settings              { return s["enf"].(*enf.Settings) }
func (s settings) plus() *enfplus.Settings         { return s["enf-plus"].(*enfplus.Settings) }
func (s settings) dino() *dino.Settings            { return s["dino"].(*dino.Settings) }
func (s settings) resnet(name string) *grid.ResNet { return s[name].(*grid.ResNet) }

// smallSettings returns settings under which every model is small.
func smallSettings(group string, latents int) settings {
	s := defaults()
	for _, c := range s {
		switch c := c.(type) {
		case *grid.ResNet:
			c.Width, c.Steps, c.Rate, c.Decay, c.Dilations = 6, 400, 1e-2, 0, []int{1}
		case *grid.FNO:
			c.Width, c.Steps, c.Rate, c.Decay, c.Blocks, c.Modes = 6, 400, 1e-2, 0, 1, 2
		}
	}
	e, p, d := s.enf(), s.plus(), s.dino()
	e.Group, e.Latents, e.Width, e.Hidden, e.ODEHidden, e.ODELayers, e.Moving, e.PosePace = group, latents, 5, 19, 13, 1, true, 0.1
	e.FitSteps, e.FitPoints, e.FieldPoints, e.Points, e.Batch, e.Steps, e.FieldShare, e.JointShare, e.Rate = 40, 32, 32, 16, 5, 600, 0.5, 0.1, 0.01
	p.Group, p.Latents, p.Width, p.Hidden, p.ODEHidden, p.ODELayers, p.PriorLayers, p.Frequency = group, latents, 5, 19, 13, 1, 1, 2
	p.Points, p.Many, p.Few, p.Batch, p.Steps, p.Rate, p.Noise = 17, 48, 9, 5, 300, 0.01, 0.01
	d.Code, d.Width, d.Depth, d.Frequency, d.ODEHidden, d.ODELayers, d.Points, d.Batch, d.Steps, d.Rate = 7, 18, 1, 4, 31, 1, 33, 5, 600, 0.01
	return s
}

var continuous = []string{"enf", "enf-plus", "dino"}

func buildModel(t testing.TB, name string, s settings, set *datasets.Set, history, workers int) models.Model {
	t.Helper()
	task := models.NewTask(set, 4, history)
	task.Workers = workers
	kind, err := models.Find(name)
	if err != nil {
		t.Fatal(err)
	}
	m, err := kind.New(s[name], task)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func trainModel(t testing.TB, m models.Model, set *datasets.Set, first, last int) {
	t.Helper()
	for step := first; step < last; step++ {
		if loss, err := m.Train(set, step); err != nil || math.IsNaN(loss) {
			t.Fatalf("step %d gave the loss %v and the error %v", step, loss, err)
		}
	}
}

func forecastOne(t testing.TB, m models.Model, r models.Request) []float64 {
	t.Helper()
	forecasts, err := m.Forecast([]models.Request{r})
	if err != nil {
		t.Fatal(err)
	}
	return graphtest.Widen(forecasts[0].Values)
}
