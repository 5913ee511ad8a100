package experiments

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/folder"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
	"github.com/fieldcast/fieldcast/experiments/internal/results"
	"github.com/fieldcast/fieldcast/experiments/internal/runfolder"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/internal/toytest"
	"github.com/fieldcast/fieldcast/experiments/internal/train"
	"github.com/fieldcast/fieldcast/experiments/score"
	"github.com/fieldcast/fieldcast/graphs"
)

func TestMain(m *testing.M) { toytest.Main(m) }

func tiny(t *testing.T, overrides ...string) config.Config {
	t.Helper()
	c, err := config.Load("diffusion", toytest.Overrides(overrides...)...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func compare(t *testing.T, dir string, overrides ...string) *Results {
	t.Helper()
	found, err := Lab{}.Compare(t.Context(), tiny(t, overrides...), dir)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func evaluate(t *testing.T, name, dir string, overrides ...string) (*Results, error) {
	t.Helper()
	run, err := Open(name)
	if err != nil {
		return nil, err
	}
	return Lab{}.Evaluate(t.Context(), run, dir, overrides...)
}

// sameJSON reports whether two values are stored alike.
func sameJSON[T any](t *testing.T, a, b T) bool {
	t.Helper()
	first, errFirst := json.Marshal(a)
	second, errSecond := json.Marshal(b)
	if err := errors.Join(errFirst, errSecond); err != nil {
		t.Fatal(err)
	}
	return slices.Equal(first, second)
}

func onStep(t *testing.T, f func(step int)) {
	toytest.OnStep = f
	t.Cleanup(func() { toytest.OnStep = nil })
}

func mustNotTrain(t *testing.T) {
	onStep(t, func(int) { t.Fatal("a finished model was trained again") })
}

func TestCompareLearnsAndEvaluateAgrees(t *testing.T) {
	dir := t.TempDir()
	found := compare(t, dir)
	if want := (2 + 1 + 1) * 2 * 2; len(found.Rows) != want {
		t.Fatalf("got %d rows, want %d", len(found.Rows), want)
	}
	toy, _ := results.Line{Model: "toy", Observed: 1}.Find(found.Rows, "t_in test")
	persistence, _ := results.Line{Model: "persistence", Observed: 1}.Find(found.Rows, "t_in test")
	if !(toy.MSE > 0 && toy.MSE < persistence.MSE) {
		t.Errorf("the toy's error is %g and persistence's %g", toy.MSE, persistence.MSE)
	}
	for _, name := range []string{"config.yaml", "error.png", "toy-train.png", "toy-test.png", "toy.gif", "toy.metrics.jsonl"} {
		if !folder.Exists(filepath.Join(dir, name)) {
			t.Errorf("the run has no %s", name)
		}
	}
	mustNotTrain(t)
	saved, err := results.Read(dir)
	if err != nil || !sameJSON(t, saved.Rows, found.Rows) || !reflect.DeepEqual(compare(t, dir).Rows, found.Rows) {
		t.Errorf("results.json or a second run differs from the first (%v)", err)
	}
	for _, name := range []string{dir, filepath.Join(dir, "toy.safetensors")} {
		again, err := evaluate(t, name, "", "data.test=3", "score.observed=1,0.5")
		if err != nil {
			t.Fatal(err)
		}
		if row, _ := (results.Line{Model: "toy", Observed: 1}).Find(again.Rows, "t_in test"); !reflect.DeepEqual(row, toy) {
			t.Errorf("evaluate %s gave %v, and compare %v", name, row, toy)
		}
	}
}

func TestSubsetsAreRunsOnLessData(t *testing.T) {
	dir, alone := t.TempDir(), compare(t, t.TempDir(), "data.train=2")
	found := compare(t, dir, "train.subsets=2,1000")
	if reflect.DeepEqual(found.Rows, alone.Rows) {
		t.Error("the main run saw only the subset")
	}
	mustNotTrain(t)
	saved, readErr := results.Read(dir)
	again, err := evaluate(t, dir, t.TempDir())
	if err := errors.Join(readErr, err); err != nil {
		t.Fatal(err)
	}
	for name, r := range map[string]*Results{"compare": found, "the folder": saved, "evaluate": again} {
		if len(r.Subsets) != 1 {
			t.Fatalf("%s has %d subsets, want 1", name, len(r.Subsets))
		}
		for _, want := range alone.Rows {
			if got, _ := results.LineOf(want).Find(r.Subsets[0].Rows, Column(want)); !sameJSON(t, got, want) {
				t.Errorf("%s has the subset's row %v, want %v", name, got, want)
			}
		}
		if all := r.Tables(); !strings.HasSuffix(all[len(all)/2].Title, "error, with 2 training trajectories") {
			t.Errorf("%s titles the subset's errors %q", name, all[len(all)/2].Title)
		}
	}
}

func TestResumingGivesTheSameBits(t *testing.T) {
	want, dir := compare(t, t.TempDir()), t.TempDir()
	var steps []int
	for _, stop := range []int{7, 25} {
		ctx, cancel := context.WithCancel(t.Context())
		onStep(t, func(step int) {
			if steps = append(steps, step); step == stop {
				cancel()
			}
		})
		if _, err := (Lab{}).Compare(ctx, tiny(t), dir); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v, want a cancellation", err)
		}
		cancel()
	}
	if got := compare(t, dir); !reflect.DeepEqual(got.Rows, want.Rows) {
		t.Error("the resumed run scores differently")
	}
	if len(steps) != toytest.Steps || len(runfolder.ReadMetrics(dir, "toy")) != toytest.Steps {
		t.Errorf("took the steps %v and logged %d", steps, len(runfolder.ReadMetrics(dir, "toy")))
	}
	run, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	toytest.WantError(t, run.checkpoints["toy"].Restore([]*graphs.Tensor{graphs.NewTensor("momentum", 1)}), "lacks")
}

func TestOtherSettingsNeverOverwriteARun(t *testing.T) {
	dir := t.TempDir()
	compare(t, dir)
	before, _ := os.ReadFile(filepath.Join(dir, runfolder.ConfigFile))
	for _, override := range []string{"seed=1", "data.train=5", "data.seed=2", "data.diffusivity=0.02", "data.test_seed=1"} {
		_, err := Lab{}.Compare(t.Context(), tiny(t, "models=mean", override), dir)
		key, _, _ := strings.Cut(override, "=")
		toytest.WantError(t, err, key+"=", "--out")
	}
	if after, _ := os.ReadFile(filepath.Join(dir, runfolder.ConfigFile)); string(after) != string(before) {
		t.Error("a refused run changed config.yaml")
	}
	_, err := evaluate(t, dir, dir, "data.test_seed=5")
	toytest.WantError(t, err, "data.test_seed=0, not 5")
	_, err = evaluate(t, dir, "", "seed=5")
	toytest.WantError(t, err, "seed was fixed at 0")

	compare(t, dir, "models=mean")
	if saved, _ := results.Read(dir); !slices.ContainsFunc(saved.Rows, func(r score.Row) bool { return r.Model == "toy" }) {
		t.Error("scoring one model dropped another's rows")
	}
	if compare(t, dir, "score.splits=validation"); !folder.Exists(filepath.Join(dir, "results-1.json")) {
		t.Error("scoring another split lost the results")
	}
}

func TestForeignFilesAreKept(t *testing.T) {
	for _, name := range []string{runfolder.ConfigFile, "results.json", "toy.safetensors"} {
		path := filepath.Join(t.TempDir(), name)
		if err := folder.WriteFile(path, []byte("mine")); err != nil {
			t.Fatal(err)
		}
		_, err := Lab{}.Compare(t.Context(), tiny(t), filepath.Dir(path))
		if toytest.WantError(t, err, name); !folder.Exists(path) {
			t.Errorf("%s is gone", name)
		}
	}
}

func TestDivergenceStopsTheRun(t *testing.T) {
	_, err := Lab{}.Compare(t.Context(), tiny(t, "seed=13"), t.TempDir())
	if toytest.WantError(t, err, "step 21", "learning rate"); !errors.Is(err, train.ErrDiverged) {
		t.Errorf("%v is not ErrDiverged", err)
	}
}

func TestImpossibleRunsAreRefusedBeforeAnyWork(t *testing.T) {
	for _, test := range [][]string{
		{"data.train", "data.train=9000000", "data.grid=[512,512]"},
		{"enf.batch=4096", "models=enf", "enf.batch=4096", "enf.points=65536", "enf.latents=256", "enf.hidden=2048"},
		{"data.test is 0", "data.test=0"},
		{"data.history", "data.history=3"},
		{"data.initial", "data.initial=absent.npy"},
		{"score.rollout", "score.rollout=1"},
	} {
		dir := filepath.Join(t.TempDir(), "run")
		_, err := Lab{}.Compare(t.Context(), tiny(t, test[1:]...), dir)
		if toytest.WantError(t, err, test[0]); folder.Exists(dir) {
			t.Errorf("%v made its folder", test[1:])
		}
	}
	file := filepath.Join(t.TempDir(), "file")
	if err := folder.WriteFile(file, nil); err != nil {
		t.Fatal(err)
	}
	_, err := Lab{}.Compare(t.Context(), tiny(t), filepath.Join(file, "run"))
	toytest.WantError(t, err, "--out")
}

func TestValidationNeverTouchesTestData(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("FIELDCAST_CACHE", cache)
	compare(t, t.TempDir(), "score.splits=validation")
	test, _ := filepath.Glob(filepath.Join(cache, "*-test-*"))
	validation, _ := filepath.Glob(filepath.Join(cache, "*-validation-*"))
	if len(test) > 0 || len(validation) == 0 {
		t.Errorf("generated %v and %v", test, validation)
	}
}

func TestProbes(t *testing.T) {
	dir := t.TempDir()
	compare(t, dir)
	found, err := evaluate(t, dir, "", "score.observed=1", "score.refine=2", "score.subframes=2", "score.rollout=9")
	if err != nil {
		t.Fatal(err)
	}
	for _, a := range found.Equivariance {
		if exact := a.Model != "mean"; exact != (a.Error < 1e-6) {
			t.Errorf("%s under %s has the error %g", a.Model, a.Family, a.Error)
		}
	}
	in, _ := results.Line{Model: "toy", Observed: 1}.Find(found.Finer, "t_in test")
	out, _ := results.Line{Model: "toy", Observed: 1}.Find(found.Finer, "t_out test")
	if len(found.Equivariance) != 9 || len(in.ByFrame) != 5 || len(out.ByFrame) != 6 {
		t.Errorf("got %d equivariance errors and %d+%d half frames, want 9 and 5+6", len(found.Equivariance), len(in.ByFrame), len(out.ByFrame))
	}
	if r := found.Rollouts; len(r) != 3 || !(r[0].Worst > r[0].MSE && r[0].Worst < 3*r[0].MSE) {
		t.Errorf("the rollouts of 3 trajectories are %v", r)
	}
}

func TestGenerate(t *testing.T) {
	dir := t.TempDir()
	if err := (Lab{}).Generate(t.Context(), tiny(t), dir); err != nil {
		t.Fatal(err)
	}
	toytest.WantError(t, Lab{}.Generate(t.Context(), tiny(t, "data.seed=1"), dir), "data.seed=0, not 1")

	first, err := source.NewSolver(progress.Log{}, tiny(t).Data)
	if err != nil {
		t.Fatal(err)
	}
	want, err := first.Load(t.Context(), source.Part{Split: "test", Count: 3, Frames: 6})
	if err != nil {
		t.Fatal(err)
	}
	starts, initial := source.Head(want, 0), filepath.Join(dir, "initial.npy")
	starts.Trajectories = nil
	for _, trajectory := range want.Trajectories {
		starts.Trajectories = append(starts.Trajectories, trajectory.Window(0, 1))
	}
	if err := formats.Write(initial, starts); err != nil {
		t.Fatal(err)
	}
	evolved := t.TempDir()
	if err := (Lab{}).Generate(t.Context(), tiny(t, "data.initial="+initial, "data.grid=[64,64]"), evolved); err != nil {
		t.Fatal(err)
	}
	shape, got, err := formats.LoadArray(filepath.Join(evolved, "test.npy"))
	if err != nil || !slices.Equal(shape, []int{3, 6, 12, 12, 1}) || folder.Exists(filepath.Join(evolved, "train.npy")) {
		t.Fatalf("got the shape %v (%v), or a train.npy", shape, err)
	}
	for i, v := range want.Trajectories[0].Values {
		if miss := got[i] - float64(v); miss*miss > 1e-10 {
			t.Fatalf("value %d evolved to %g, want %g", i, got[i], v)
		}
	}
}
