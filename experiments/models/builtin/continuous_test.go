package builtin

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
)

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
		for i, v := range forecastOne(t, m, models.Request{Seen: unseen.Window(0, 2), Points: unseen.Points, Times: unseen.Times[2:]}) {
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
	s.enf().Steps, s.enf().FitSteps, s.plus().Steps, s.dino().Steps = 10, 3, 10, 10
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
	s.enf().FieldShare, s.enf().JointShare, s.plus().SparseShare = 0, 1, 0
	for _, name := range continuous {
		m := buildModel(t, name, s, set, 1, 1)
		trainModel(t, m, set, 0, 20)
		plan, _, err := models.Trace(m)
		if err != nil {
			t.Fatal(err)
		}
		results := func() (all [][]float64) {
			for _, w := range m.Weights() {
				all = append(all, graphtest.Widen(plan.Grad(w)))
				clear(plan.Grad(w))
			}
			return all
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
		var requests []models.Request
		for _, path := range set.Trajectories {
			r := models.Request{Seen: path.Window(0, 1), Points: path.Points}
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

func TestPosedModelsAreEquivariantFromPointsToForecast(t *testing.T) {
	turn := func(v []float32) { v[0], v[1] = -v[1], v[0] }
	flip := func(v []float32) { v[1], v[2] = -v[1], -v[2] }
	shift, keep := func(x []float32) { x[1] += 2 }, func([]float32) {}
	for _, c := range []struct {
		name, group   string
		layout        datasets.Layout
		latents       int
		point, vector func([]float32)
	}{
		{"enf", "se2", box(2, false, scalar), 4, turn, keep},
		{"enf", "se3", box(3, false, scalar), 8, flip, keep},
		{"enf", "torus", box(2, true, vector), 4, shift, keep},
		{"enf", "none", box(2, false, scalar), 4, turn, keep},
		{"enf-plus", "se2", box(2, false, vector, scalar), 16, turn, turn},
		{"enf-plus", "se3", box(3, false, vector), 8, turn, turn},
		{"enf-plus", "se3", box(3, false, vector), 8, flip, flip},
		{"enf-plus", "torus", box(2, true, vector), 16, shift, keep},
		{"enf-plus", "none", box(2, false, vector), 4, turn, turn},
	} {
		set, s := fading(c.layout, 5, 37, false), smallSettings(c.group, c.latents)
		s.plus().Repeats, s.plus().Ridge, s.enf().FitSteps = 2, 0.1, 5
		m := buildModel(t, c.name, s, set, 2, 1)
		trainModel(t, m, set, 0, 20)
		move := func(data []float32, size int, f func([]float32)) []float32 {
			data = slices.Clone(data)
			for item := range slices.Chunk(data, size) {
				f(item)
			}
			return data
		}
		seen := set.Trajectories[0].Window(0, 2)
		r := models.Request{Seen: seen, Points: seen.Points, Times: []float64{seen.Times[1] + 2.7}}
		forecasts, err := m.Forecast([]models.Request{r})
		if err != nil {
			t.Fatal(err)
		}
		r.Points = move(seen.Points, c.layout.Dims(), c.point)
		r.Seen.Points, r.Seen.Values = r.Points, move(seen.Values, c.layout.Channels(), c.vector)
		e := graphtest.Error(forecastOne(t, m, r), graphtest.Widen(move(forecasts[0].Values, c.layout.Channels(), c.vector)))
		if (e > 1e-4) != (c.group == "none") {
			t.Errorf("%s, %s: the equivariance error is %.2g", c.name, c.group, e)
		}
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	set := fading(box(2, false, scalar), 2, 9, false)
	m, seen := buildModel(t, "enf-plus", smallSettings("se2", 4), set, 1, 1), set.Trajectories[0].Window(0, 1)
	empty := seen
	empty.Values = slices.Repeat([]float32{float32(math.NaN())}, 9)
	for want, r := range map[string]models.Request{
		"starts from 1 frames": {},
		"2 coordinates":        {Seen: seen, Points: []float32{1}},
		"no value is observed": {Seen: empty},
		"times must increase":  {Seen: seen, Times: []float64{0}},
		"at most":              {Seen: seen, Times: []float64{1e12}},
	} {
		if _, err := m.Forecast([]models.Request{r}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}
