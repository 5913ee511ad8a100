package models

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
)

var gridModels = []string{"resnet", "cresnet", "cresnet-rot", "cresnet-eq", "fno", "cfno"}

// drifting returns long waves, a scalar and a vector, that move along the first axis of a unit torus.
func drifting(count int, grid ...int) *datasets.Set {
	set := &datasets.Set{Layout: datasets.Layout{Grid: grid, Fields: []datasets.Field{{Name: "height"}, {Name: "flow", Vector: true}}}}
	for range grid {
		set.Axes = append(set.Axes, datasets.Axis{Max: 1, Periodic: true})
	}
	points := formats.GridPoints(set.Axes, grid)
	for i := range count {
		t := datasets.Trajectory{Times: []float64{0, 1, 2, 3}, Points: points}
		for _, time := range t.Times {
			for p := range slices.Chunk(points, len(grid)) {
				for c := range set.Channels() {
					phase := 2.4 * float64(i*(c+1))
					along, across := 2*math.Pi*(float64(p[0])-time/10), 2*math.Pi*float64(p[len(p)-1])
					t.Values = append(t.Values, float32(math.Sin(along+phase)+0.5*math.Cos(across-1.7*phase)))
				}
			}
		}
		set.Trajectories = append(set.Trajectories, t)
	}
	return set
}

// smallGrids returns settings under which every grid model is small.
func smallGrids() Settings {
	s := Defaults()
	shared := GridSettings{Width: 6, Steps: 400, Batch: 2, Rate: 1e-2}
	for _, c := range []*ResNetSettings{&s.ResNet, &s.CResNet, &s.CResNetRot, &s.CResNetEq} {
		c.GridSettings, c.Dilations = shared, []int{1}
	}
	for _, c := range []*FNOSettings{&s.FNO, &s.CFNO} {
		c.GridSettings, c.Blocks, c.Modes = shared, 1, 2
	}
	return s
}

