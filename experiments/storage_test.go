package experiments

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/preflight"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
)

// A storage is one way to save the same travelling waves: two fields on a grid of 6x5, every 6 hours.
type storage struct {
	clock          datasets.Clock
	origin         [2]float64
	offset, scale  float64
	falling        [2]bool
	fieldsReversed bool
	transposed     bool // as a bare array, with y before x
}

func randomStorage(r *rand.Rand) storage {
	coin := func() bool { return r.IntN(2) == 0 }
	clocks := []datasets.Clock{{Unit: "hours", Seconds: 3600}, {Unit: "days", Seconds: 86400, Calendar: "noleap", Epoch: 86400e4}, {Unit: "minutes", Seconds: 60}}
	return storage{
		clock: clocks[r.IntN(3)], origin: [2]float64{5.4e6 * float64(r.IntN(2)), -40 * float64(r.IntN(2))},
		offset: []float64{0, 300, 1e9}[r.IntN(3)], scale: []float64{1, 64, 1e4}[r.IntN(3)],
		falling: [2]bool{coin(), coin()}, fieldsReversed: coin(),
	}
}

func (s storage) write(t *testing.T) formats.Options {
	t.Helper()
	set := &datasets.Set{Layout: datasets.Layout{
		Axes: []datasets.Axis{{Name: "x"}, {Name: "y"}}, Grid: []int{6, 5}, Lines: make([][]float64, 2),
		Fields: []datasets.Field{{Name: "a"}, {Name: "b"}}, Offsets: []float64{s.offset, s.offset}, Clock: s.clock,
	}}
	for a, n := range set.Grid {
		for i := range n {
			set.Axes[a].Origin, set.Lines[a] = s.origin[a], append(set.Lines[a], s.origin[a]+float64(i)/4)
		}
		if s.falling[a] {
			slices.Reverse(set.Lines[a])
		}
	}
	if s.fieldsReversed {
		slices.Reverse(set.Fields)
	}
	o, x, y := formats.Options{Path: filepath.Join(t.TempDir(), "waves.npz")}, 0, 1
	if s.transposed {
		o.Path, o.Axes, x, y = filepath.Join(t.TempDir(), "waves.npy"), "NTYXC", 1, 0
		slices.Reverse(set.Axes)
		slices.Reverse(set.Grid)
		slices.Reverse(set.Lines)
	}
	for n := range 4 {
		wave := datasets.Trajectory{Points: set.GridPoints()}
		for k := range 4 {
			wave.Times = append(wave.Times, s.clock.Epoch+float64(k)*6*3600)
			for p := range slices.Chunk(wave.Points, 2) {
				for _, field := range set.Fields {
					phase := float64(field.Name[0]) + float64(n) + 0.3*float64(k) + 2*float64(p[x]) + float64(p[y])
					wave.Values = append(wave.Values, float32(s.scale*math.Sin(phase)))
				}
			}
		}
		set.Trajectories = append(set.Trajectories, wave)
	}
	if err := formats.Write(o.Path, set); err != nil {
		t.Fatal(err)
	}
	return o
}

// forecastStored trains a model on one storage and forecasts 9 hours from another. It returns the values by
// trajectory, place and field, all in the terms of no storage.
func forecastStored(t *testing.T, model string, train, input storage) map[string]float64 {
	t.Helper()
	c, err := config.Load("custom", "data.path="+train.write(t).Path, "models="+model, "enf-plus.steps=5", "workers=1", "data.history=2", "data.supervised=4")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	data, err := preflight.Open(t.Context(), progress.Log{}, &c, nil)
	if err == nil {
		err = Lab{}.trainAll(t.Context(), &c, dir, data, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	run, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	set, err := Lab{}.Predict(t.Context(), run, Query{Input: input.write(t), Model: model, Times: []float64{9 * 3600 / train.clock.Seconds}})
	if err != nil {
		t.Fatal(err)
	}
	values := map[string]float64{}
	for n, f := range set.Trajectories {
		if hours := (f.Times[0] - set.Clock.Epoch) / 3600; math.Abs(hours-27) > 1e-6 || !input.transposed && set.Clock.Unit != input.clock.Unit {
			t.Errorf("the forecast is stamped %g hours under the clock %+v", hours, set.Clock)
		}
		for i, v := range f.Values {
			at := func(a int) float64 { return set.Axes[a].Origin + float64(f.Points[i/2*2+a]) - input.origin[a] }
			value := float64(v) - input.offset
			if set.Offsets != nil {
				value += set.Offsets[i%2]
			}
			values[fmt.Sprint(n, at(0), at(1), set.Fields[i%2].Name)] = value / input.scale
		}
	}
	return values
}

func TestTheWayDataIsStoredDoesNotChangeItsForecast(t *testing.T) {
	plain := storage{clock: datasets.Clock{Unit: "seconds", Seconds: 1}, scale: 1}
	// Float32 rounds 300 + sin(x) by 2e-5, which training magnifies.
	for model, tolerance := range map[string]float64{"enf-plus": 1e-2, "mean": 1e-4} {
		want := forecastStored(t, model, plain, plain)
		for seed := range uint64(8) {
			r := rand.New(rand.NewPCG(seed, 1))
			train, input := randomStorage(r), randomStorage(r)
			if model == "enf-plus" { // whose random weights and batches go by the order of channels and points
				train.falling, train.fieldsReversed = plain.falling, plain.fieldsReversed
			}
			input.origin, input.offset, input.scale = train.origin, train.offset, train.scale
			if seed%3 == 0 {
				input = train
				input.transposed = true
			}
			got := forecastStored(t, model, train, input)
			for key, w := range want {
				if g, ok := got[key]; !ok || !(math.Abs(g-w) < tolerance) {
					t.Fatalf("%s trained on %+v, given %+v: at %s got %g, want %g", model, train, input, key, g, w)
				}
			}
		}
	}
}
