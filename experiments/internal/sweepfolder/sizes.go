package sweepfolder

import (
	"maps"
	"slices"

	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
)

// KeepSizes records the settings that train.auto_size chose for the run's config.
func (run *Run) KeepSizes(c *config.Config) {
	sizes := chosenSizes(c)
	maps.Copy(run.Settings, sizes)
	run.Settings["data.history"] = keys.Of(c).Values()["data.history"] // which a record or train.from may settle
	run.Sized, run.config = slices.Sorted(maps.Keys(sizes)), c
}

// chosenSizes returns the settings of a config that train.auto_size chose.
func chosenSizes(c *config.Config) map[string]string {
	values, sizes := keys.Of(c).Values(), map[string]string{}
	for _, key := range slices.Concat(slices.Collect(maps.Values(c.Sized))...) {
		sizes[key] = values[key]
	}
	return sizes
}

// keepOldSizes gives each run the sizes that it has in an older plan, which another release may have made. A new run
// takes those of an old one that would now be sized as it is, so that an added seed trains the same model as the others.
func (p *Plan) keepOldSizes(old *Plan) error {
	choices := map[string]map[string]string{} // this release's, by run
	for _, run := range p.Runs {
		choices[run.Name] = chosenSizes(run.config)
	}
	for i := range p.Runs {
		run := &p.Runs[i]
		was := old.find(run.Name)
		for k := 0; was == nil && k < len(old.Runs); k++ {
			if maps.Equal(choices[old.Runs[k].Name], choices[run.Name]) {
				was = &old.Runs[k]
			}
		}
		if was == nil || !run.config.Train.AutoSize && run.Sized == nil {
			continue
		}
		before, err := config.FromValues(was.Settings) // with defaults for the keys that it predates
		if err != nil {
			return err
		}
		values := keys.Of(&before).Values()
		sized := slices.DeleteFunc(slices.Concat(run.Sized, was.Sized), run.config.Given)
		run.Sized = slices.Compact(slices.Sorted(slices.Values(sized)))
		for _, key := range run.Sized {
			run.Settings[key] = values[key]
		}
	}
	return nil
}
