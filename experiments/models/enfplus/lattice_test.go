package enfplus

import (
	"math"
	"math/cmplx"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
)

const testFrames = 8

// A solution gives a field at any point and time.
type solution func(point []float32, t float64) float64

// burgers solves u_t + u·u_x = ν∇²u on a domain of period 2π, for a field that varies along x - y.
// By the Cole-Hopf transform, u = -4ν·φ_x/φ for a φ that diffuses.
func burgers(seed int) solution {
	const viscosity = 0.05
	r := graphs.Random(1, "burgers", seed)
	first, second := cmplx.Rect(0.3+0.2*r.Float64(), 7*r.Float64()), cmplx.Rect(0.1*r.Float64(), 7*r.Float64())
	return func(point []float32, t float64) float64 {
		wave := cmplx.Exp(complex(-2*viscosity*t, float64(point[0]-point[1])))
		a, b := first*wave, second*wave*wave*complex(math.Exp(-4*viscosity*t), 0)
		return 4 * viscosity * imag(a+2*b) / (1 + real(a+b))
	}
}

// heated diffuses between walls at 0 and 2π, with a steady source.
func heated(seed int) solution {
	r := graphs.Random(1, "heated", seed)
	a, b := 0.2*r.NormFloat64(), 0.2*r.NormFloat64()
	return func(point []float32, t float64) float64 {
		x, y := float64(point[0]), float64(point[1])
		return 300 + math.Cos(x)*(1-math.Exp(-0.2*t)) + a*math.Cos(x/2)*math.Exp(-0.05*t) + b*math.Cos(x/2)*math.Cos(y)*math.Exp(-0.25*t)
	}
}

func (u solution) at(points []float32, times ...float64) datasets.Trajectory {
	t := datasets.Trajectory{Points: points, Times: times}
	for _, time := range times {
		for point := range slices.Chunk(points, 2) {
			t.Values = append(t.Values, float32(u(point, time)))
		}
	}
	return t
}

func plane(periodic bool, grid ...int) datasets.Layout {
	axis := datasets.Axis{Max: 2 * math.Pi, Periodic: periodic}
	return datasets.Layout{Axes: []datasets.Axis{axis, axis}, Grid: grid, Fields: []datasets.Field{{Name: "u"}}}
}

func trainingSet(layout datasets.Layout, problem func(int) solution) *datasets.Set {
	set := &datasets.Set{Layout: layout}
	for seed := range 40 {
		set.Trajectories = append(set.Trajectories, problem(seed).at(layout.GridPoints(), 0, 1, 2, 3, 4, 5, 6, 7))
	}
	return set
}

// sized returns the settings that enf-plus chooses for a set.
func sized(set *datasets.Set, history int, given ...string) (*Settings, models.Task) {
	kind, _ := models.Find("enf-plus")
	c, task := kind.Defaults().(*Settings), models.NewTask(set, testFrames, history)
	kind.AutoSize(c, task, set, func(key string) bool { return slices.Contains(given, key) })
	c.Steps, c.Batch, c.Rollout, c.Profiles, task.Workers = 400, 2, 2, 2, 1
	return c, task
}

