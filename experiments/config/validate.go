package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-playground/validator/v10"

	"github.com/fieldcast/fieldcast/experiments/models"
)

var bounds = validator.New()

// Validate returns the first fault of c, naming the key and the remedy.
func (c *Config) Validate() error {
	if faults, ok := errors.AsType[validator.ValidationErrors](bounds.Struct(c)); ok {
		fault := faults[0]
		path, _, isItem := strings.Cut(fault.StructNamespace(), "[")
		keys := c.Keys()
		key := keys[slices.IndexFunc(keys, func(k Key) bool { return k.path == path })]
		subject := "it"
		if isItem {
			subject = "each item"
		} else if key.IsList() && fault.Param() != "" {
			subject = "its length"
		}
		return fmt.Errorf("%s=%s: %s must be %s", key.Name, key, subject, demand(keys, key, fault.Tag(), fault.Param()))
	}
	for _, name := range c.Models {
		if _, err := models.Find(name); err != nil {
			return fmt.Errorf("models: %w", err)
		}
	}
	return c.Data.validate()
}

// demand puts one rule of a key's validate tag into words.
func demand(keys []Key, key Key, rule, parameter string) string {
	rule, comparesKeys := strings.CutSuffix(rule, "field")
	if comparesKeys {
		sibling := key.path[:strings.LastIndex(key.path, ".")+1] + parameter
		if i := slices.IndexFunc(keys, func(k Key) bool { return k.path == sibling }); i >= 0 {
			parameter = keys[i].Name
		}
	}
	switch rule {
	case "min", "gte":
		return "at least " + parameter
	case "max", "lte":
		return "at most " + parameter
	case "gt":
		return "above " + parameter
	case "lt":
		return "below " + parameter
	case "len", "eq":
		return parameter
	case "oneof":
		return "one of " + strings.Join(strings.Fields(parameter), ", ")
	case "unique":
		return "free of repeats"
	case "required":
		return "given"
	}
	return strings.TrimSpace(rule + " " + parameter)
}
