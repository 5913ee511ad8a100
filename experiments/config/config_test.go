package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/internal/presets"
)

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEveryPresetLoadsAndSurvivesBeingSaved(t *testing.T) {
	for _, preset := range presets.Names() {
		c, err := Read(preset)
		if err == nil && c.Data.Name != "" {
			err = c.Validate()
		}
		if err != nil || presets.Summary(preset) == "" {
			t.Fatalf("%s has the summary %q and the error %v", preset, presets.Summary(preset), err)
		}
		fromFile, err := Read(write(t, t.TempDir(), "saved.yaml", string(keys.Of(&c).YAML())))
		if lost := keys.Of(&c).Differences(keys.Of(&fromFile)); err != nil || lost != nil {
			t.Errorf("%s, through YAML: %v %v", preset, lost, err)
		}
		fromValues, err := FromValues(keys.Of(&c).Values())
		if lost := keys.Of(&c).Differences(keys.Of(&fromValues)); err != nil || lost != nil {
			t.Errorf("%s, through Values: %v %v", preset, lost, err)
		}
	}
}

func TestLaterLayersWin(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "base.toml", "extends = 'navier-stokes'\nseed = 1\n[data]\ntrain = 1\ntest = 1\nvalidation = 1\n")
	path := write(t, dir, "mine.JSON", "\ufeff"+`{"extends": "base.toml", "Data": {"Train": 2e6, "test": 2}, "data.validation": 2}`)
	t.Setenv("FIELDCAST_DATA_TEST", "3")
	t.Setenv("FIELDCAST_DATA_VALIDATION", "3")
	c, err := Load(path, "data.validation=4", "score.observed=0.5, 0.25")
	if err != nil {
		t.Fatal(err)
	}
	got := []int{int(c.Seed), c.Data.Train, c.Data.Test, c.Data.Validation}
	if !slices.Equal(got, []int{1, 2e6, 3, 4}) || c.Data.Viscosity != 1e-3 || !slices.Equal(c.Score.Observed, []float64{0.5, 0.25}) {
		t.Errorf("got %v, viscosity %g and the rates %v", got, c.Data.Viscosity, c.Score.Observed)
	}
}

func TestFaultsNameTheKeyAndTheRemedy(t *testing.T) {
	dir := t.TempDir()
	for _, test := range []struct{ source, override, want string }{
		{"diffusion", "data.trian=3", `did you mean "data.train"`},
		{"diffusion", "test_seed=3", `did you mean "data.test_seed"`},
		{"diffusion", "data.train=2.5", "data.train=2.5: give a whole number"},
		{"diffusion", "data.train=true", "give a whole number"},
		{"diffusion", "data.train=1e30", "give a smaller number"},
		{"diffusion", "data.train=-1", "data.train=-1: it must be at least 0"},
		{"diffusion", "seed=-1", "seed=-1: give a whole number from 0"},
		{"diffusion", "data.diffusivity=NaN", "give a number"},
		{"diffusion", "data.grid=[64]", "data.grid"},
		{"diffusion", "score.observed=0", "each item must be above 0"},
		{"diffusion", "score.splits=[]", "its length must be at least 1"},
		{"diffusion", "models=mean,Mean", "free of repeats"},
		{"diffusion", "models=men", `unknown model "men"`},
		{"diffusion", "train.checkpoint_every=5", "give a duration"},
		{"diffusion", "data.viscosity=1", "does not apply to diffusion"},
		{"diffusion", "data.diffusivity=-1", "data.diffusivity=-1: it must be"},
		{"diffusion", "data.name=heat", "choose one of"},
		{"diffusion", "fno.batch=0", "fno.batch=0: it must be at least 1"},
		{"diffusion", "resnet.dilations=1,0", "each item must be at least 1"},
		{"diffusion", "seed", "write key=value"},
		{"difusion", "seed=0", `did you mean "diffusion"`},
		{write(t, dir, "typo.yaml", "data:\n  trian: 3"), "seed=0", `typo.yaml: unknown key "data.trian"`},
		{write(t, dir, "list.yaml", "seed: [1, 2]"), "seed=0", "give one value"},
		{write(t, dir, "map.yaml", "seed: {a: 2}"), "seed=0", `did you mean "seed"`},
		{write(t, dir, "blank.yaml", "data:\n  train:"), "seed=0", "data.train has no value"},
		{write(t, dir, "empty.toml", ""), "seed=0", "sets no key"},
		{write(t, dir, "loop.yaml", "extends: loop.yaml"), "seed=0", "extends itself"},
		{write(t, dir, "broken.json", "{"), "seed=0", "not valid JSON"},
		{write(t, dir, "notes.txt", ""), "seed=0", "not a config file"},
	} {
		if _, err := Load(test.source, test.override); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s %s: got %v, want %q", test.source, test.override, err, test.want)
		}
	}
}

func TestCopiesShareNoSettings(t *testing.T) {
	base, err := Load("diffusion", "data.viscosity=0.002", "data.name=navier-stokes")
	if err != nil {
		t.Fatal(err)
	}
	changed, err := base.With("data.viscosity=0.01", "resnet.dilations=7")
	want := []string{"data.viscosity=0.002, not 0.01", "resnet.dilations=[1, 2, 1], not [7]"}
	if got := keys.Of(&changed).Differences(keys.Of(&base)); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
	if changed.Settings["dino"] == base.Settings["dino"] {
		t.Error("the copies point to the same settings of dino")
	}
	if changed.Data.Viscosity = 0.5; changed.Validate() == nil {
		t.Error("a viscosity that no solver would read is accepted")
	}
}

func TestStepsAndABudgetAreRefusedTogether(t *testing.T) {
	if _, err := Load("diffusion", "enf.steps=200", "train.budget=1s"); err == nil || !strings.Contains(err.Error(), "remove one or the other") {
		t.Errorf("got %v, want a refusal", err)
	}
}
