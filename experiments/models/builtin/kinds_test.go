package builtin

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
)

var nan = float32(math.NaN())

// changed returns a copy of a set, with each value replaced by what f gives for it.
func changed(set *datasets.Set, f func(trajectory, frame, point, channel int, v float32) float32) *datasets.Set {
	out, channels := &datasets.Set{Layout: set.Layout}, set.Channels()
	for n, t := range set.Trajectories {
		t.Values = slices.Clone(t.Values)
		for k := range t.Times {
			for i, v := range t.Frame(k) {
				t.Frame(k)[i] = f(n, k, i/channels, i%channels, v)
			}
		}
		out.Trajectories = append(out.Trajectories, t)
	}
	return out
}

// trained returns a small model after all the stages of a short training on the first three frames.
func trained(t *testing.T, name string, set *datasets.Set, s settings) models.Model {
	t.Helper()
	if steps := reflect.ValueOf(s[name]).Elem().FieldByName("Steps"); steps.IsValid() {
		steps.SetInt(10)
	}
	s.enf().FitSteps, s.dino().FitSteps = 5, 5
	kind, _ := models.Find(name)
	m, err := kind.New(s[name], models.NewTask(set, 3, 1))
	if err != nil {
		t.Fatal(err)
	}
	trainModel(t, m, set, 0, m.Steps())
	return m
}

func firstFrame(t datasets.Trajectory) models.Request {
	return models.Request{Seen: t.Window(0, 1), Points: t.Points, Times: t.Times[1:2]}
}

func TestKindsAreInTheOrderOfTheTables(t *testing.T) {
	var names []string
	for _, kind := range models.Kinds() {
		names = append(names, kind.Name)
	}
	if want := slices.Concat(continuous, gridModels, []string{"persistence", "mean", "climatology", "dmd"}); !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}

