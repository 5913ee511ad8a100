package baseline

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// record returns a trajectory of f on a line, with frames a step apart.
func record(frames int, first, step float64, points []float32, f func(time, x float64) float64) datasets.Trajectory {
	t := datasets.Trajectory{Points: points}
	for k := range frames {
		t.Times = append(t.Times, first+float64(k)*step)
		for _, x := range points {
			t.Values = append(t.Values, float32(f(t.Times[k], float64(x))))
		}
	}
	return t
}

var line = []float32{0, 1, 2, 3, 4}

func trained(t *testing.T, name, calendar string, history int, trajectories ...datasets.Trajectory) models.Model {
	t.Helper()
	layout := datasets.Layout{Axes: []datasets.Axis{{Max: 4}}, Fields: []datasets.Field{{}}, Clock: datasets.Clock{Calendar: calendar}}
	set := &datasets.Set{Layout: layout, Trajectories: trajectories}
	kind, _ := models.Find(name)
	model, err := kind.New(kind.Defaults(), models.NewTask(set, len(trajectories[0].Times), history))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := model.Train(set, 0); err != nil {
		t.Fatal(err)
	}
	return model
}

// wantForecast checks that a model forecasts want from seen, to within a tolerance.
func wantForecast(t *testing.T, model models.Model, seen, want datasets.Trajectory, tolerance float64) {
	t.Helper()
	got, err := model.Forecast([]models.Request{{Seen: seen, Points: want.Points, Times: want.Times}})
	if err != nil {
		t.Fatal(err)
	}
	for i, v := range want.Values {
		if !(math.Abs(float64(got[0].Values[i]-v)) <= tolerance) {
			t.Fatalf("value %d is %v, want %v", i, got[0].Values[i], v)
		}
	}
}

// testdata/reference.py wrote the record and the forecasts.
func TestAgreesWithNumPy(t *testing.T) {
	var reference struct {
		Values    []float32
		Forecasts map[string][]float32
	}
	text, err := os.ReadFile("testdata/reference.json")
	if err != nil || json.Unmarshal(text, &reference) != nil || len(reference.Forecasts) != 2 {
		t.Fatal("the reference does not read: ", err)
	}
	all := record(176, 1.5e9, 3600, line, math.Max)
	train, want := all.Window(0, 168), all.Window(168, 176)
	train.Values = reference.Values
	for name, values := range reference.Forecasts {
		want.Values = values
		t.Run(name, func(t *testing.T) {
			wantForecast(t, trained(t, name, "standard", 2, train), train.Window(166, 168), want, 3e-4)
		})
	}
}

func TestClimatologyFindsCyclesAndTrends(t *testing.T) {
	const day = 86400
	for _, test := range []struct {
		name, calendar      string
		step, period, trend float64
	}{
		{"daily", "noleap", day / 8, day, 0},
		{"360 days", "360_day", 30 * day, 360 * day, 0},
		{"yearly with a trend", "julian", 20 * day, 365.25 * day, 1e-8},
		{"without dates", "", 0.5, 7.31, 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := func(time, x float64) float64 {
				phase := 2*math.Pi*time/test.period + x
				return math.Sin(phase) + 0.4*math.Cos(2*phase) + test.trend*time
			}
			train := record(150, 0, test.step, line, f)
			far := record(5, 400.3*test.step, 1.7*test.step, line, f)
			wantForecast(t, trained(t, "climatology", test.calendar, 1, train), train.Window(149, 150), far, 5e-3)
		})
	}
}

func TestClimatologyOfRedNoiseIsADampedMean(t *testing.T) {
	random, state := rand.New(rand.NewPCG(1, 2)), make([]float64, len(line))
	train := record(2000, 0, 1, line, func(_, x float64) float64 {
		state[int(x)] = 0.8*state[int(x)] + 0.1*random.NormFloat64()
		return state[int(x)]
	})
	decay := func(time, _ float64) float64 { return math.Pow(0.8, time-5000) }
	wantForecast(t, trained(t, "climatology", "", 1, train), record(1, 5000, 1, line, decay), record(400, 5000, 1.5, line, decay), 0.07)
}

func TestClimatologyTakesNoSlowWeatherForATrend(t *testing.T) {
	for seed := range uint64(10) {
		random, weather := rand.New(rand.NewPCG(seed, 0)), 0.0
		train := record(500, 0, 1, line[:1], func(_, _ float64) float64 { weather = 0.97*weather + random.NormFloat64(); return weather })
		if c := decodeClimate(trained(t, "climatology", "", 1, train).Weights()[2].Data); c.degree > 0 || c.cycles != nil {
			t.Errorf("seed %d gives %+v", seed, c)
		}
	}
}

func wave(time, x float64) float64 { return 3 + math.Sin(0.4*time+x) }

func TestDMDUsesDelaysForAStandingWave(t *testing.T) {
	all := record(300, 0, 1, line, func(time, x float64) float64 { return math.Sin(0.4*time) * (1 + x) })
	wantForecast(t, trained(t, "dmd", "", 3, all.Window(0, 70)), all.Window(97, 100), all.Window(100, 300), 1e-3)
}

func TestDMDLearnsFromManyTrajectories(t *testing.T) {
	var all []datasets.Trajectory
	for n := range 11 {
		all = append(all, record(6, 0, 1, line, func(time, x float64) float64 { return wave(time, x+float64(n)) }))
	}
	wantForecast(t, trained(t, "dmd", "", 1, all[:10]...), all[10].Window(0, 1), all[10], 1e-4)
}

func TestDMDNeverGrowsExponentially(t *testing.T) {
	train := record(60, 0, 1, line, func(time, x float64) float64 { return math.Exp(0.03*time) * math.Sin(0.4*time+x) })
	calm := record(1, 5000, 1, line, func(_, _ float64) float64 { return 0 })
	wantForecast(t, trained(t, "dmd", "", 1, train), train.Window(59, 60), calm, 10)
}

func TestGapsAndOtherPoints(t *testing.T) {
	points := []float32{0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4}
	random := rand.New(rand.NewPCG(3, 4))
	train := record(200, 0, 1, points, func(time, x float64) float64 {
		if x == 2 || time == 50 || random.Float64() < 0.05 { // a masked point, an empty frame and scattered gaps
			return math.NaN()
		}
		return wave(time, x)
	})
	seen := record(1, 300, 1, points, wave)
	seen.Values[1] = float32(math.NaN())
	want := record(4, 300, 0.75, []float32{3.5, 0.5, 1.5}, wave)
	want.Points = []float32{3.6, 0.5, 1.9} // each takes the nearest site that has values
	for _, name := range []string{"climatology", "dmd"} {
		t.Run(name, func(t *testing.T) { wantForecast(t, trained(t, name, "", 1, train), seen, want, 0.05) })
	}
}

func TestTooLittleDataGivesTheMean(t *testing.T) {
	flat := func(_, x float64) float64 { return x }
	for _, name := range []string{"climatology", "dmd"} {
		for _, frames := range []int{1, 2, 30} {
			train := record(frames, 0, 1, line, flat)
			wantForecast(t, trained(t, name, "", 1, train), train.Window(0, 1), record(3, 0, 9, line, flat), 0)
		}
	}
}

func TestNearestOfSomeOfThePoints(t *testing.T) {
	some := []float32{0, 2.2, 3}
	if got := slices.Concat(nearest(line, some, 1), nearest(some, line, 1)); !slices.Equal(got, []int{0, 2, 3, 0, 0, 1, 2, 2}) {
		t.Errorf("got %v", got)
	}
}