func build(t *testing.T, c *Settings, task models.Task) models.Model {
	t.Helper()
	kind, _ := models.Find("enf-plus")
	m, err := kind.New(c, task)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func train(t *testing.T, m models.Model, set *datasets.Set, first, last int) models.Model {
	t.Helper()
	for step := first; step < last; step++ {
		if loss, err := m.Train(set, step); err != nil || math.IsNaN(loss) {
			t.Fatalf("step %d gave the loss %v and the error %v", step, loss, err)
		}
	}
	return m
}

func forecast(t *testing.T, m models.Model, seen datasets.Trajectory, points []float32, times ...float64) []float64 {
	t.Helper()
	forecasts, err := m.Forecast([]models.Request{{Seen: seen, Points: points, Times: times}})
	if err != nil {
		t.Fatal(err)
	}
	return graphtest.Widen(forecasts[0].Values)
}

func scattered(count int) []float32 {
	points, r := make([]float32, 2*count), graphs.Random(1, "points", count)
	for i := range points {
		points[i] = 2 * math.Pi * r.Float32()
	}
	return points
}

func TestLatticeLearnsBurgers(t *testing.T) {
	layout, u := plane(true, 24, 27), burgers(100)
	set, grid, sites := trainingSet(layout, burgers), layout.GridPoints(), scattered(150)
	c, task := sized(set, 1)
	m := train(t, build(t, c, task), set, 0, c.Steps)
	check := func(what string, seen datasets.Trajectory, points []float32, tolerance float64, times ...float64) {
		t.Helper()
		graphtest.Close(t, what, forecast(t, m, seen, points, times...), graphtest.Widen(u.at(points, times...).Values), tolerance)
	}
	check("lead 0", u.at(grid, 0), grid, 1e-5, 0)
	check("past the trained frames", u.at(grid, 0), grid, 0.01, 1, 5, 12)
	check("between points and frames", u.at(grid, 0), sites, 0.01, 0.3, 2.75)
	check("from a finer grid", u.at(plane(true, 50, 41).GridPoints(), 0), grid, 0.01, 0, 4)
	check("from scattered points", u.at(scattered(60), 0), grid, 0.03, 0, 4)
	gappy := u.at(grid, 0)
	copy(gappy.Values[100:], slices.Repeat([]float32{float32(math.NaN())}, 200))
	check("across a gap", gappy, grid, 0.01, 0, 4)

	// Five noisy readings are far too few for a frame, and six frames of them are enough.
	reading := func(k int) datasets.Trajectory {
		seen := u.at(scattered(30)[10*k:][:10], float64(k))
		for p := range seen.Values {
			seen.Values[p] += 0.001 * float32(graphs.Random(1, "noise", 5*k+p).NormFloat64())
		}
		return seen
	}
	truth := graphtest.Widen(u.at(grid, 7).Values)
	alone := graphtest.Error(forecast(t, m, reading(5), grid, 7), truth)
	for _, noise := range [][]float32{{0.001}, nil} {
		window := &models.Window{Earlier: []datasets.Trajectory{reading(3), reading(0), reading(1), reading(2), reading(4)}, Noise: noise}
		forecasts, err := m.Forecast([]models.Request{{Seen: reading(5), Points: grid, Times: []float64{7}, Window: window}})
		if err != nil {
			t.Fatal(err)
		}
		if miss := graphtest.Error(graphtest.Widen(forecasts[0].Values), truth); miss > alone/3 {
			t.Errorf("with the noise %v, a window misses by %.2g and its last frame alone by %.2g", noise, miss, alone)
		}
	}

	if all, last := forecast(t, m, u.at(grid, 0), sites, 0.3, 2.75, 4), forecast(t, m, u.at(grid, 0), sites, 4); !slices.Equal(all[2*len(last):], last) {
		t.Error("the forecast at one time depends on the others asked for")
	}

	// The data has no mean, so the model knows no place. A shift by whole anchors is then exact, whatever its weights.
	want := forecast(t, m, u.at(grid, 0), sites, 6)
	for _, shift := range []struct{ anchors, tolerance float64 }{{1, 2e-5}, {0.37, 2e-3}} {
		motion := datasets.Symmetry{Shift: []float64{shift.anchors / float64(c.Anchors[0]), 3 * shift.anchors / float64(c.Anchors[1])}}
		seen, moved := u.at(slices.Clone(grid), 0), slices.Clone(sites)
		motion.MovePoints(layout, seen.Points)
		motion.MovePoints(layout, moved)
		graphtest.Close(t, "shifted", forecast(t, m, seen, moved, 6), want, shift.tolerance)
	}

	for _, w := range m.Weights() {
		if !strings.HasPrefix(w.Name, "statistics") {
			graphs.Normal(1)(graphs.Random(1, w.Name, 0), w.Data)
		}
	}
	if wild := forecast(t, m, u.at(grid, 0), grid, 100*testFrames); !(max(slices.Max(wild), -slices.Min(wild)) < 10) {
		t.Errorf("with random weights, a long forecast spans %g to %g", slices.Min(wild), slices.Max(wild))
	}
}

func TestLatticeLearnsWallsAndASource(t *testing.T) {
	for _, history := range []int{1, 2} {
		layout, u := plane(false, 9, 14), heated(100)
		layout.Lines = [][]float64{nil, nil}
		for i := range 9 { // a falling axis
			layout.Lines[0] = append(layout.Lines[0], 2*math.Pi*(8.5-float64(i))/9)
		}
		set, sites := trainingSet(layout, heated), scattered(50)
		c, task := sized(set, history)
		got := forecast(t, train(t, build(t, c, task), set, 0, c.Steps), u.at(layout.GridPoints(), 0, 1), sites, 3, 9)
		graphtest.Close(t, "forecast", got, graphtest.Widen(u.at(sites, 3, 9).Values), 0.03/300)
	}
}

// A grid of 24 holds this solution to 1e-4, so a finer lattice must find the same.
func TestFineLatticeUsesTheSameWeights(t *testing.T) {
	layout, u := plane(true, 24, 24), burgers(100)
	set, grid := trainingSet(layout, burgers), layout.GridPoints()
	c, task := sized(set, 1)
	c.Profiles, c.Fine = 1, Fine{Modes: []int{19, 19}, Anchors: []int{48, 48}, Substeps: 8, Roughness: 1e-4}
	got := forecast(t, train(t, build(t, c, task), set, 0, c.Steps), u.at(grid, 0), grid, 0, 3)
	graphtest.Close(t, "forecast", got, graphtest.Widen(u.at(grid, 0, 3).Values), 0.03)
}

func TestLatticeResumesExactly(t *testing.T) {
	set := trainingSet(plane(true, 12, 10), burgers)
	c, task := sized(set, 1)
	c.Steps = 40
	whole, stopped, resumed := train(t, build(t, c, task), set, 0, 40), train(t, build(t, c, task), set, 0, 25), build(t, c, task)
	for i, tensor := range resumed.State() {
		copy(tensor.Data, stopped.State()[i].Data)
	}
	restored := build(t, c, task)
	for i, tensor := range train(t, resumed, set, 25, 40).Weights() {
		copy(restored.Weights()[i].Data, tensor.Data)
	}
	seen := set.Trajectories[0].Window(0, 1)
	if !slices.Equal(forecast(t, whole, seen, seen.Points, 2), forecast(t, restored, seen, seen.Points, 2)) {
		t.Error("a resumed model forecasts other bits")
	}
}

func TestAutoSizeChoosesTheForm(t *testing.T) {
	stretched := plane(false, 9, 9)
	stretched.Lines = [][]float64{{0, 0.1, 0.3, 0.6, 1, 2, 3, 4.5, 6}, nil}
	for name, c := range map[string]struct {
		layout  datasets.Layout
		change  func(t *datasets.Trajectory)
		given   []string
		lattice bool
	}{
		"an even grid":     {layout: plane(true, 16, 12), lattice: true},
		"one lost frame":   {layout: plane(true, 16, 12), change: func(t *datasets.Trajectory) { t.Frame(3)[5] = float32(math.NaN()) }, lattice: true},
		"latents given":    {layout: plane(true, 16, 12), given: []string{"latents"}},
		"no modes given":   {layout: plane(true, 16, 12), given: []string{"modes"}},
		"a stretched grid": {layout: stretched},
		"uneven times":     {layout: plane(true, 16, 12), change: func(t *datasets.Trajectory) { t.Times = []float64{0, 1, 3, 6, 10, 15, 21, 28} }},
		"land": {layout: plane(true, 16, 12), change: func(t *datasets.Trajectory) {
			for k := range t.Times {
				t.Frame(k)[5] = float32(math.NaN())
			}
		}},
	} {
		set := trainingSet(c.layout, burgers)
		for i := 0; i < len(set.Trajectories) && c.change != nil; i++ {
			c.change(&set.Trajectories[i])
		}
		if settings, _ := sized(set, 1, c.given...); c.lattice != (len(settings.Modes) > 0) {
			t.Errorf("%s: got the modes %v", name, settings.Modes)
		}
	}
}

func TestLatticeRefusesBadSizes(t *testing.T) {
	for want, change := range map[string]func(c *Settings){
		"an entry for each":   func(c *Settings) { c.Modes = []int{3} },
		"the grid resolves 7": func(c *Settings) { c.Modes = []int{8, 3} },
		"the anchors 2":       func(c *Settings) { c.Anchors = []int{3, 3} },
		"fine.modes":          func(c *Settings) { c.Fine.Modes, c.Fine.Anchors = []int{4, 4}, []int{32, 32} },
		"group":               func(c *Settings) { c.Group = "none" },
	} {
		c, task := sized(trainingSet(plane(true, 12, 10), burgers), 1)
		change(c)
		kind, _ := models.Find("enf-plus")
		if _, err := kind.New(c, task); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one about %q", err, want)
		}
	}
}

