package preflight

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/checkpoint"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/internal/machine"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// chooseSizes fills in the settings that are not given, from a model's origin or by its own choice. One that has a
// checkpoint keeps the choice stored there, so that a run resumes even if the model would now choose otherwise.
func chooseSizes(ctx context.Context, c *config.Config, name string, data source.Source, stored, origin *checkpoint.File) error {
	kind, err := models.Find(name)
	if err != nil || kind.Baseline {
		return err
	}
	chosen := []string{}
	switch layout, _ := data.Outline(); {
	case stored != nil && stored.Sized != nil:
		chosen = slices.DeleteFunc(slices.Clone(stored.Sized), c.Given)
		for _, key := range chosen {
			if err := keys.Of(c).Set(key, stored.Settings[key]); err != nil {
				return err
			}
		}
	case origin != nil:
		if chosen, err = inherit(c, origin, layout); err != nil {
			return err
		}
	default:
		set, task, err := source.LoadExamples(ctx, c, data)
		if err != nil {
			return err
		}
		before := *c
		c.Settings = maps.Clone(c.Settings)
		c.Settings[name] = kind.Copy(c.Settings[name])
		given := func(key string) bool { return c.Given(name + "." + key) }
		task.Workers, task.Budget = machine.Workers(c.Workers), c.Train.Budget/time.Duration(len(c.Models))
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
