package experiments

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/folder"
	"github.com/fieldcast/fieldcast/experiments/internal/preflight"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
	"github.com/fieldcast/fieldcast/experiments/internal/results"
	"github.com/fieldcast/fieldcast/experiments/internal/toytest"
)

func TestKeysOfFilesAndSolversDoNotMix(t *testing.T) {
	_, err := config.Load("diffusion", "data.axes=NTXY")
	toytest.WantError(t, err, "data.axes applies to data from a file")
	_, err = config.Load("diffusion", "data.path=u.npy", "data.diffusivity=1")
	toytest.WantError(t, err, "data.diffusivity does not apply to data from a file")
}

func trainOnReadings(t *testing.T) (*Run, *Results) {
	t.Helper()
	dir := t.TempDir()
	found, err := Lab{}.Compare(t.Context(), toytest.Custom(t, toytest.WriteReadings(t, 3)), dir)
	if err != nil {
		t.Fatal(err)
	}
	run, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return run, found
}

func TestScaleAndScoresOfAFile(t *testing.T) {
	run, found := trainOnReadings(t)
	// The first three frames of the first two trajectories have the mean 50 + 1 + 1.5.
	if mean := run.checkpoints["mean"].Task.Scale.Mean; mean[0] != 52.5 {
		t.Errorf("the mean is %v, want 52.5", mean)
	}
	row, _ := results.Line{Model: "persistence", Observed: 1}.Find(found.Rows, "t_in test")
	if row.MSE != 5.0/3 || len(row.Channels) != 1 || row.Channels[0].Name != "u" {
		t.Errorf("persistence scores %+v, want an MSE of 5/3 in the channel u", row)
	}
	other := toytest.WriteText(t, "other.csv", "run,t,x,u,nu\n0,0,0,1,1\n0,1,0,1,1\n1,0,0,1,1\n1,1,0,1,1\n2,0,0,1,1\n2,1,0,1,1\n")
	_, err := Lab{}.Evaluate(t.Context(), run, "", "data.path="+other)
	toytest.WantError(t, err, "the model was trained on u on a grid of 4x3")
}

func TestInspectPrintsAConfigThatLoads(t *testing.T) {
	for name, want := range map[string][]string{
		"fields.npz":  {"[2 3 4 5]", "11234", "0 to 2 in 3 frames, uneven", "fields: [u, vx+vy]"},
		"fortran.npy": {"float64", "NXYT", "if NTXY is right"},
	} {
		var text strings.Builder
		if err := (Lab{}).Inspect(&text, formats.Options{Path: "../datasets/formats/testdata/" + name}); err != nil {
			t.Fatal(err)
		}
		for _, part := range want {
			if !strings.Contains(text.String(), part) {
				t.Errorf("no %q in\n%s", part, &text)
			}
		}
		_, suggested, _ := strings.Cut(text.String(), "\n\n# A config")
		c, err := config.Load(toytest.WriteText(t, "flow.yaml", "#"+suggested))
		if err == nil {
			_, err = preflight.Open(t.Context(), progress.Log{}, &c, nil)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestChangedDataIsRefusedAndMovedDataIsNot(t *testing.T) {
	path, dir := toytest.WriteReadings(t, 4), t.TempDir()
	original, _ := os.ReadFile(path)
	check := func(path string) []error {
		_, compared := Lab{}.Compare(t.Context(), toytest.Custom(t, path), dir)
		_, evaluated := evaluate(t, dir, "", "data.path="+path)
		_, donated := Lab{Donors: []string{dir}}.Compare(t.Context(), toytest.Custom(t, path), t.TempDir())
		return []error{compared, evaluated, donated}
	}
	if err := errors.Join(check(path)...); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, bytes.Replace(original, []byte(",308,"), []byte(",309,"), 1), 0o666); err != nil { // one value of the test split
		t.Fatal(err)
	}
	for _, err := range check(path) {
		toytest.WantError(t, err, "has changed")
	}
	leftover := filepath.Join(dir, "results.json.partial-ABCDEFGH")
	err := errors.Join(os.WriteFile(leftover, nil, 0o666), errors.Join(check(toytest.WriteText(t, "moved.csv", string(original)))...))
	if _, reopened := evaluate(t, dir, ""); err != nil || reopened != nil || folder.Exists(leftover) {
		t.Errorf("after a move: %v, %v, or a partial file is left", err, reopened)
	}
}
