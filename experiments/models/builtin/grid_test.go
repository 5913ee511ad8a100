package builtin

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/grid"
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
	points := set.GridPoints()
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

func smallGrids() settings { return smallSettings("translation", 4) }

func newGrid(t testing.TB, name string, s settings, set *datasets.Set) models.Model {
	t.Helper()
	return buildModel(t, name, s, set, 2, 1)
}

// nextFrames asks for the two frames that follow a trajectory's first two.
func nextFrames(t datasets.Trajectory) models.Request {
	return models.Request{Seen: t.Window(0, 2), Points: t.Points, Times: t.Times[2:]}
}

func TestGridModelsLearn(t *testing.T) {
	train, test := drifting(12, 9, 7), drifting(13, 9, 7).Trajectories[12]
	train.Trajectories[0].Values[5], train.Trajectories[0].Values[400] = float32(math.NaN()), float32(math.NaN())
	for _, name := range gridModels {
		if name == "cresnet-eq" {
			continue // a drift along one axis is what it cannot represent
		}
		model := newGrid(t, name, smallGrids(), train)
		forecastOne(t, model, nextFrames(test)) // whatever this works out from the weights must not outlive them
		trainModel(t, model, train, 0, model.Steps())
		graphtest.Close(t, name, forecastOne(t, model, nextFrames(test)), graphtest.Widen(test.Window(2, 4).Values), 0.1)
	}
}

func TestGridModelsResume(t *testing.T) {
	set := drifting(4, 5, 4)
	whole, resumed := newGrid(t, "cresnet-eq", smallGrids(), set), newGrid(t, "cresnet-eq", smallGrids(), set)
	trainModel(t, whole, set, 0, 3)
	for i, tensor := range whole.State() {
		copy(resumed.State()[i].Data, tensor.Data)
	}
	trainModel(t, whole, set, 3, 6)
	trainModel(t, resumed, set, 3, 6)
	r := nextFrames(set.Trajectories[0])
	graphtest.Close(t, "the resumed forecast", forecastOne(t, resumed, r), forecastOne(t, whole, r), 0)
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
			want := forecastOne(t, model, r)
			r.Points = slices.Clone(r.Points)
			for i := range r.Points {
				r.Points[i] += float32(1+i%len(grid)) / float32(grid[i%len(grid)])
			}
			r.Seen.Points = r.Points
			graphtest.Close(t, name, forecastOne(t, model, r), want, 1e-5)
		}
	}
}

func TestOnlyTheEquivariantModelCommutesWithTurns(t *testing.T) {
	set, settings := drifting(2, 6, 6), smallGrids()
	settings.resnet("cresnet-eq").Norm, settings.resnet("cresnet-eq").Dilations = true, []int{1, 2}
	turn := func(numbers []float32, stride int) []float32 {
		turned := slices.Clone(numbers)
		for v := range slices.Chunk(turned, stride) {
			v[stride-2], v[stride-1] = -v[stride-1], v[stride-2]
		}
		return turned
	}
	for _, name := range gridModels {
		model, r := newGrid(t, name, settings, set), nextFrames(set.Trajectories[1])
		still, err := model.Forecast([]models.Request{r})
		if err != nil {
			t.Fatal(err)
		}
		r.Points = turn(r.Points, 2)
		r.Seen.Points, r.Seen.Values = r.Points, turn(r.Seen.Values, 3)
		miss := graphtest.Error(forecastOne(t, model, r), graphtest.Widen(turn(still[0].Values, 3)))
		if (miss < 1e-5) != (name == "cresnet-eq") {
			t.Errorf("%s is %.2g from commuting with a quarter turn", name, miss)
		}
	}
}

