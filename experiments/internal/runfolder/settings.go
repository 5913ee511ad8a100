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

// testKeys choose the test data. Training never reads them.
var testKeys = []string{"data.test", "data.test_seed", "data.test_path", "data.initial"}

// validationKeys choose the validation data, which training reads only under train.validate.
var validationKeys = []string{"data.validation", "data.validation_path"}

func heldOut(key string) bool {
	return slices.Contains(validationKeys, key) || slices.Contains(testKeys, key)
}

// trains reports whether the named model's weights depend on a key.
func trains(c *config.Config, model string, key keys.Key) bool {
	if slices.Contains(validationKeys, key.Name) {
		return c.Train.Validate
	}
	return slices.Contains([]string{"seed", "train.budget", "train.validate", "train.from"}, key.Name) ||
		key.Section() == model || key.Section() == "data" && !heldOut(key.Name)
}

// OnlyScores reports whether a key may change when a trained model is scored again.
func OnlyScores(key string) bool {
	return strings.HasPrefix(key, "score.") || heldOut(key) || slices.Contains([]string{"models", "workers", "data.frames", "data.path"}, key)
}

// Trained returns the settings that the named model's weights depend on, for its checkpoint.
func Trained(c *config.Config, model string) map[string]string {
	return slices.DeleteFunc(keys.Of(c), func(k keys.Key) bool { return !trains(c, model, k) }).Values()
}

// Adopt gives c the settings that a checkpoint's model was trained with. The paths that c has
// stay, as files may move: they are known by their content.
func Adopt(c *config.Config, file *checkpoint.File) error {
	stored, err := config.FromValues(file.Settings)
	if err != nil {
		return fmt.Errorf("the checkpoint of %s has a setting that cannot be read: %w", file.Model, err)
	}
	d := &stored.Data
	if d.Path != "" {
		d.Path = cmp.Or(c.Data.Path, d.Path)
	}
	if !stored.Train.Validate {
		d.Validation = c.Data.Validation
	}
	d.ValidationPath = cmp.Or(c.Data.ValidationPath, d.ValidationPath)
	d.Test, d.TestSeed, d.TestPath, d.Initial = c.Data.Test, c.Data.TestSeed, c.Data.TestPath, c.Data.Initial
	c.Train.Validate, c.Train.From = stored.Train.Validate, stored.Train.From
	c.Seed, c.Train.Budget, c.Data, c.Settings = stored.Seed, stored.Train.Budget, *d, maps.Clone(c.Settings)
	c.Settings[file.Model] = stored.Settings[file.Model]
	return nil
}

// PredatesValidation reports whether stored settings are those of a release that had no train.validate.
// Such a run goes on as it began: with no validation, and with no model or baseline that it did not have.
func PredatesValidation(settings map[string]string) bool { return settings["train.validate"] == "" }
