package experiments

import (
	"io/fs"
	"math"
	"path/filepath"
	"testing"

	"github.com/fieldcast/fieldcast/experiments/bundled"
	"github.com/fieldcast/fieldcast/experiments/internal/results"
)

func TestARunFromVersion1StillOpens(t *testing.T) {
	dir := filepath.Join("testdata", "version1")
	then, err := results.Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	now, err := evaluate(t, dir, "")
	if err != nil {
		t.Fatal(err)
	}
	if len(then.Rows) != 8 {
		t.Fatalf("read %d rows, want 8", len(then.Rows))
	}
	for _, want := range then.Rows {
		if got, _ := results.LineOf(want).Find(now.Rows, Column(want)); !(math.Abs(float64(got.MSE/want.MSE)-1) < 1e-4) {
			t.Errorf("%s %s is now %g, and was %g", want.Model, Column(want), got.MSE, want.MSE)
		}
	}
}

func TestBundledWeightsAreFinishedAndSmall(t *testing.T) {
	for _, preset := range []string{"diffusion", "diffusion-3d", "navier-stokes"} {
		run, err := Open(preset)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range toTrain(&run.Config) {
			if _, err := run.Model(name); err != nil || !run.checkpoints[name].Finished() {
				t.Errorf("%s of %s is unfinished, or does not load: %v", name, preset, err)
			}
		}
	}
	total := 0
	files, _ := fs.Glob(bundled.Files, "*/*")
	for _, name := range files {
		content, _ := bundled.Files.ReadFile(name)
		total += len(content)
	}
	if total > 16e6 {
		t.Errorf("the bundled weights take %d bytes, over 16 MB", total)
	}
}
