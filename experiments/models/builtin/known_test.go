package builtin

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
)

const threeHours = 3 * 3600

// forced returns solutions of du/dt = f - u/4 on a ring, with frames three hours apart. The forcing f is the
// given input, which is random, or without one a daily cycle. The first frame tells nothing of it.
func forced(seed uint64, count int, inputs ...datasets.Input) *datasets.Set {
	const points, frames, substeps = 12, 4, 20
	set := &datasets.Set{Layout: box(1, true, scalar)}
	set.Grid, set.Inputs = []int{points}, inputs
	if inputs == nil {
		set.Clock.Calendar = "standard"
	}
	for n := range count {
		r, t := graphs.Random(seed, "forced", n), datasets.Trajectory{Points: set.GridPoints()}
		wave := func() (values []float32) {
			sin, cos := r.NormFloat64(), r.NormFloat64()
			for _, x := range t.Points {
				values = append(values, float32(sin*math.Sin(math.Pi*float64(x)/2)+cos*math.Cos(math.Pi*float64(x)/2)))
			}
			return values
		}
		for k, first := 0, 150_000+r.IntN(800); k < frames; k++ {
			t.Times = append(t.Times, float64(first+k)*threeHours)
		}
		f := make([]float32, points)
		t.Known = datasets.Known{Times: t.Times, Points: t.Points}
		switch {
		case inputs == nil:
			t.Known = datasets.Known{}
		case inputs[0].Static:
			t.Known.Values = [][]float32{wave()}
		case inputs[0].Uniform:
			t.Known.Values, f = [][]float32{make([]float32, frames)}, f[:1]
			graphs.Normal(1)(r, t.Known.Values[0])
		default:
			t.Known.Values = [][]float32{slices.Concat(wave(), wave(), wave(), wave())}
		}
		for u, step := wave(), 0; step < frames*substeps; step++ {
			if step%substeps == 0 {
				t.Values = append(t.Values, u...)
			}
			if time := t.Times[0] + (float64(step)+0.5)/substeps*threeHours; inputs == nil {
				f = []float32{float32(math.Sin(2 * math.Pi * time / 86400))}
			} else {
				t.Known.At(f, 0, time)
			}
			for p := range u {
				u[p] += (f[p%len(f)] - u[p]/4) / substeps
			}
		}
		set.Trajectories = append(set.Trajectories, t)
	}
	return set
}

func meanSquare(got []float64, want []float32) float64 {
	return math.Pow(floats.Distance(got, graphtest.Widen(want), 2), 2) / float64(len(want))
}

func TestModelsForecastWellOnlyWithTheirForcingKnown(t *testing.T) {
	all, spatial := []string{"enf", "enf-plus", "dino", "resnet"}, []string{"enf-plus", "cresnet", "fno"}
	for _, c := range []struct {
		name   string
		inputs []datasets.Input
		models []string
	}{
		{"a daily cycle", nil, all},
		{"a uniform forcing", []datasets.Input{{Name: "f", Uniform: true}}, all},
		{"a static field", []datasets.Input{{Name: "f", Static: true}}, spatial},
		{"a varying field", []datasets.Input{{Name: "f"}}, spatial},
	} {
		for _, name := range c.models {
			s := smallSettings("torus", 3)
			s.plus().Substeps, s.enf().FieldFrames, s.enf().Moving, s.dino().Integrator = 2, 128, false, "midpoint"
			errorOf := func(train *datasets.Set) (sum float64) {
				m := buildModel(t, name, s, train, 1, 1)
				trainModel(t, m, train, 0, m.Steps())
				for _, path := range forced(2, 6, c.inputs...).Trajectories {
					sum += meanSquare(forecastOne(t, m, models.Request{Seen: path.Window(0, 1), Points: path.Points, Times: path.Times[3:]}), path.Frame(3))
				}
				return sum
			}
			blind := forced(1, 32, c.inputs...)
			blind.Inputs, blind.Clock = nil, datasets.Clock{}
			known, unknown := errorOf(forced(1, 32, c.inputs...)), errorOf(blind)
			if !(known < unknown/10) {
				t.Errorf("%s has the error %.3g with %s known, and %.3g without", name, known, c.name, unknown)
			}
		}
	}
}

func TestKnownFieldsMayHaveTheirOwnPoints(t *testing.T) {
	set := forced(1, 32, datasets.Input{Name: "f", Static: true})
	path, fine := set.Trajectories[0], set.Layout
	fine.Grid = []int{31}
	for _, name := range []string{"enf-plus", "resnet"} {
		s := smallSettings("torus", 3)
		s.plus().Width = 2 // so that either grid determines the coefficients
		m := buildModel(t, name, s, set, 1, 2)
		trainModel(t, m, set, 0, 100)
		var forecasts [][]float64
		for _, points := range [][]float32{path.Points, fine.GridPoints()} {
			path.Known = datasets.Known{Points: points, Values: make([][]float32, 1)}
			for _, x := range points {
				path.Known.Values[0] = append(path.Known.Values[0], float32(math.Sin(math.Pi*float64(x)/2)))
			}
			forecasts = append(forecasts, forecastOne(t, m, firstFrame(path)))
		}
		graphtest.Close(t, name, forecasts[1], forecasts[0], 0.05)
	}
}

func TestKnownInputsAreNeverIgnored(t *testing.T) {
	set := forced(1, 4, datasets.Input{Name: "wind"})
	refused := func(err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for _, name := range []string{"enf", "dino"} {
		kind, _ := models.Find(name)
		_, err := kind.New(kind.Defaults(), models.NewTask(set, 4, 1))
		refused(err, "cannot read the known input wind")
	}
	for _, name := range []string{"enf-plus", "resnet"} {
		s := smallSettings("torus", 3)
		m, r := buildModel(t, name, s, set, 1, 1), firstFrame(set.Trajectories[0])
		r.Times = []float64{r.Seen.Times[0] + 4*threeHours}
		_, err := m.Forecast([]models.Request{r})
		refused(err, "the known input wind is given from")
		r.Seen.Known = datasets.Known{}
		_, err = m.Forecast([]models.Request{r})
		refused(err, "the known input wind is not given")

		kind, _ := models.Find(name)
		task := models.NewTask(set, 4, 1)
		task.Layout.Symmetries, s.plus().Augment, s.resnet("resnet").Augment = []datasets.Symmetry{{Flip: []bool{true}}}, true, true
		_, err = kind.New(s[name], task)
		refused(err, "how the known input wind moves")
	}
}

func TestPlusCountsAFactorisationForEachChannelWithItsOwnGaps(t *testing.T) {
	kind, _ := models.Find("enf-plus")
	bytes := func(lost func(channel int) bool) float64 {
		task := models.NewTask(changed(drifting(2, 8, 8), func(_, _, point, channel int, v float32) float32 {
			if point == 0 && lost(channel) {
				return nan
			}
			return v
		}), 4, 1)
		task.Workers = 1
		bytes, err := kind.Check(kind.Defaults(), task)
		if err != nil {
			t.Fatal(err)
		}
		return bytes
	}
	whole, obstacle, own := bytes(func(int) bool { return false }), bytes(func(int) bool { return true }), bytes(func(c int) bool { return c == 1 })
	const system = 4 * 256 * (256 + 768) // a factor and a basis, at the default sizes
	if obstacle != whole || own < whole+2*system {
		t.Errorf("whole frames take %g bytes, shared gaps %g and a channel's own %g", whole, obstacle, own)
	}
}
