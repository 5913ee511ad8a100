package results_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/experiments"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/results"
	"github.com/fieldcast/fieldcast/experiments/internal/toytest"
)

func TestMain(m *testing.M) { toytest.Main(m) }

func compare(t *testing.T, dir, preset string, overrides ...string) *results.Results {
	t.Helper()
	c, err := config.Load(preset, overrides...)
	if err != nil {
		t.Fatal(err)
	}
	found, err := experiments.Lab{}.Compare(t.Context(), c, dir)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestAFileWithEmptyFirstFramesGetsItsTable(t *testing.T) {
	var text strings.Builder
	text.WriteString("run,t,x,u\n")
	for i := range 4 * 12 * 3 {
		n, k, x := i/36, i/3%12, i%3
		value := fmt.Sprint(30 + n - k + x)
		if k == 0 {
			value = "NaN"
		}
		fmt.Fprintf(&text, "%d,%d,%d,%s\n", n, k, x, value)
	}
	path := toytest.WriteText(t, "late.csv", text.String())
	for _, protocol := range []string{"horizon", "steps", "apebench"} {
		table := compare(t, t.TempDir(), "custom", "data.path="+path, "models=toy", "toy.size=1", "train.budget=0s", "score.protocol="+protocol).Tables()[0]
		if !strings.HasSuffix(table.Title, "(train: 2 started after empty frames; test: 1 started after empty frames)") || table.Rows[0][2].Value == nil {
			t.Errorf("%s: got the table %v", protocol, table)
		}
	}
}

func TestRefiningKeepsGridModels(t *testing.T) {
	found := compare(t, t.TempDir(), "diffusion", toytest.Overrides("models=resnet", "resnet.steps=1", "score.observed=1", "score.refine=2")...)
	if row, ok := (results.Line{Model: "resnet", Observed: 1}).Find(found.Finer, "t_out test"); !ok || !results.Finite(row.MSE) {
		t.Errorf("the rows on the finer grid are %v", found.Finer)
	}
}

func TestOnlyScoredTrajectoriesAreGenerated(t *testing.T) {
	dir, cache := t.TempDir(), t.TempDir()
	compare(t, dir, "burgers-1d", "models=persistence", "train.budget=0s", "data.train=2", "score.trajectories=3")
	run, err := experiments.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("FIELDCAST_CACHE", cache)
	found, err := experiments.Lab{}.Evaluate(t.Context(), run, "")
	if err != nil {
		t.Fatal(err)
	}
	if title := found.Tables()[0].Title; title != "burgers-1d: geometric-mean nRMSE (test: 3 of 30 trajectories)" {
		t.Errorf("got the title %q", title)
	}
	if files, _ := filepath.Glob(filepath.Join(cache, "*.f32")); len(files) != 1 || !strings.Contains(files[0], "-test-3x101-") {
		t.Errorf("generated %v", files)
	}
}
