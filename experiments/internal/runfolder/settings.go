package runfolder

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/checkpoint"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
)

// testKeys choose the test data. With data.validation, they are the keys under "data" that training never reads.
var testKeys = []string{"data.test", "data.test_seed", "data.initial"}

func heldOut(key string) bool { return key == "data.validation" || slices.Contains(testKeys, key) }

// trains reports whether the named model's weights depend on a key.
func trains(model string, key keys.Key) bool {
	return key.Name == "seed" || key.Name == "train.budget" || key.Section() == model || key.Section() == "data" && !heldOut(key.Name)
}

// OnlyScores reports whether a key may change when a trained model is scored again.
func OnlyScores(key string) bool {
	return strings.HasPrefix(key, "score.") || heldOut(key) || slices.Contains([]string{"models", "workers", "data.frames", "data.path"}, key)
}

// Trained returns the settings that the named model's weights depend on, for its checkpoint.
func Trained(c *config.Config, model string) map[string]string {
	return slices.DeleteFunc(keys.Of(c), func(k keys.Key) bool { return !trains(model, k) }).Values()
}

// Adopt gives c the settings that a checkpoint's model was trained with. A data.path that c has
// stays, as files may move: they are known by their content.
func Adopt(c *config.Config, file *checkpoint.File) error {
	stored, err := config.FromValues(file.Settings)
	if err != nil {
		return fmt.Errorf("the checkpoint of %s has a setting that cannot be read: %w", file.Model, err)
	}
	d := &stored.Data
	if d.Path != "" {
		d.Path = cmp.Or(c.Data.Path, d.Path)
	}
	d.Validation, d.Test, d.TestSeed, d.Initial = c.Data.Validation, c.Data.Test, c.Data.TestSeed, c.Data.Initial
	c.Seed, c.Train.Budget, c.Data, c.Settings = stored.Seed, stored.Train.Budget, *d, maps.Clone(c.Settings)
	c.Settings[file.Model] = stored.Settings[file.Model]
	return nil
}