func TestBadSettingsAreErrors(t *testing.T) {
	s, task := defaults(), models.NewTask(drifting(2, 6, 5), 3, 1)
	s.enf().Batch, s.plus().Integrator, s.dino().Augment, s.resnet("resnet").Dilations = 0, "leapfrog", true, []int{0}
	for name, want := range map[string]string{"enf": "enf.batch=0", "enf-plus": "enf-plus.integrator=leapfrog", "dino": "declares no symmetries", "resnet": "resnet.dilations[0]=0"} {
		kind, _ := models.Find(name)
		if _, err := kind.New(s[name], task); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}

func TestNoModelReadsPastItsFrames(t *testing.T) {
	set := drifting(5, 6, 5)
	other := changed(set, func(_, frame, _, _ int, v float32) float32 { return v + 100*float32(frame/3) })
	for _, kind := range models.Kinds() {
		r := firstFrame(set.Trajectories[0])
		want := forecastOne(t, trained(t, kind.Name, set, smallGrids()), r)
		graphtest.Close(t, kind.Name, forecastOne(t, trained(t, kind.Name, other, smallGrids()), r), want, 0)
	}
}

func TestEmptyFramesStopNoModel(t *testing.T) {
	set := changed(drifting(5, 6, 5), func(trajectory, frame, _, _ int, v float32) float32 {
		if trajectory == frame || trajectory == 3 {
			return nan
		}
		return v
	})
	for _, kind := range models.Kinds() {
		if got := forecastOne(t, trained(t, kind.Name, set, smallGrids()), firstFrame(set.Trajectories[4])); floats.HasNaN(got) {
			t.Errorf("%s forecasts %v", kind.Name, got)
		}
	}
}

func TestAnOffsetOfAVectorMovesOnlyTheForecast(t *testing.T) {
	set := drifting(5, 6, 5)
	moved := changed(set, func(_, _, _, channel int, v float32) float32 { return v + 1000*float32(channel%2) })
	for _, kind := range models.Kinds() {
		if kind.Name == "cresnet-eq" {
			continue // it rotates vectors, so their origin matters
		}
		got := forecastOne(t, trained(t, kind.Name, moved, smallGrids()), firstFrame(moved.Trajectories[0]))
		for i := 1; i < len(got); i += 3 {
			got[i] -= 1000
		}
		graphtest.Close(t, kind.Name, got, forecastOne(t, trained(t, kind.Name, set, smallGrids()), firstFrame(set.Trajectories[0])), 0.02)
	}
}

func TestConstantChannelsAreForecastExactly(t *testing.T) {
	// The scalar is constant, and so is the vector's second component beside a tiny first one.
	set := changed(drifting(5, 6, 5), func(_, _, _, channel int, v float32) float32 { return []float32{0.3, 1e-6 * v, 0}[channel] })
	for _, kind := range models.Kinds() {
		for point := range slices.Chunk(forecastOne(t, trained(t, kind.Name, set, smallGrids()), firstFrame(set.Trajectories[0])), 3) {
			if point[0] != float64(float32(0.3)) || math.Abs(point[1]) > 1e-5 || point[1] == 0 && !kind.Baseline || point[2] != 0 {
				t.Fatalf("%s forecasts %v", kind.Name, point)
			}
		}
	}
}

// The data's waves all run one way. A model that trains with the declared mirror has also seen them run the other.
func TestEveryModelLearnsFromDeclaredSymmetries(t *testing.T) {
	set := &datasets.Set{Layout: box(1, true, scalar)}
	set.Grid, set.Symmetries = []int{16}, []datasets.Symmetry{{Flip: []bool{true}, Negate: []string{"u"}}}
	for n := range 24 {
		path := datasets.Trajectory{Times: []float64{0, 1, 2, 3}, Points: set.GridPoints()}
		for _, time := range path.Times {
			for _, x := range path.Points {
				path.Values = append(path.Values, float32(1+math.Sin(math.Pi*float64(x)/2-0.5*time+float64(n))))
			}
		}
		set.Trajectories = append(set.Trajectories, path)
	}
	mirrored := set.Symmetries[0].MoveGrid(set.Layout, set.Trajectories[0])
	for _, name := range append([]string{"resnet", "fno"}, continuous...) {
		var miss [2]float64
		for i, augment := range []bool{false, true} {
			s := smallSettings("torus", 4)
			reflect.ValueOf(s[name]).Elem().FieldByName("Augment").SetBool(augment)
			s.enf().Refits = 3
			m := buildModel(t, name, s, set, 1, 1)
			trainModel(t, m, set, 0, m.Steps())
			miss[i] = floats.Distance(forecastOne(t, m, firstFrame(mirrored)), graphtest.Widen(mirrored.Frame(1)), 2)
		}
		if !(miss[1] < miss[0]/3) {
			t.Errorf("%s misses the mirrored wave by %.2g without augment, and by %.2g with it", name, miss[0], miss[1])
		}
	}
}

func TestPlusUsesEveryReading(t *testing.T) {
	whole := drifting(6, 8, 8)
	for label, lost := range map[string]func(trajectory, frame, point int) bool{
		"a fixed half":        func(_, _, point int) bool { return point < 32 },
		"a half that changes": func(trajectory, frame, point int) bool { return (point/32+trajectory+frame)%2 == 0 },
	} {
		set := changed(whole, func(trajectory, frame, point, channel int, v float32) float32 {
			if channel == 1 && lost(trajectory, frame, point) {
				return nan
			}
			return v
		})
		// With no prior and at lead 0, the other channels are fitted just as if nothing were missing.
		s := smallSettings("torus", 4)
		s.plus().PriorLayers, s.plus().Ridge, s.plus().SparseShare, s.plus().Many, s.plus().Noise = 0, 0.01, 0, 64, 0
		m := buildModel(t, "enf-plus", s, set, 2, 2)
		trainModel(t, m, set, 0, 100)
		firstChannel := func(path datasets.Trajectory) (values []float64) {
			for point := range slices.Chunk(forecastOne(t, m, models.Request{Seen: path.Window(0, 2), Points: path.Points, Times: path.Times[1:2]}), 3) {
				values = append(values, point[0])
			}
			return values
		}
		graphtest.Close(t, label, firstChannel(set.Trajectories[1]), firstChannel(whole.Trajectories[1]), 1e-4)

		// In training, too, the encoder is shown all 64 points of the complete channels and 32 of the other.
		m = buildModel(t, "enf-plus", s, set, 2, 1)
		trainModel(t, m, set, 0, 1)
		_, batch, err := models.Trace(m)
		if err != nil {
			t.Fatal(err)
		}
		known := batch[slices.IndexFunc(batch, func(x *graphs.Tensor) bool { return x.Name == "known" })]
		if share := floats.Sum(graphtest.Widen(known.Data)) / float64(len(known.Data)); share != 5.0/6 {
			t.Errorf("%s: training uses %g of the values, want 5/6", label, share)
		}
	}
}
