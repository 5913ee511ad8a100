package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/viper"
)

// heldOut lists the keys under "data" that training never reads.
var heldOut = []string{"data.validation", "data.test", "data.test_seed", "data.initial"}

// trains reports whether the named model's weights depend on a key.
func trains(model, key string) bool {
	section, _, _ := strings.Cut(key, ".")
	return key == "seed" || key == "train.budget" || section == model || section == "data" && !slices.Contains(heldOut, key)
}

// Scores reports whether a key may change when a trained model is scored again.
func Scores(key string) bool {
	return strings.HasPrefix(key, "score.") || slices.Contains(heldOut, key) ||
		slices.Contains([]string{"models", "workers", "data.frames", "data.path"}, key)
}

// Values returns every key's value, as an override would spell it.
func (c *Config) Values() map[string]string {
	values := map[string]string{}
	for _, key := range c.Keys() {
		values[key.Name] = key.String()
	}
	return values
}

// FromValues undoes Values. A key that is newer than they are takes its default.
func FromValues(values map[string]string) (Config, error) {
	c, v := Defaults(), viper.New()
	for name, value := range values {
		v.Set(name, value)
	}
	err := c.apply(v)
	return c, err
}

// Trained returns the Values that the named model's weights depend on, for its checkpoint.
func (c *Config) Trained(model string) map[string]string {
	values := c.Values()
	maps.DeleteFunc(values, func(key, _ string) bool { return !trains(model, key) })
	return values
}

// Adopt gives c the settings that a model was trained with.
func (c *Config) Adopt(model string, trained map[string]string) error {
	stored, err := FromValues(trained)
	if err != nil {
		return fmt.Errorf("the checkpoint of %s has a setting that cannot be read: %w", model, err)
	}
	keys := c.Keys()
	for i, key := range stored.Keys() {
		if trains(model, key.Name) {
			keys[i].value.Set(key.value)
		}
	}
	return nil
}

// Differences lists the keys in which c departs from an older config, as "seed=0, not 1".
func (c *Config) Differences(old *Config) []string {
	var list []string
	keys := c.Keys()
	for i, key := range old.Keys() {
		if was, is := key.String(), keys[i].String(); was != is {
			list = append(list, fmt.Sprintf("%s=%s, not %s", key.Name, was, is))
		}
	}
	return list
}