// A wave drifts at a speed that each trajectory carries as a parameter, and rises with a known input.
func TestLatticeReadsKnownScalars(t *testing.T) {
	layout := plane(true, 8, 9)
	layout.Parameters, layout.Inputs = []string{"speed"}, []datasets.Input{{Name: "heat", Uniform: true}}
	drift := func(seed int) datasets.Trajectory {
		r := graphs.Random(1, "drift", seed)
		speed, phase, beat := 0.4*r.Float64()-0.2, 7*r.Float64(), 7*r.Float64()
		trajectory := solution(func(point []float32, t float64) float64 {
			return math.Sin(float64(point[0])-speed*t+phase) + math.Sin(0.3*t+beat)
		}).at(layout.GridPoints(), 0, 1, 2, 3, 4, 5, 6, 7)
		trajectory.Parameters = []float32{float32(speed)}
		trajectory.Known = datasets.Known{Times: trajectory.Times, Points: trajectory.Points, Values: make([][]float32, 1)}
		for _, t := range trajectory.Times {
			trajectory.Known.Values[0] = append(trajectory.Known.Values[0], float32(math.Cos(0.3*t+beat)))
		}
		return trajectory
	}
	set, truth := &datasets.Set{Layout: layout}, drift(100)
	for seed := range 40 {
		set.Trajectories = append(set.Trajectories, drift(seed))
	}
	c, task := sized(set, 1)
	got := forecast(t, train(t, build(t, c, task), set, 0, c.Steps), truth.Window(0, 1), truth.Points, truth.Times...)
	graphtest.Close(t, "forecast", got, graphtest.Widen(truth.Values), 0.02)
}

