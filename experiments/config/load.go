package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/viper"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/internal/presets"
)

const (
	maxFileBytes = 1 << 20
	maxExtends   = 16
)

// Load resolves and validates a config. The source is a preset's name or a YAML, TOML or JSON file,
// whose key "extends" may name another source. Later layers win: the defaults, what the source
// extends, the source, FIELDCAST_* environment variables, and overrides of the form key=value.
func Load(source string, overrides ...string) (Config, error) {
	c, err := Read(source)
	if err != nil {
		return c, err
	}
	return c.With(overrides...)
}

// Read returns the defaults as the source changes them, with no environment and no validation.
func Read(source string) (Config, error) {
	c := Defaults()
	err := c.merge(source, ".", 0)
	return c, err
}

// With returns a copy of c, with settings of its own, as the environment and then the overrides change it, validated.
func (c Config) With(overrides ...string) (Config, error) {
	keys.Of(&c).Unshare()
	v := viper.New()
	v.SetEnvPrefix("fieldcast")
	v.SetEnvKeyReplacer(strings.NewReplacer(".", "_", "-", "_"))
	v.AutomaticEnv()
	for _, override := range overrides {
		name, value, err := keys.Split(override)
		if err != nil {
			return c, err
		}
		v.Set(name, value)
	}
	if err := c.applyChecked(v); err != nil {
		return c, err
	}
	if namesSteps(v) && c.Train.Budget > 0 {
		return c, fmt.Errorf("train.budget=%s sets the steps of every model, and steps are given too: remove one or the other", c.Train.Budget)
	}
	return c, c.Validate()
}

// FromValues returns the config that has the given values, each as an override would spell it: the form in
// which results and checkpoints store one. A key that is missing takes its default, and an unknown one is skipped.
func FromValues(values map[string]string) (Config, error) {
	c, v := Defaults(), viper.New()
	v.SetDefault("train.validate", false) // version 1 lacks the key, and did not validate even on a file
	for name, value := range values {
		v.Set(name, value)
	}
	err := c.apply(v)
	return c, err
}

// merge applies a source to c, after whatever it extends. A file's path is relative to dir.
func (c *Config) merge(source, dir string, depth int) error {
	if depth > maxExtends {
		return fmt.Errorf("%s extends itself: break the loop of \"extends\" keys", source)
	}
	v, dir, err := open(source, dir)
	if err != nil {
		return err
	}
	parent := strings.TrimSpace(v.GetString("extends"))
	if parent == "" && v.IsSet("extends") {
		return fmt.Errorf("%s: \"extends\" must name one preset or file: fill it in, or remove it", source)
	} else if parent != "" {
		if err := c.merge(parent, dir, depth+1); err != nil {
			return err
		}
	}
	if err := c.applyChecked(v); err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	return nil
}

// open parses a preset or a file, and returns the folder to which its "extends" is relative.
func open(source, dir string) (*viper.Viper, string, error) {
	format := "yaml"
	file, err := presets.Open(source)
	if err != nil {
		if !filepath.IsAbs(source) {
			source = filepath.Join(dir, source)
		}
		dir, format = filepath.Dir(source), strings.ToLower(strings.TrimPrefix(filepath.Ext(source), "."))
		file, err = os.Open(source)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", fmt.Errorf("%q is neither a file nor a preset: did you mean %q? `fieldcast config` lists the presets",
			source, keys.Nearest(strings.ToLower(filepath.Base(source)), presets.Names()))
	} else if err != nil {
		return nil, "", err
	}
	defer file.Close()
	if !slices.Contains([]string{"yaml", "yml", "toml", "json"}, format) {
		return nil, "", fmt.Errorf("%s is not a config file: give a preset, or a .yaml, .toml or .json file", source)
	}
	if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
		return nil, "", fmt.Errorf("%s is too large for a config file: the limit is 1 MiB", source)
	}
	v := viper.New()
	v.SetConfigType(format)
	text := transform.NewReader(io.LimitReader(file, maxFileBytes), unicode.BOMOverride(transform.Nop))
	if err := v.ReadConfig(text); err != nil {
		return nil, "", fmt.Errorf("%s is not valid %s (%w): look there for tabs, stray commas and text pasted from elsewhere",
			source, strings.ToUpper(format), errors.Unwrap(err))
	}
	if len(v.AllKeys()) == 0 {
		return nil, "", fmt.Errorf("%s sets no key: start it from `fieldcast config PRESET`", source)
	}
	return v, dir, nil
}
