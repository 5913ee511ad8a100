package score_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/internal/toytest"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/score"
)

// longRecord returns one trajectory of f, whose times and points count from 0.
func longRecord(frames, points, channels int, f func(frame, channel int) float64) *datasets.Set {
	var t datasets.Trajectory
	for p := range points {
		t.Points = append(t.Points, float32(p))
	}
	for k := range frames {
		t.Times = append(t.Times, float64(k))
		for i := range points * channels {
			t.Values = append(t.Values, float32(f(k, i%channels)))
		}
	}
	layout := datasets.Layout{Axes: []datasets.Axis{{Max: float64(points)}}, Fields: make([]datasets.Field, channels)}
	return &datasets.Set{Layout: layout, Trajectories: []datasets.Trajectory{t}}
}

// extrapolating forecasts the first value that it saw, plus a rate times the lead.
func extrapolating(name string, baseline bool, set *datasets.Set, rate float64) score.Subject {
	model := toytest.Formula{Values: func(r models.Request) (values []float32) {
		for _, time := range r.Times {
			value := r.Seen.Values[0] + float32(rate*(time-r.Seen.Times[0]))
			values = append(values, slices.Repeat([]float32{value}, len(r.Points)*set.Channels())...)
		}
		return values
	}}
	return score.Subject{Kind: models.Kind{Name: name, Baseline: baseline}, Model: model, Task: models.NewTask(set, 4, 1)}
}

