package builtin

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
)

// ripples are two channels on a ring, each of two waves that move at their own speeds.
type ripples [8]float64

func newRipples(r *rand.Rand) (w ripples) {
	for i := range w {
		w[i] = r.NormFloat64()
	}
	return w
}

// read returns the field at some points and times, with noise.
func (w ripples) read(r *rand.Rand, noise float64, points []float32, times ...float64) datasets.Trajectory {
	t := datasets.Trajectory{Points: points, Times: times}
	for _, time := range times {
		for _, x := range points {
			for c := range 2 {
				sin1, cos1 := math.Sincos(math.Pi*float64(x)/2 - 0.5*time)
				sin2, cos2 := math.Sincos(math.Pi*float64(x) + 0.6*time)
				t.Values = append(t.Values, float32(w[4*c]*sin1+w[4*c+1]*cos1+w[4*c+2]*sin2+w[4*c+3]*cos2+noise*r.NormFloat64()))
			}
		}
	}
	return t
}

func ringPoints(r *rand.Rand, count int) []float32 {
	points := make([]float32, count)
	graphs.Uniform(2)(r, points)
	return points
}

func TestPlusAssimilatesAWindow(t *testing.T) {
	const noise, last, cases = 0.1, 7.0, 4
	r, set := graphs.Random(1, "ripples", 0), &datasets.Set{Layout: box(1, true, scalar, vector)}
	set.Grid = []int{24}
	grid := set.GridPoints()
	for range 200 {
		set.Trajectories = append(set.Trajectories, newRipples(r).read(r, 0, grid, 0, 1, 2, 3, 4, 5, 6, 7))
	}
	for history := 1; history <= 2; history++ {
		s := smallSettings("torus", 3)
		s.plus().Width, s.plus().ODEHidden, s.plus().Steps, s.plus().Batch, s.plus().Few, s.plus().Noise = 3, 24, 800, 8, 3, 0
		s.plus().Rollout = 6 // the ODE must hold for as long as the window lasts
		kind, _ := models.Find("enf-plus")
		m, err := kind.New(s.plus(), models.NewTask(set, 8, history))
		if err != nil {
			t.Fatal(err)
		}
		trainModel(t, m, set, 0, m.Steps())

		// errorOf gives each case so many sensors in its last frames, and the window that earlier returns.
		errorOf := func(sensors int, earlier func(w ripples, r *rand.Rand) *models.Window) (sum float64) {
			for n := range cases {
				r := graphs.Random(2, "case", n)
				w := newRipples(r)
				seen := w.read(r, noise, ringPoints(r, sensors), []float64{last - 1, last}[2-history:]...)
				request := models.Request{Seen: seen, Points: grid, Times: []float64{last + 1}, Window: earlier(w, r)}
				got := forecastOne(t, m, request)
				sum += meanSquare(got, w.read(r, 0, grid, last+1).Values) / cases
				if n > 0 {
					continue
				}
				plain := firstFrame(set.Trajectories[n])
				plain.Seen, plain.Times = set.Trajectories[n].Window(0, history), []float64{3}
				both, err := m.Forecast([]models.Request{plain, request})
				if err != nil {
					t.Fatal(err)
				}
				graphtest.Close(t, "a plain request beside a window", graphtest.Widen(both[0].Values), forecastOne(t, m, plain), 1e-3)
				graphtest.Close(t, "a window beside a plain request", graphtest.Widen(both[1].Values), got, 1e-3)
			}
			return sum
		}
		none := func(ripples, *rand.Rand) *models.Window { return nil }
		moving := func(w ripples, r *rand.Rand) *models.Window {
			window := new(models.Window)
			for time := last - float64(history); time >= 0; time-- {
				window.Earlier = append(window.Earlier, w.read(r, noise, ringPoints(r, 2), time))
			}
			return window
		}
		alone := errorOf(2, none)
		for name, earlier := range map[string]func(ripples, *rand.Rand) *models.Window{
			"moving sensors": moving,
			"a given noise": func(w ripples, r *rand.Rand) *models.Window {
				return &models.Window{Earlier: moving(w, r).Earlier, Noise: []float32{noise, noise}}
			},
			"fixed sensors with gaps": func(w ripples, r *rand.Rand) *models.Window {
				fixed := w.read(r, noise, []float32{-1.7, -0.2, 0.9}, 0, 1, 2, 4, 5)
				fixed.Values[1], fixed.Values[8] = nan, nan
				return &models.Window{Earlier: []datasets.Trajectory{fixed}}
			},
			"a track between the frames": func(w ripples, r *rand.Rand) *models.Window {
				window := new(models.Window)
				for range 24 {
					window.Earlier = append(window.Earlier, w.read(r, noise, ringPoints(r, 1), math.Floor(last*r.Float64())+0.1+0.5*r.Float64()))
				}
				return window
			},
		} {
			got := errorOf(2, earlier)
			if !(got < alone/10 && got < 3*noise*noise) {
				t.Errorf("history %d: %s give the error %.3g, and the last frames alone %.3g", history, name, got, alone)
			}
		}

		// Readings that the ODE cannot join to the last ones must not spoil those.
		got := errorOf(24, func(_ ripples, r *rand.Rand) *models.Window {
			return &models.Window{Earlier: []datasets.Trajectory{newRipples(r).read(r, noise, grid, 3, 4, 5)}}
		})
		if !(got < 3*noise*noise) {
			t.Errorf("history %d: readings of another field give the error %.3g", history, got)
		}
	}
}

