package models

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldcast/fieldcast/datasets"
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

func smallSettings(group string, latents int) Settings {
	s := Defaults()
	e, p, d := &s.ENF, &s.Plus, &s.DINo
	e.Group, e.Latents, e.Width, e.Hidden, e.ODEHidden, e.ODELayers, e.Moving, e.PosePace = group, latents, 5, 19, 13, 1, true, 0.1
	e.FitSteps, e.FitPoints, e.FieldPoints, e.Points, e.Batch, e.Steps, e.FieldShare, e.JointShare, e.Rate = 40, 32, 32, 16, 5, 600, 0.5, 0.1, 0.01
	p.Group, p.Latents, p.Width, p.Hidden, p.ODEHidden, p.ODELayers, p.PriorLayers, p.Frequency = group, latents, 5, 19, 13, 1, 1, 2
	p.Points, p.Many, p.Few, p.Batch, p.Steps, p.Rate, p.Noise = 17, 48, 9, 5, 300, 0.01, 0.01
	d.Code, d.Width, d.Depth, d.Frequency, d.ODEHidden, d.ODELayers, d.Points, d.Batch, d.Steps, d.Rate = 7, 18, 1, 4, 31, 1, 33, 5, 600, 0.01
	return s
}

var continuous = []string{"enf", "enf-plus", "dino"}

