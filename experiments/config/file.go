package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/viper"

	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/datasets/solvers"
)

// File returns the options that read the data's file.
func (d Data) File() formats.Options {
	o := d.Options
	o.Step = d.FrameTime
	return o
}

// makeWay clears what a layer of settings supersedes. Naming a file drops the PDE and its counts,
// and naming a number of steps drops the budget.
func (c *Config) makeWay(v *viper.Viper) {
	if v.GetString("data.path") != "" && c.Data.Name != "" {
		c.Data.Settings, c.Data.Train, c.Data.Validation, c.Data.Test = solvers.Settings{}, 0, 0, 0
		c.Score.Channels = true
	}
	if slices.ContainsFunc(c.Keys(), func(k Key) bool { return strings.HasSuffix(k.Name, ".steps") && v.Get(k.Name) != nil }) {
		c.Train.Budget = 0
	}
}

// validate refuses the keys of a file on generated data, and those of a solver on a file.
func (d Data) validate() error {
	if d.Name != "" && d.Path == "" {
		if key, found := firstSet(&d.Options); found {
			return fmt.Errorf("%s applies to data from a file: set data.path, or remove it", key)
		}
		if d.Cut != 0 {
			return errors.New("data.cut applies to data from a file: set data.path, or remove it")
		}
		return d.Validate()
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
func firstSet[T any](section *T) (name string, found bool) {
	for _, k := range keysOf(reflect.ValueOf(section).Elem(), "data.", "") {
		if k.IsList() && k.value.Len() > 0 || !k.IsList() && !k.value.IsZero() {
			return k.Name, true
		}
	}
	return "", false
}

// Set changes one key, and nothing else.
func (c *Config) Set(name, value string) error {
	key, err := c.Key(name)
	if err != nil {
		return err
	}
	return key.set(value)
}
