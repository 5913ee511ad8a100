package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/viper"

	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// version1Constants are the keys that a config of version 1 lists for every PDE, with 0 where one does not apply.
var version1Constants = []string{
	"data.diffusivity", "data.viscosity", "data.forcing", "data.buoyancy", "data.gravity", "data.coriolis", "data.permittivity",
}

// apply sets every key that a layer of settings has a value for.
func (c *Config) apply(layer *viper.Viper) error {
	c.resetSuperseded(layer)
	for _, key := range keys.Of(c) {
		if raw := layer.Get(key.Name); raw != nil {
			if err := key.Set(raw); err != nil {
				return err
			}
			c.given = append(slices.Clip(c.given), key.Name) // copies of c share the array
		}
	}
	c.Data.Viscosity, c.Models = c.Data.viscosity(), slices.Clone(c.Models)
	for i, name := range c.Models {
		c.Models[i] = strings.ToLower(name) // papers write ENF and DINo
	}
	return nil
}

// applyChecked is apply for a layer that a user wrote, in which every key must be known and have a value.
// Which keys are known depends on the PDE, which the layer itself may choose.
func (c *Config) applyChecked(layer *viper.Viper) error {
	badValue := c.apply(layer)
	if _, err := solvers.Defaults(c.Data.Name); err != nil && c.Data.Name != "" {
		return err
	}
	known := keys.Of(c)
	for _, name := range slices.Sorted(slices.Values(layer.AllKeys())) {
		switch _, unknown := known.Find(name); {
		case unknown == nil && layer.Get(name) == nil:
			return fmt.Errorf("%s has no value: give it one, or remove it", name)
		case unknown == nil || layer.Get(name) == nil || name == "extends": // a section may be empty
		case !slices.Contains(version1Constants, name):
			return unknown
		case layer.GetString(name) != "0":
			return fmt.Errorf("%s does not apply to %s: remove it", name, cmp.Or(c.Data.Name, "data from a file"))
		}
	}
	return badValue
}

// resetSuperseded clears what a layer replaces. Naming a file drops the PDE and its counts, naming another
// PDE brings in its standard settings, naming the models allows no other, and naming a number of steps drops the budget.
func (c *Config) resetSuperseded(layer *viper.Viper) {
	if layer.GetString("data.path") != "" && c.Data.Name != "" {
		c.Data.Settings, c.Data.Train, c.Data.Validation, c.Data.Test = solvers.Settings{}, 0, 0, 0
		c.Score.Channels, c.Train.Validate = true, true
	}
	if name := layer.GetString("data.name"); layer.IsSet("data.name") && name != c.Data.Name {
		c.Data.Settings, _ = solvers.Defaults(name) // Validate reports an unknown name
	}
	if layer.Get("models") != nil {
		c.Train.TryGrid = false
	}
	if namesSteps(layer) {
		c.Train.Budget = 0
	}
}

func namesSteps(layer *viper.Viper) bool {
	return slices.ContainsFunc(models.Kinds(), func(k models.Kind) bool { return layer.Get(k.Name+".steps") != nil })
}