func newGrid(t testing.TB, name string, s Settings, set *datasets.Set) Model {
	t.Helper()
	task := NewTask(set, 4, 2)
	kind, _ := Find(name)
	model, err := kind.New(s, task)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func trainGrid(t testing.TB, model Model, set *datasets.Set, first, last int) {
	t.Helper()
	for step := first; step < last; step++ {
		if _, err := model.Train(set, step); err != nil {
			t.Fatal(err)
		}
	}
}

// nextFrames asks for the two frames that follow a trajectory's first two.
func nextFrames(t datasets.Trajectory) Request {
	return Request{Seen: t.Window(0, 2), Points: t.Points, Times: t.Times[2:]}
}

func askGrid(t *testing.T, model Model, r Request) []float64 {
	t.Helper()
	forecasts, err := model.Forecast([]Request{r})
	if err != nil {
		t.Fatal(err)
	}
	return graphtest.Widen(forecasts[0].Values)
}

func TestGridModelsLearn(t *testing.T) {
	train, test := drifting(12, 9, 7), drifting(13, 9, 7).Trajectories[12]
	train.Trajectories[0].Values[5], train.Trajectories[0].Values[400] = float32(math.NaN()), float32(math.NaN())
	for _, name := range gridModels {
		if name == "cresnet-eq" {
			continue // a drift along one axis is what it cannot represent
		}
		model := newGrid(t, name, smallGrids(), train)
		askGrid(t, model, nextFrames(test)) // whatever this works out from the weights must not outlive them
		trainGrid(t, model, train, 0, model.Steps())
		graphtest.Close(t, name, askGrid(t, model, nextFrames(test)), graphtest.Widen(test.Window(2, 4).Values), 0.1)
	}
}

func TestGridModelsResume(t *testing.T) {
	set := drifting(4, 5, 4)
	whole, resumed := newGrid(t, "cresnet-eq", smallGrids(), set), newGrid(t, "cresnet-eq", smallGrids(), set)
	trainGrid(t, whole, set, 0, 3)
	for i, tensor := range whole.State() {
		copy(resumed.State()[i].Data, tensor.Data)
	}
	trainGrid(t, whole, set, 3, 6)
	trainGrid(t, resumed, set, 3, 6)
	r := nextFrames(set.Trajectories[0])
	graphtest.Close(t, "the resumed forecast", askGrid(t, resumed, r), askGrid(t, whole, r), 0)
}

func TestGridModelsCommuteWithShifts(t *testing.T) {
	for _, grid := range [][]int{{11}, {7, 10}, {5, 4, 6}} {
		set := drifting(2, grid...)
		for _, name := range gridModels {
			if name == "cresnet-rot" && len(grid) != 2 {
				continue
			}
			model := newGrid(t, name, smallGrids(), set)
			r := nextFrames(set.Trajectories[1])
			graphs.Normal(1)(graphs.Random(0, name, 0), r.Seen.Values)
			want := askGrid(t, model, r)
			r.Points = slices.Clone(r.Points)
			for i := range r.Points {
				r.Points[i] += float32(1+i%len(grid)) / float32(grid[i%len(grid)])
			}
			r.Seen.Points = r.Points
			graphtest.Close(t, name, askGrid(t, model, r), want, 1e-5)
		}
	}
}

func TestOnlyTheEquivariantModelCommutesWithTurns(t *testing.T) {
	set, settings := drifting(2, 6, 6), smallGrids()
	settings.CResNetEq.Norm, settings.CResNetEq.Dilations = true, []int{1, 2}
	turn := func(numbers []float32, stride int) []float32 {
		turned := slices.Clone(numbers)
		for v := range slices.Chunk(turned, stride) {
			v[stride-2], v[stride-1] = -v[stride-1], v[stride-2]
		}
		return turned
	}
	for _, name := range gridModels {
		model, r := newGrid(t, name, settings, set), nextFrames(set.Trajectories[1])
		still, err := model.Forecast([]Request{r})
		if err != nil {
			t.Fatal(err)
		}
		r.Points = turn(r.Points, 2)
		r.Seen.Points, r.Seen.Values = r.Points, turn(r.Seen.Values, 3)
		miss := graphtest.Error(askGrid(t, model, r), graphtest.Widen(turn(still[0].Values, 3)))
		if (miss < 1e-5) != (name == "cresnet-eq") {
			t.Errorf("%s is %.2g from commuting with a quarter turn", name, miss)
		}
	}
}

func TestFourierModelsChangeResolution(t *testing.T) {
	coarse, fine := drifting(12, 8, 8), drifting(13, 19, 24).Trajectories[12]
	for _, name := range []string{"fno", "cfno"} {
		model := newGrid(t, name, smallGrids(), coarse)
		trainGrid(t, model, coarse, 0, model.Steps())
		graphtest.Close(t, name, askGrid(t, model, nextFrames(fine)), graphtest.Widen(fine.Window(2, 4).Values), 0.1)
	}
}

func TestGridForecastsBlendFrames(t *testing.T) {
	set := drifting(1, 5, 4)
	r := nextFrames(set.Trajectories[0])
	r.Times = []float64{1, 1.25, 2}
	frames := slices.Collect(slices.Chunk(askGrid(t, newGrid(t, "resnet", smallGrids(), set), r), 60))
	graphtest.Close(t, "the frame seen", frames[0], graphtest.Widen(r.Seen.Frame(1)), 1e-6)
	for i, last := range frames[2] {
		frames[0][i] = 0.75*frames[0][i] + 0.25*last
	}
	graphtest.Close(t, "a quarter of the way", frames[1], frames[0], 1e-6)
}

func TestFillRecoversASmoothField(t *testing.T) {
	set := drifting(1, 40, 32)
	l, err := newLattice(set.Axes, set.Trajectories[0].Points)
	if err != nil {
		t.Fatal(err)
	}
	var want []float64
	field, random := make([]float32, len(l.cells)), graphs.Random(0, "seen", 0)
	for i := range field {
		field[i] = set.Trajectories[0].Values[3*i]
		if want = append(want, float64(field[i])); random.Float64() > 0.1 {
			field[i] = float32(math.NaN())
		}
	}
	l.fill(field)
	graphtest.Close(t, "the field from a tenth of its points", graphtest.Widen(field), want, 0.06)
}

// A checkpoint stores only the twin's width, so these must never change.
func TestWidthsMatchTheCliffordTwin(t *testing.T) {
	want := map[string][2]int{
		"resnet": {32, 32}, "cresnet": {16, 16}, "cresnet-rot": {13, 16}, "cresnet-eq": {30, 30}, "fno": {16, 16}, "cfno": {8, 8},
	}
	set, counts := drifting(1, 16, 16), map[bool][]int{}
	for _, name := range gridModels {
		m, _ := newGrid(t, name, Defaults(), set).(*GridModel)
		if got := [2]int{m.network.width, m.network.hidden}; got != want[name] {
			t.Errorf("%s has the widths %v, want %v", name, got, want[name])
		}
		counts[m.network.modes > 0] = append(counts[m.network.modes > 0], m.weights.Count())
	}
	for _, family := range counts {
		if 100*slices.Max(family) > 105*slices.Min(family) {
			t.Errorf("the parameter counts %v differ by more than 5%%", family)
		}
	}
}

func TestGridModelsRefuse(t *testing.T) {
	flat, cube, tiny := drifting(1, 8, 8), drifting(1, 4, 4, 4), smallGrids()
	tiny.CResNetRot.Width = 1
	check := func(name string, s Settings, task Task) error {
		kind, _ := Find(name)
		_, err := kind.Check(s, task)
		return err
	}
	forecast := func(name string, points []float32) error {
		r := nextFrames(flat.Trajectories[0])
		r.Points = points
		_, err := newGrid(t, name, smallGrids(), flat).Forecast([]Request{r})
		return err
	}
	points := flat.Trajectories[0].Points
	for want, err := range map[string]error{
		"fno.modes: a grid of [8 8] cannot hold 8": check("fno", Defaults(), NewTask(flat, 4, 2)),
		"for two dimensions":                       check("cresnet-rot", Defaults(), NewTask(cube, 4, 2)),
		"lower data.history":                       check("resnet", Defaults(), NewTask(flat, 4, 4)),
		"no widths match":                          check("cresnet-rot", tiny, NewTask(flat, 4, 2)),
		"these points are not one":                 forecast("fno", points[2:]),
		"does not span the domain":                 forecast("fno", points[:64]),
		"its own grid":                             forecast("resnet", drifting(1, 9, 9).Trajectories[0].Points),
		"cannot hold 2 modes":                      forecast("cfno", drifting(1, 3, 3).Trajectories[0].Points),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one that says %q", err, want)
		}
	}
}

func BenchmarkGridStep(b *testing.B) {
	for label, grid := range map[string][]int{"32x32": {32, 32}, "16x16x16": {16, 16, 16}} {
		set, settings := drifting(4, grid...), Defaults()
		if len(grid) == 3 {
			settings.FNO.Modes, settings.CFNO.Modes = 3, 3
		}
		for _, name := range gridModels {
			if name == "cresnet-rot" && len(grid) == 3 {
				continue
			}
			b.Run(label+"/"+name, func(b *testing.B) {
				model := newGrid(b, name, settings, set)
				trainGrid(b, model, set, 0, 1)
				for b.Loop() {
					trainGrid(b, model, set, 1, 2)
				}
			})
		}
	}
}
