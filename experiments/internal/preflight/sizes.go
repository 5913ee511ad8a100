package preflight

import (
	"context"
	"maps"
	"slices"

	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/checkpoint"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// autoSize lets a model choose the settings that are not given. One that has a checkpoint keeps the
// choice stored there, so that a run resumes even if the model would now choose otherwise.
func autoSize(ctx context.Context, c *config.Config, name string, data source.Source, stored *checkpoint.File) error {
	kind, err := models.Find(name)
	if err != nil || kind.Baseline {
		return err
	}
	chosen := []string{}
	if stored != nil && stored.Sized != nil {
		chosen = slices.DeleteFunc(slices.Clone(stored.Sized), c.Given)
		for _, key := range chosen {
			if err := keys.Of(c).Set(key, stored.Settings[key]); err != nil {
				return err
			}
		}
	} else {
		set, task, err := source.LoadExamples(ctx, c, data)
		if err != nil {
			return err
		}
		before := *c
		c.Settings = maps.Clone(c.Settings)
		c.Settings[name] = kind.Copy(c.Settings[name])
		given := func(key string) bool { return c.Given(name + "." + key) }
		kind.AutoSize(c.Settings[name], task, set, given)
		for _, key := range keys.Of(c).Changed(keys.Of(&before)) {
			chosen = append(chosen, key.Name)
		}
	}
	sized := map[string][]string{}
	maps.Copy(sized, c.Sized)
	sized[name], c.Sized = chosen, sized
	return nil
}