func buildModel(t *testing.T, name string, s Settings, set *datasets.Set, history, workers int) Model {
	t.Helper()
	task := NewTask(set, 4, history)
	task.Workers = workers
	kind, err := Find(name)
	if err != nil {
		t.Fatal(err)
	}
	m, err := kind.New(s, task)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func trainModel(t *testing.T, m Model, set *datasets.Set, first, last int) {
	t.Helper()
	for step := first; step < last; step++ {
		if loss, err := m.Train(set, step); err != nil || math.IsNaN(loss) {
			t.Fatalf("step %d gave the loss %v and the error %v", step, loss, err)
		}
	}
}

func forecastOne(t *testing.T, m Model, r Request) []float64 {
	t.Helper()
	forecasts, err := m.Forecast([]Request{r})
	if err != nil {
		t.Fatal(err)
	}
	return graphtest.Widen(forecasts[0].Values)
}

func TestContinuousModelsLearnRaggedData(t *testing.T) {
	layout := datasets.Layout{
		Axes:   []datasets.Axis{{Min: 10, Max: 13, Periodic: true}, {Min: 0, Max: 500}},
		Fields: []datasets.Field{scalar, vector}, Parameters: []string{"unused"},
	}
	all := fading(layout, 41, 61, true)
	train, unseen := &datasets.Set{Layout: layout, Trajectories: all.Trajectories[:40]}, all.Trajectories[40]
	for _, name := range continuous {
		m := buildModel(t, name, smallSettings("translation", 3), train, 2, 2)
		trainModel(t, m, train, 0, m.Steps())
		var miss, persistence float64
		for i, v := range forecastOne(t, m, Request{Seen: unseen.Window(0, 2), Points: unseen.Points, Times: unseen.Times[2:]}) {
			if truth, last := float64(unseen.Frame(2)[i]), float64(unseen.Frame(1)[i]); !math.IsNaN(truth + last) {
				miss, persistence = miss+(v-truth)*(v-truth), persistence+(last-truth)*(last-truth)
			}
		}
		if !(miss < persistence/3) {
			t.Errorf("%s misses by %.3g, and persistence by %.3g", name, miss, persistence)
		}
	}
}

func TestContinuousModelsResumeExactly(t *testing.T) {
	set, s := fading(box(2, false, scalar), 11, 50, false), smallSettings("se2", 4)
	s.ENF.Steps, s.ENF.FitSteps, s.Plus.Steps, s.DINo.Steps = 10, 3, 10, 10
	for _, name := range continuous {
		whole := buildModel(t, name, s, set, 1, 2)
		trainModel(t, whole, set, 0, whole.Steps())
		before := buildModel(t, name, s, set, 1, 2)
		for step := range whole.Steps() {
			after := buildModel(t, name, s, set, 1, 2)
			for i, tensor := range after.State() {
				copy(tensor.Data, before.State()[i].Data)
			}
			trainModel(t, after, set, step, step+1)
			before = after
		}
		for i, tensor := range whole.State() {
			if !slices.Equal(tensor.Data, before.State()[i].Data) {
				t.Errorf("%s: %s differs after resuming at every step", name, tensor.Name)
			}
		}
	}
}

func TestTrainingStepsAgreeWithTapeMachine(t *testing.T) {
	set, s := fading(box(2, false, scalar), 5, 50, false), smallSettings("se2", 4)
	s.ENF.FieldShare, s.ENF.JointShare = 0, 1
	for _, name := range continuous {
		m := buildModel(t, name, s, set, 1, 1)
		trainModel(t, m, set, 0, 20)
		var plan *graphs.Plan
		switch m := m.(type) {
		case *ENF:
			plan = m.training.joint.trainer.Plans()[0]
		case *Plus:
			plan = m.trainers[s.Plus.Many].Plans()[0]
		case *DINo:
			plan = m.trainer.Plans()[0]
		}
		results := func() (all [][]float64) {
			for _, w := range m.Weights() {
				all = append(all, graphtest.Widen(plan.Grad(w)))
				clear(plan.Grad(w))
			}
			return append(all, []float64{plan.Loss()})
		}
		plan.Run()
		planned := results()
		if err := plan.RunTape(); err != nil {
			t.Fatal(err)
		}
		for i, taped := range results() {
			graphtest.Close(t, name, planned[i], taped, 2e-4)
			if floats.Norm(taped, 2) == 0 {
				t.Errorf("%s: result %d is zero", name, i)
			}
		}
	}
}

func TestForecastDoesNotDependOnTheRestOfTheRequest(t *testing.T) {
	set := fading(box(2, true, scalar), 3, 700, false)
	for _, name := range continuous {
		m := buildModel(t, name, smallSettings("torus", 4), set, 1, 2)
		trainModel(t, m, set, 0, 5)
		var requests []Request
		for _, path := range set.Trajectories {
			r := Request{Seen: path.Window(0, 1), Points: path.Points}
			for k := range 23 {
				r.Times = append(r.Times, path.Times[0]+0.3*float64(k))
			}
			requests = append(requests, r)
		}
		together, err := m.Forecast(requests)
		if err != nil {
			t.Fatal(err)
		}
		r := requests[2]
		r.Points, r.Times = r.Points[2*600:2*603], r.Times[21:22]
		graphtest.Close(t, name, forecastOne(t, m, r), graphtest.Widen(together[2].Values[21*700+600:][:3]), 1e-4)
	}
}

func TestPlusIsEquivariantFromPointsToForecast(t *testing.T) {
	turn := func(v []float32) { v[0], v[1] = -v[1], v[0] }
	flip := func(v []float32) { v[1], v[2] = -v[1], -v[2] }
	for _, c := range []struct {
		group         string
		layout        datasets.Layout
		latents       int
		point, vector func([]float32)
	}{
		{"se2", box(2, false, vector, scalar), 16, turn, turn},
		{"se3", box(3, false, vector), 8, turn, turn},
		{"se3", box(3, false, vector), 8, flip, flip},
		{"torus", box(2, true, vector), 16, func(x []float32) { x[1] += 2 }, func([]float32) {}},
		{"none", box(2, false, vector), 4, turn, turn},
	} {
		set, s := fading(c.layout, 5, 37, false), smallSettings(c.group, c.latents)
		s.Plus.Repeats, s.Plus.Ridge = 2, 0.1
		m := buildModel(t, "enf-plus", s, set, 2, 1)
		trainModel(t, m, set, 0, 20)
		move := func(data []float32, size int, f func([]float32)) []float32 {
			data = slices.Clone(data)
			for item := range slices.Chunk(data, size) {
				f(item)
			}
			return data
		}
		seen := set.Trajectories[0].Window(0, 2)
		r := Request{Seen: seen, Points: seen.Points, Times: []float64{seen.Times[1] + 2.7}}
		forecasts, err := m.Forecast([]Request{r})
		if err != nil {
			t.Fatal(err)
		}
		r.Points = move(seen.Points, c.layout.Dims(), c.point)
		r.Seen.Points, r.Seen.Values = r.Points, move(seen.Values, c.layout.Channels(), c.vector)
		e := graphtest.Error(forecastOne(t, m, r), graphtest.Widen(move(forecasts[0].Values, c.layout.Channels(), c.vector)))
		if (e > 1e-4) != (c.group == "none") {
			t.Errorf("%s: the equivariance error is %.2g", c.group, e)
		}
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	set := fading(box(2, false, scalar), 2, 9, false)
	m, seen := buildModel(t, "enf-plus", smallSettings("se2", 4), set, 1, 1), set.Trajectories[0].Window(0, 1)
	empty := seen
	empty.Values = slices.Repeat([]float32{float32(math.NaN())}, 9)
	for want, r := range map[string]Request{
		"starts from 1 frames": {},
		"2 coordinates":        {Seen: seen, Points: []float32{1}},
		"no value is observed": {Seen: empty},
		"times must increase":  {Seen: seen, Times: []float64{0}},
		"at most":              {Seen: seen, Times: []float64{1e12}},
	} {
		if _, err := m.Forecast([]Request{r}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}
