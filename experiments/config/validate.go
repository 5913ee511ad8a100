package config

import (
	"errors"
	"fmt"

	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// Validate returns the first fault of c, naming the key and the remedy.
func (c *Config) Validate() error {
	if err := keys.Validate(c); err != nil {
		return err
	}
	for _, name := range c.Models {
		if _, err := models.Find(name); err != nil {
			return fmt.Errorf("models: %w", err)
		}
	}
	if c.Data.Viscosity != c.Data.viscosity() {
		return errors.New("the field Data.Viscosity only reports a key: change it with With(\"data.viscosity=...\")")
	}
	return c.Data.validate()
}

// validate refuses the keys of a file on generated data, and those of a solver on a file.
func (d Data) validate() error {
	if d.Name != "" && d.Path == "" {
		if key, found := firstSet(&d.Options); found {
			return fmt.Errorf("%s applies to data from a file: set data.path, or remove it", key)
		}
		if d.Cut != 0 || d.ValidationPath != "" {
			return errors.New("data.cut and data.validation_path apply to data from a file: set data.path, or remove them")
		}
		_, err := d.PDE()
		return err
	}
	solver := d.Settings
	solver.Frames, solver.FrameTime = 0, 0
	switch key, found := firstSet(&solver); {
	case found:
		return fmt.Errorf("%s applies to a generated dataset, not to a file: remove it", key)
	case d.Initial != "" || d.TestSeed != 0:
		return errors.New("data.initial and data.test_seed apply to a generated dataset, not to a file: remove them")
	case d.Frames < 0 || d.FrameTime < 0:
		return errors.New("data.frames and data.frame_time cannot be negative: give 0 to follow the file")
	}
	return nil
}

// firstSet returns the first key of a part of the data section that is not empty.
func firstSet[T any](part *T) (name string, found bool) {
	for _, k := range keys.Of(part) {
		if !k.IsEmpty() {
			return "data." + k.Name, true
		}
	}
	return "", false
}
