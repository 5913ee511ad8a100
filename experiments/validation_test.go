package experiments

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/choice"
	"github.com/fieldcast/fieldcast/experiments/internal/preflight"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
	"github.com/fieldcast/fieldcast/experiments/internal/runfolder"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/internal/toytest"
	"github.com/fieldcast/fieldcast/experiments/score"
)

func recordConfig(t *testing.T, path string, overrides ...string) config.Config {
	t.Helper()
	c, err := config.Load("custom", append([]string{"data.path=" + path, "workers=1"}, overrides...)...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func mustRun(t *testing.T, c config.Config, dir string) (*Run, *Results) {
	t.Helper()
	found, err := Lab{}.Compare(t.Context(), c, dir)
	if err != nil {
		t.Fatal(err)
	}
	run, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return run, found
}

func weightsOf(t *testing.T, run *Run, model string) (values []float32) {
	t.Helper()
	subject, err := run.Model(model)
	if err != nil {
		t.Fatal(err)
	}
	for _, weight := range subject.Model.Weights() {
		values = append(values, weight.Data...)
	}
	return values
}

func TestValidationKeepsTheBestWeightsAndResumesExactly(t *testing.T) {
	c := tiny(t, "train.validate=true", "score.splits=validation")
	run, _ := mustRun(t, c, t.TempDir())
	whole := run.checkpoints["toy"]
	least := math.Inf(1)
	for _, check := range whole.Curve.Checks {
		least = min(least, float64(check.Validation))
	}
	data, err := preflight.Open(t.Context(), progress.Log{}, &c, nil)
	if err != nil {
		t.Fatal(err)
	}
	set, loadErr := data.Load(t.Context(), source.Whole(data, "validation"))
	subject, buildErr := run.Model("toy")
	if err := errors.Join(loadErr, buildErr); err != nil {
		t.Fatal(err)
	}
	if got, err := choice.Error(t.Context(), subject, set, c.Score); got != least || *whole.Kept == toytest.Steps {
		t.Errorf("the weights of step %d have the error %g (%v), and the curve's least is %g, before the end", *whole.Kept, got, err, least)
	}
	for _, stop := range []int{*whole.Kept - 1, *whole.Kept + 1} {
		dir := t.TempDir()
		ctx, cancel := context.WithCancel(t.Context())
		onStep(t, func(step int) {
			if step == stop {
				cancel()
			}
		})
		if _, err := (Lab{}).Compare(ctx, c, dir); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v, want a cancelled run", err)
		}
		resumed, _ := mustRun(t, c, dir)
		if !slices.Equal(weightsOf(t, resumed, "toy"), weightsOf(t, run, "toy")) || !reflect.DeepEqual(resumed.checkpoints["toy"].Curve, whole.Curve) {
			t.Errorf("stopped in step %d, the run ended with other weights or another curve", stop)
		}
	}
}

func TestChecksLeaveTrainingAsItIs(t *testing.T) {
	path := toytest.WriteRecord(t, 0, 60)
	for _, model := range []string{"enf-plus", "fno"} {
		var losses [2]float64
		for i, validate := range []string{"true", "false"} {
			run, _ := mustRun(t, recordConfig(t, path, "models="+model, model+".steps=12", "train.validate="+validate, "score.splits=validation"), t.TempDir())
			losses[i] = runfolder.ReadMetrics(run.name, model)[11].Loss
		}
		if losses[0] != losses[1] {
			t.Errorf("%s ends with the loss %g with validation, and %g without", model, losses[0], losses[1])
		}
	}
}

func TestFromARecordToAForecastWithBands(t *testing.T) {
	path := toytest.WriteRecord(t, 0, 240)
	run, found := mustRun(t, recordConfig(t, path, "models=fno", "fno.steps=10"), t.TempDir())
	if i := slices.IndexFunc(found.Rows, func(r score.Row) bool { return r.Model == "dmd" && r.Split == "test" }); i < 0 ||
		found.Rows[i].Starts != 30 || found.Rows[i].Skill == nil || found.Rows[i].Coverage == nil {
		t.Errorf("dmd lacks a test row from 30 starts with skill and coverage: %+v", found.Rows)
	}
	var log strings.Builder
	for _, dates := range [][]string{{"1970-01-11T05:00"}, {"1970-01-11T20:00"}} { // the second is beyond the stored bands
		forecast, err := Lab{Log: &log}.Predict(t.Context(), run, Query{Input: formats.Options{Path: path}, Dates: dates, Interval: true})
		if err != nil {
			t.Fatal(err)
		}
		if names := forecast.ChannelNames(); !slices.Equal(names, []string{"t2m", "t2m_lower", "t2m_upper"}) {
			t.Fatalf("the forecast has the channels %v", names)
		}
		f := forecast.Trajectories[0]
		for p := range len(f.Points) / 2 {
			value, lower, upper := f.Values[3*p], f.Values[3*p+1], f.Values[3*p+2]
			want := toytest.Temperature(f.Times[0]/3600, float64(f.Points[2*p]), float64(f.Points[2*p+1]))
			if !(math.Abs(float64(value)-want) < 0.05 && lower <= value && value <= upper && upper-lower < 0.2) {
				t.Fatalf("%s, point %d: got %g in %g to %g, want %g", dates, p, value, lower, upper, want)
			}
		}
	}
	if best := run.choice.Ranking[0].Model; best == "fno" || !strings.Contains(log.String(), "forecasting with "+best) {
		t.Errorf("the best is %s, and predict said %q", best, log.String())
	}
	_, err := Lab{}.Predict(t.Context(), run, Query{Input: formats.Options{Path: path}, Times: []float64{100}, Interval: true})
	toytest.WantError(t, err, "reaches 37 frames ahead")

	lone, err := Open(filepath.Join(run.name, "fno.safetensors"))
	if err == nil {
		_, err = Lab{}.Predict(t.Context(), lone, Query{Input: formats.Options{Path: path}, Interval: true})
	}
	if err != nil {
		t.Errorf("a lone checkpoint gives no bands: %v", err)
	}

	_, err = evaluate(t, run.name, "", "data.test_path="+path)
	toytest.WantError(t, err, "holds the data of another split")
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	again, err := evaluate(t, run.name, "", "data.test_path="+toytest.WriteRecord(t, 1000, 20))
	if err != nil {
		t.Fatal(err)
	}
	if title := again.Tables()[0].Title; strings.Contains(title, path) {
		t.Errorf("the table of a new file names the old one: %s", title)
	}
	for _, row := range again.Rows {
		if row.Split != "test" || row.Window == "leads" && (row.Starts != 10 || row.Coverage == nil) {
			t.Errorf("a new file of 20 frames gave the row %+v", row)
		}
	}
}

func TestCustomTriesAGridModelWhereOneSuits(t *testing.T) {
	record := toytest.WriteRecord(t, 0, 60)
	for _, c := range []struct {
		config config.Config
		want   []string
	}{
		{recordConfig(t, record), []string{"enf-plus", "fno"}},
		{recordConfig(t, record, "models=enf-plus"), []string{"enf-plus"}},
		{recordConfig(t, record, "enf-plus.steps=5"), []string{"enf-plus"}},
		{recordConfig(t, toytest.WriteReadings(t, 5), "data.parameters=nu"), []string{"enf-plus"}}, // a grid of 4x3
	} {
		data, err := preflight.Open(t.Context(), progress.Log{}, &c.config, nil)
		if err != nil {
			t.Fatal(err)
		}
		if data.Close(); !slices.Equal(c.config.Models, c.want) {
			t.Errorf("got the models %v, want %v", c.config.Models, c.want)
		}
	}
}

func TestBenchmarksValidateOnFilesOfOtherLengths(t *testing.T) {
	folder := t.TempDir()
	for i, name := range []string{"a.nc", "b.nc"} {
		if err := os.Rename(toytest.WriteRecord(t, 100*i, 14), filepath.Join(folder, name)); err != nil {
			t.Fatal(err)
		}
	}
	for _, protocol := range []string{"apebench", "relative-l2", "steps"} {
		run, found := mustRun(t, recordConfig(t, filepath.Join(folder, "*.nc"), "models=fno", "fno.steps=4", "score.protocol="+protocol,
			"data.validation_path="+toytest.WriteRecord(t, 300, 17), "data.test_path="+toytest.WriteRecord(t, 400, 31)), t.TempDir())
		file, last := run.checkpoints["fno"], found.Rows[len(found.Rows)-1]
		frames := map[string]int{"apebench": 30, "relative-l2": 21, "steps": 5}[protocol]
		if file.Task.Trajectories != 2 || file.Task.Frames != 14 || file.Kept == nil || len(last.ByFrame) != frames {
			t.Errorf("%s: trained on %d x %d frames, kept step %v, and scored %d frames", protocol, file.Task.Trajectories, file.Task.Frames, file.Kept, len(last.ByFrame))
		}
	}
}

func TestFineTuningKeepsSizesAndScale(t *testing.T) {
	few := []string{"models=fno", "fno.steps=6", "score.splits=validation"}
	origin, _ := mustRun(t, recordConfig(t, toytest.WriteRecord(t, 0, 90), append(few, "fno.width=3", "data.history=2")...), t.TempDir())
	few = append(few, "train.from="+origin.name)
	path, dir := toytest.WriteRecord(t, 1000, 50), t.TempDir()
	c := recordConfig(t, path, append(few, "fno.rate=1e-12")...)
	tuned, _ := mustRun(t, c, dir)
	if was, now := origin.checkpoints["fno"].Task, tuned.checkpoints["fno"].Task; !reflect.DeepEqual(was.Scale, now.Scale) || now.History != 2 {
		t.Errorf("the task went from %+v to %+v", was, now)
	}
	near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-6 }
	if !slices.EqualFunc(weightsOf(t, origin, "fno"), weightsOf(t, tuned, "fno"), near) {
		t.Error("training did not start from the weights of train.from")
	}
	for want, override := range map[string]string{"other sizes": "fno.width=4", "holds no trained dino": "models=dino", "start from 2 frames": "data.history=1"} {
		_, err := Lab{}.Compare(t.Context(), recordConfig(t, path, append(few, override)...), t.TempDir())
		toytest.WantError(t, err, want)
	}
	if err := os.RemoveAll(origin.name); err != nil {
		t.Fatal(err)
	}
	mustRun(t, c, dir) // the run no longer needs its origin
}

