package sweep

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/experiments"
	"github.com/fieldcast/fieldcast/experiments/internal/toytest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// enterReadings moves to a new folder that holds readings.csv.
func enterReadings(t *testing.T) { t.Chdir(filepath.Dir(toytest.WriteReadings(t, 6))) }

func planReadings(t *testing.T, dir, path string) (*Sweep, error) {
	return Plan(t.Context(), experiments.Lab{}, dir, "custom", "data.path="+path, "data.parameters=nu", "models=[toy]", "seed=0,1")
}

// halfDone returns the folder of a sweep over path that has finished one run of its two.
func halfDone(t *testing.T, path string) string {
	t.Helper()
	dir := t.TempDir()
	s, err := planReadings(t, dir, path)
	check(t, err)
	check(t, s.Execute(t.Context(), experiments.Lab{}, Shard{0, 2}))
	return dir
}

// toVersion1 rewrites a sweep over readings.csv as version 1 stored it.
func toVersion1(t *testing.T, dir string) {
	t.Helper()
	s, err := Open(dir)
	check(t, err)
	var runs []map[string]any
	for _, run := range s.plan.Runs {
		run.Settings["data.path"] = "readings.csv"
		runs = append(runs, map[string]any{"name": run.Name, "settings": run.Settings})
	}
	text, err := json.Marshal(map[string]any{"version": 1, "keys": s.plan.Keys, "runs": runs})
	check(t, cmp.Or(err, os.WriteFile(filepath.Join(dir, "sweep.json"), text, 0o666)))
}

func replaceInReadings(t *testing.T, old, with string) {
	t.Helper()
	text, err := os.ReadFile("readings.csv")
	check(t, cmp.Or(err, os.WriteFile("readings.csv", bytes.Replace(text, []byte(old), []byte(with), 1), 0o666)))
}

func TestASweepResumesFromAnyFolder(t *testing.T) {
	for _, version := range []int{1, 2} {
		enterReadings(t)
		dir := halfDone(t, "readings.csv")
		if version == 1 {
			toVersion1(t, dir)
		}
		_, err := planReadings(t, dir, "readings.csv")
		check(t, err)
		t.Chdir(t.TempDir())
		s, err := Open(dir)
		check(t, err)
		steps := countSteps(t)
		check(t, s.Execute(t.Context(), experiments.Lab{}, Shard{}))
		if left := s.pending(Shard{}); left != nil || steps.Load() != toytest.Steps {
			t.Errorf("version %d took %d steps and left %v", version, steps.Load(), left)
		}
	}
}

func TestChangedDataIsRefused(t *testing.T) {
	const trained, tested = "\n0,0,0,0,0,", "\n5,2.5,3,2,508," // the first reading and the last
	for name, c := range map[string]struct {
		path, reading string
		version       int
	}{
		"training data": {"readings.csv", trained, 2},
		"test data":     {"readings.csv", tested, 2},
		"a pattern":     {"*.csv", tested, 2},
		"version 1":     {"readings.csv", trained, 1},
	} {
		t.Run(name, func(t *testing.T) {
			enterReadings(t)
			dir := halfDone(t, c.path)
			if c.version == 1 {
				toVersion1(t, dir)
			}
			changed := c.reading[:len(c.reading)-1] + "9,"
			replaceInReadings(t, c.reading, changed)
			_, planned := planReadings(t, dir, c.path)
			s, err := Open(dir)
			check(t, err)
			_, summarised := s.plan.Summarise()
			_, estimated := s.DryRun(t.Context(), Shard{})
			for _, err := range []error{planned, summarised, estimated, s.Execute(t.Context(), experiments.Lab{}, Shard{})} {
				toytest.WantError(t, err, ".csv has changed", "another --out")
			}
			replaceInReadings(t, changed, c.reading)
			check(t, s.Execute(t.Context(), experiments.Lab{}, Shard{}))
		})
	}
}

func TestMovedDataIsTheSameData(t *testing.T) {
	enterReadings(t)
	dir := halfDone(t, "readings.csv")
	check(t, os.Rename("readings.csv", "moved.csv"))
	s, err := Open(dir)
	check(t, err)
	if summary, err := s.plan.Summarise(); err != nil || summary.Rows == nil {
		t.Errorf("without its data, the sweep has the rows %v (%v)", summary.Rows, err)
	}
	s, err = planReadings(t, dir, "moved.csv")
	check(t, err)
	check(t, s.Execute(t.Context(), experiments.Lab{}, Shard{}))
}

func TestSweptPathsKeepTheirNames(t *testing.T) {
	enterReadings(t)
	s, err := planReadings(t, t.TempDir(), "readings.csv,r*.csv")
	check(t, err)
	summary, err := s.plan.Summarise()
	check(t, err)
	if run := s.plan.Runs[0]; run.Name != "data.path=readings.csv,seed=0" || !slices.Equal(summary.Groups[0].Values, []string{"readings.csv"}) {
		t.Errorf("the run is named %s, and its line %v", run.Name, summary.Groups[0].Values)
	}
}

func TestAddedSeedsKeepTheSizesOfTheOthers(t *testing.T) {
	enterReadings(t)
	dir := halfDone(t, "readings.csv")
	old, err := Open(dir)
	check(t, err)
	toytest.ExtraSize = 1 // as a later release might choose
	t.Cleanup(func() { toytest.ExtraSize = 0 })
	s, err := Plan(t.Context(), experiments.Lab{}, dir, "custom", "data.path=readings.csv", "data.parameters=nu", "models=[toy]", "seed=0,1,2")
	check(t, err)
	for _, run := range s.plan.Runs {
		if got, want := run.Settings["toy.size"], old.plan.Runs[0].Settings["toy.size"]; got != want {
			t.Errorf("%s has the size %s, want %s", run.Name, got, want)
		}
	}
}

// Version 1 chose the dense form of enf-plus for a grid, which now gets the lattice.
func TestASweepOfVersion1KeepsItsDenseModels(t *testing.T) {
	var text strings.Builder
	text.WriteString("trajectory,t,x,u\n")
	for i := range 4 * 6 * 16 {
		fmt.Fprintf(&text, "%d,%d,%d,%g\n", i/96, i/16%6, i%16, math.Sin(0.4*float64(i)))
	}
	t.Chdir(filepath.Dir(toytest.WriteText(t, "readings.csv", text.String())))
	dir := t.TempDir()
	planWith := func(overrides ...string) *Sweep {
		s, err := Plan(t.Context(), experiments.Lab{}, dir, "custom", append(overrides, "data.path=readings.csv", "models=[enf-plus]")...)
		check(t, err)
		return s
	}
	old := planWith("seed=0,1", "enf-plus.modes=[]").plan
	for _, run := range old.Runs {
		delete(run.Settings, "enf-plus.modes")
		delete(run.Settings, "enf-plus.anchors")
	}
	check(t, old.Update(t.Context(), func() {}))
	toVersion1(t, dir)
	for _, run := range planWith("seed=0,1,2").plan.Runs {
		if modes, latents := run.Settings["enf-plus.modes"], run.Settings["enf-plus.latents"]; modes != "[]" || latents != old.Runs[0].Settings["enf-plus.latents"] {
			t.Errorf("%s has the modes %s and %s latents, unlike the stored runs", run.Name, modes, latents)
		}
	}
}