func split(t *testing.T, subject score.Subject, set *datasets.Set, settings score.Settings) []score.Row {
	t.Helper()
	rows, err := score.Split(t.Context(), subject, "test", set, settings)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestEveryStart(t *testing.T) {
	set := longRecord(6, 2, 1, func(k, _ int) float64 { return float64(k * k) })
	subject, settings := extrapolating("still", false, set, 0), score.Settings{Protocol: "starts", Observed: []float64{1}, Horizon: 2}
	// From the frames 0 to 3 the field rises by 1, 3, 5, 7 in one frame and by 4, 8, 12, 16 in two.
	rows := split(t, subject, set, settings)
	if len(rows) != 2 || rows[0].Starts != 4 || !slices.Equal(rows[0].ByFrame, []score.Number{21, 120}) ||
		rows[1].Window != "to-end" || !slices.Equal(rows[1].ByFrame, []score.Number{1, 16, 81, 256, 625}) {
		t.Errorf("got %+v", rows)
	}
	settings.Starts = 2
	if got, err := score.Validate(t.Context(), subject, set, settings); err != nil || got != (1+25+16+144)/4.0 {
		t.Errorf("from the frames 0 and 2: got %v, %v", got, err)
	}
	settings.Horizon = 50
	if rows := split(t, subject, set, settings); rows[0].Starts != 1 || rows[0].MSE != rows[1].MSE {
		t.Errorf("a record shorter than the horizon gives %+v", rows)
	}
}

func TestSkillIsAgainstTheBestBaselineAfterLead0(t *testing.T) {
	set := longRecord(30, 2, 1, func(k, _ int) float64 { return float64(k) })
	set.Trajectories = slices.Repeat(set.Trajectories, 3)
	for _, protocol := range []string{"horizon", "starts", "steps", "apebench"} {
		settings := score.Settings{Protocol: protocol, Observed: []float64{1}}
		rows := slices.Concat(split(t, extrapolating("model", false, set, 0.75), set, settings),
			split(t, extrapolating("poor", true, set, 0), set, settings), split(t, extrapolating("good", true, set, 0.5), set, settings))
		score.AddSkill(rows)
		for _, row := range rows {
			want := map[string]score.Number{"model": 0.75, "poor": -3, "good": 0}[row.Model]
			if s := row.Skill; s == nil || s.Against != "good" || s.Value != want || !(math.Abs(float64(s.Low-want)) < 1e-9) {
				t.Errorf("%s, %s of %s: got %+v, want %v", protocol, row.Window, row.Model, s, want)
			}
		}
	}
}

// On a random walk, drifting up and down are equally good, and overlapping starts share most of their error.
func TestTheIntervalAllowsForOverlap(t *testing.T) {
	const trials = 100
	random, held := rand.New(rand.NewPCG(1, 2)), 0
	for range trials {
		var walk float64
		set := longRecord(72, 1, 1, func(_, _ int) float64 { walk += random.NormFloat64(); return walk })
		settings := score.Settings{Protocol: "starts", Observed: []float64{1}, Horizon: 12}
		rows := append(split(t, extrapolating("up", false, set, 0.1), set, settings), split(t, extrapolating("down", true, set, -0.1), set, settings)...)
		if score.AddSkill(rows); rows[0].Skill.Low < 0 && 0 < rows[0].Skill.High {
			held++
		}
	}
	if held < 88 || held == trials {
		t.Errorf("the 95%% interval held the true skill %d times in %d", held, trials)
	}
}

func TestBandsCoverNewData(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	spreading := func(k, channel int) float64 { return float64(k*(1+9*channel)) * random.NormFloat64() }
	validation, test := longRecord(4, 20000, 2, spreading), longRecord(4, 5000, 2, spreading)
	subject, settings := extrapolating("still", false, validation, 0), score.Settings{Protocol: "apebench", Observed: []float64{1, 0.1}}
	bands, err := score.Calibrate(t.Context(), subject, validation, settings)
	if text, _ := json.Marshal(bands); err != nil || json.Unmarshal(text, &subject.Bands) != nil {
		t.Fatal(err)
	}
	if got := subject.Bands.HalfWidth(2.5, 1, 0.3); math.Abs(got/(25*1.645)-1) > 0.03 {
		t.Errorf("the half-width is %v, want 1.645 standard deviations of 25", got)
	}
	if late, sparse := bands.HalfWidth(4, 0, 1), bands.HalfWidth(1, 0, 0.01); bands.Leads() != 3 || !math.IsNaN(late) || !math.IsNaN(sparse) {
		t.Errorf("beyond what was calibrated, the half-widths are %v and %v", late, sparse)
	}
	for _, row := range split(t, subject, test, settings) {
		if row.Coverage == nil || math.Abs(*row.Coverage-0.9) > 0.01 {
			t.Errorf("got %+v", row)
		}
	}
}

type assimilator struct{ toytest.Formula }

func (assimilator) Assimilates() bool { return true }

func TestNoisyMovingSensors(t *testing.T) {
	set := longRecord(5, 4000, 1, func(k, _ int) float64 { return float64(10 * (k % 2)) }) // the spread is 5
	var requests []models.Request
	recorder := toytest.Formula{Values: func(r models.Request) []float32 {
		requests = append(requests, r)
		return make([]float32, len(r.Times)*len(r.Points))
	}}
	for _, model := range []models.Model{recorder, assimilator{recorder}} {
		subject := score.Subject{Model: model, Task: models.NewTask(set, 4, 1)}
		split(t, subject, set, score.Settings{Protocol: "horizon", Observed: []float64{0.5}, Noise: 0.1, Window: 3})
	}
	plain, window := requests[0], requests[1].Window
	if plain.Window != nil || !slices.Equal(plain.Times, []float64{2, 3, 4}) || !slices.Equal(plain.Seen.Values, requests[1].Seen.Values) {
		t.Error("both models must start from the same readings of frame 2")
	}
	if len(window.Earlier) != 2 || window.Noise[0] != 0.5 || slices.Equal(window.Earlier[0].Points, window.Earlier[1].Points) {
		t.Fatal("the window must hold two more frames, each at its own points")
	}
	for k, readings := range append(window.Earlier, plain.Seen) {
		var values []float64
		for _, v := range readings.Values {
			values = append(values, float64(v))
		}
		if mean, spread := stat.MeanStdDev(values, nil); len(values) != 2000 || math.Abs(mean-float64(10*(k%2))) > 0.05 || math.Abs(spread-0.5) > 0.03 {
			t.Errorf("frame %d has %d readings of %v ± %v", k, len(values), mean, spread)
		}
	}
	if slices.Max(set.Trajectories[0].Frame(2)) != 0 {
		t.Error("the noise reached the truth")
	}
}

func TestCorrelationTimeIsInTheUnitOfTheFile(t *testing.T) {
	set := longRecord(4, 2, 1, func(k, _ int) float64 { return float64(k) })
	set.Clock.Seconds = 0.5
	rows := split(t, extrapolating("still", false, set, 0), set, score.Settings{Protocol: "starts", Observed: []float64{1}, Channels: true})
	if got := rows[0].Channels[0].CorrelationTime; got != 6 {
		t.Errorf("3 seconds are %v half seconds", got)
	}
}