func TestAWindowFollowsTheKnownForcing(t *testing.T) {
	input := datasets.Input{Name: "f"}
	set := forced(1, 32, input)
	m := buildModel(t, "enf-plus", smallSettings("torus", 3), set, 1, 1)
	trainModel(t, m, set, 0, m.Steps())
	var with, without float64
	for _, path := range forced(2, 6, input).Trajectories {
		r := models.Request{Seen: path.Window(3, 4), Points: path.Points, Times: path.Times[3:]}
		r.Seen.Points, r.Seen.Values = r.Seen.Points[:1], r.Seen.Values[:1]
		without += meanSquare(forecastOne(t, m, r), path.Frame(3))
		r.Window = &models.Window{Earlier: []datasets.Trajectory{path.Window(0, 2)}}
		with += meanSquare(forecastOne(t, m, r), path.Frame(3))
	}
	if !(with < without/30) {
		t.Errorf("the error is %.3g with whole frames two steps before, and %.3g without", with, without)
	}
}

func TestBadWindowsAreRefused(t *testing.T) {
	set := drifting(2, 6, 5)
	path, s := set.Trajectories[0], smallSettings("torus", 4)
	at := func(times ...float64) []datasets.Trajectory {
		return []datasets.Trajectory{{Times: times, Points: path.Points, Values: slices.Repeat(path.Frame(0), len(times))}}
	}
	for _, c := range []struct {
		model, want string
		window      models.Window
	}{
		{"resnet", "cannot use a window", models.Window{}},
		{"dino", "cannot use a window", models.Window{}},
		{"enf-plus", "each of the 3 channels", models.Window{Noise: []float32{1}}},
		{"enf-plus", "each of the 3 channels", models.Window{Noise: []float32{1, nan, 1}}},
		{"enf-plus", "values each", models.Window{Earlier: at()}},
		{"enf-plus", "times of earlier readings", models.Window{Earlier: at(0.5)}},
		{"enf-plus", "times of earlier readings", models.Window{Earlier: at(-1, -2)}},
		{"enf-plus", "times of earlier readings", models.Window{Earlier: at(-1e9)}},
	} {
		m, r := buildModel(t, c.model, s, set, 1, 1), firstFrame(path)
		r.Window = &c.window
		if _, err := m.Forecast([]models.Request{r}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.model, err, c.want)
		}
		if got := models.Assimilates(m); got != (c.model == "enf-plus") {
			t.Errorf("Assimilates is %t for %s", got, c.model)
		}
	}
}
