package runfolder

import (
	"testing"

	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/checkpoint"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
)

func TestAdoptTakesOnlyWhatTrainingDependsOn(t *testing.T) {
	then, err := config.Load("navier-stokes", "seed=3", "data.history=2", "data.test_seed=4", "workers=5")
	if err != nil {
		t.Fatal(err)
	}
	stored := Trained(&then, "mean")
	delete(stored, "data.history") // as if a later release had added it
	now := config.Defaults()
	now.Data.History = 7
	if err := Adopt(&now, &checkpoint.File{Header: checkpoint.Header{Model: "mean", Settings: stored}}); err != nil {
		t.Fatal(err)
	}
	if now.Seed != 3 || now.Data.Name != "navier-stokes" || now.Data.History != 1 || now.Data.TestSeed != 0 || now.Workers != 0 {
		t.Errorf("got\n%s", keys.Of(&now).YAML())
	}
}