func TestARefitNeverJudgesOrCalibratesItself(t *testing.T) {
	c := recordConfig(t, toytest.WriteRecord(t, 0, 60), "models=fno", "fno.steps=80", "fno.width=2", "score.splits=validation")
	run, found := mustRun(t, c, t.TempDir())
	if refit := run.choice.Refits["mean"]; refit == nil || refit.Task.Frames != 49 {
		t.Fatalf("the refit of mean is %+v, want one on the 49 frames up to the end of validation", refit)
	}
	for _, model := range []string{"fno", "mean"} {
		if slices.Equal(weightsOf(t, run, model), weightsOf(t, run.beforeRefit(), model)) {
			t.Errorf("%s forecasts with its weights from before the refit", model)
		}
	}
	data, err := preflight.Open(t.Context(), progress.Log{}, &c, run.checkpoints)
	if err != nil {
		t.Fatal(err)
	}
	defer data.Close()
	subject, err := run.Model("mean")
	subjects := []score.Subject{subject}
	if err := errors.Join(err, run.calibrate(t.Context(), c.Score, data, subjects)); err != nil || !reflect.DeepEqual(subjects[0].Bands, subject.Bands) {
		t.Errorf("calibrating after the refit gave the bands %v (%v), want %v", subjects[0].Bands, err, subject.Bands)
	}
	if again, _ := mustRun(t, c, run.name); !reflect.DeepEqual(again.choice.Ranking, run.choice.Ranking) {
		t.Errorf("a second compare ranks %v, and the first %v", again.choice, run.choice)
	}

	if err := os.RemoveAll(choice.RefitDir(run.name)); err != nil {
		t.Fatal(err)
	}
	sameError := func(a, b score.Row) bool { return a.MSE == b.MSE }
	if without, err := evaluate(t, run.name, ""); err != nil || !slices.EqualFunc(without.Rows, found.Rows, sameError) {
		t.Errorf("the refit changed the scores on validation (%v)", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, err = Lab{Log: cancelAt{"fno: going on", cancel}}.Compare(ctx, c, run.name)
	toytest.WantError(t, err, "fno stopped at step 0")
	if resumed, _ := mustRun(t, c, run.name); !slices.Equal(weightsOf(t, resumed, "fno"), weightsOf(t, run, "fno")) {
		t.Error("a refit that was stopped ended with other weights")
	}
}

// cancelAt is a log that cancels when it is sent a text.
type cancelAt struct {
	text   string
	cancel func()
}

func (c cancelAt) Write(line []byte) (int, error) {
	if strings.Contains(string(line), c.text) {
		c.cancel()
	}
	return len(line), nil
}

func TestFineTuningLowersTheRateOnce(t *testing.T) {
	path, from := toytest.WriteRecord(t, 0, 60), ""
	for _, c := range []struct{ override, want string }{{"fno.rate=0.006", "0.006"}, {"seed=1", "0.002"}, {"seed=2", "0.002"}, {"fno.rate=0.5", "0.5"}} {
		run, _ := mustRun(t, recordConfig(t, path, "models=fno", "fno.steps=1", "score.splits=validation", "train.from="+from, c.override), t.TempDir())
		if from = run.name; run.checkpoints["fno"].Settings["fno.rate"] != c.want {
			t.Errorf("%s: got the rate %s, want %s", c.override, run.checkpoints["fno"].Settings["fno.rate"], c.want)
		}
	}
}

func TestSharesOfObservedPointsCountAlikeOnValidation(t *testing.T) {
	c := recordConfig(t, toytest.WriteRecord(t, 0, 60), "models=fno", "fno.steps=1", "score.splits=validation", "score.observed=1,0.05")
	run, found := mustRun(t, c, t.TempDir())
	product := 1.0
	for _, row := range found.Rows {
		if row.Model == "fno" && row.Window == "leads" {
			product *= float64(row.MSE)
		}
	}
	i := slices.IndexFunc(run.choice.Ranking, func(e choice.Entry) bool { return e.Model == "fno" })
	if got, want := float64(run.choice.Ranking[i].Error), math.Sqrt(product); !(math.Abs(got/want-1) < 1e-9) {
		t.Errorf("fno is ranked by %g, want the geometric mean %g", got, want)
	}
}