func TestFourierModelsChangeResolution(t *testing.T) {
	coarse, fine := drifting(12, 8, 8), drifting(13, 19, 24).Trajectories[12]
	for _, name := range []string{"fno", "cfno"} {
		model := newGrid(t, name, smallGrids(), coarse)
		trainModel(t, model, coarse, 0, model.Steps())
		graphtest.Close(t, name, forecastOne(t, model, nextFrames(fine)), graphtest.Widen(fine.Window(2, 4).Values), 0.1)
	}
}

func TestGridForecastsBlendFrames(t *testing.T) {
	set := drifting(1, 5, 4)
	r := nextFrames(set.Trajectories[0])
	r.Times = []float64{1, 1.25, 2}
	frames := slices.Collect(slices.Chunk(forecastOne(t, newGrid(t, "resnet", smallGrids(), set), r), 60))
	graphtest.Close(t, "the frame seen", frames[0], graphtest.Widen(r.Seen.Frame(1)), 1e-6)
	for i, last := range frames[2] {
		frames[0][i] = 0.75*frames[0][i] + 0.25*last
	}
	graphtest.Close(t, "a quarter of the way", frames[1], frames[0], 1e-6)
}

func TestGridModelsRefuse(t *testing.T) {
	flat, cube, tiny := drifting(1, 8, 8), drifting(1, 4, 4, 4), smallGrids()
	tiny.resnet("cresnet-rot").Width = 1
	check := func(name string, s settings, task models.Task) error {
		kind, _ := models.Find(name)
		_, err := kind.Check(s[name], task)
		return err
	}
	forecast := func(name string, points []float32) error {
		r := nextFrames(flat.Trajectories[0])
		r.Points = points
		_, err := newGrid(t, name, smallGrids(), flat).Forecast([]models.Request{r})
		return err
	}
	points := flat.Trajectories[0].Points
	for want, err := range map[string]error{
		"fno.modes: a grid of [8 8] cannot hold 8": check("fno", defaults(), models.NewTask(flat, 4, 2)),
		"for two dimensions":                       check("cresnet-rot", defaults(), models.NewTask(cube, 4, 2)),
		"lower data.history":                       check("resnet", defaults(), models.NewTask(flat, 4, 4)),
		"no widths match":                          check("cresnet-rot", tiny, models.NewTask(flat, 4, 2)),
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
	for label, cells := range map[string][]int{"32x32": {32, 32}, "16x16x16": {16, 16, 16}} {
		set, settings := drifting(4, cells...), defaults()
		if len(cells) == 3 {
			settings["fno"].(*grid.FNO).Modes, settings["cfno"].(*grid.FNO).Modes = 3, 3
		}
		for _, name := range gridModels {
			if name == "cresnet-rot" && len(cells) == 3 {
				continue
			}
			b.Run(label+"/"+name, func(b *testing.B) {
				model := newGrid(b, name, settings, set)
				trainModel(b, model, set, 0, 1)
				for b.Loop() {
					trainModel(b, model, set, 1, 2)
				}
			})
		}
	}
}

// cresnet-eq commutes with rotations and not with mirrors, so it checks the turns of cells and vectors independently.
func TestTurnsLeaveAnEquivariantLossAlone(t *testing.T) {
	set, settings := drifting(3, 4, 4, 4), smallGrids()
	losses := func(name string) (both []float64) {
		for _, turns := range []bool{false, true} {
			settings.resnet(name).Turns = turns
			loss, err := newGrid(t, name, settings, set).Train(set, 0)
			if err != nil {
				t.Fatal(err)
			}
			both = append(both, loss)
		}
		return both
	}
	for _, name := range []string{"cresnet", "cresnet-eq"} {
		if both := losses(name); (graphtest.Error(both[:1], both[1:]) < 1e-5) != (name == "cresnet-eq") {
			t.Errorf("without and with turns, %s has the losses %v", name, both)
		}
	}
	kind, _ := models.Find("cresnet")
	if _, err := kind.Check(settings["cresnet"], models.NewTask(drifting(1, 4, 5), 4, 2)); err == nil {
		t.Error("turns were accepted on an oblong grid")
	}
}