func TestAutoSizeHeedsTheBudget(t *testing.T) {
	set := trainingSet(plane(true, 32, 32), func(seed int) solution {
		return func(point []float32, t float64) float64 {
			return burgers(seed)([]float32{point[0] - float32(float64(seed%5)*t), point[1]}, 0)
		}
	})
	ample, task := sized(set, 1)
	kind, _ := models.Find("enf-plus")
	short := kind.Defaults().(*Settings)
	task.Budget = 10 * time.Second
	kind.AutoSize(short, task, set, func(string) bool { return false })
	before, _ := ample.frameCost(task)
	if after, _ := short.frameCost(task); before <= frameWork(task) || after > frameWork(task) || short.Integrator != "rk4" {
		t.Errorf("a frame takes %.2g without a budget and %.2g with one, which affords %.2g", before, after, frameWork(task))
	}
}

func TestFineTuningFreesAMeanThatWasConstant(t *testing.T) {
	layout := plane(true, 10, 12)
	rising := func(seed int) solution {
		u := burgers(seed)
		return func(point []float32, t float64) float64 { return u(point, t) + 0.01*t }
	}
	first, second := trainingSet(layout, burgers), trainingSet(layout, rising)
	c, task := sized(first, 1)
	c.Steps = 200
	origin, tuned := train(t, build(t, c, task), first, 0, c.Steps), build(t, c, task)
	for i, tensor := range origin.Weights() {
		copy(tuned.Weights()[i].Data, tensor.Data)
	}
	u, grid := rising(100), layout.GridPoints()
	got := forecast(t, train(t, tuned, second, 0, c.Steps), u.at(grid, 0), grid, 7)
	graphtest.Close(t, "forecast", got, graphtest.Widen(u.at(grid, 7).Values), 0.1)
}

// Two channels that turn into each other stay well correlated from frame to frame, and yet need a method of high order.
func TestAutoSizeTakesMoreStepsForALargeChange(t *testing.T) {
	for turn, want := range map[float64]string{0.1: "midpoint", 0.4: "rk4"} {
		set := trainingSet(plane(true, 8, 8), burgers)
		set.Fields = append(set.Fields, datasets.Field{Name: "v"})
		for i, trajectory := range set.Trajectories {
			set.Trajectories[i].Values = nil
			for _, time := range trajectory.Times {
				for point := range slices.Chunk(trajectory.Points, 2) {
					sin, cos := math.Sincos(float64(point[0]) + float64(i) + turn*time)
					set.Trajectories[i].Values = append(set.Trajectories[i].Values, float32(sin), float32(cos))
				}
			}
		}
		if c, _ := sized(set, 1); c.Integrator != want {
			t.Errorf("a turn of %g a frame got %s, want %s", turn, c.Integrator, want)
		}
	}
}
