package config

import (
	"embed"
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

	"github.com/fieldcast/fieldcast/datasets/solvers"
)

//go:embed presets/*.yaml
var presets embed.FS

const (
	maxFileBytes = 1 << 20
	maxExtends   = 16
)

// A Preset is a config that comes with the program.
type Preset struct{ Name, Summary string }

// Presets returns every preset, by name. A preset's summary is the comment on its first line.
func Presets() []Preset {
	entries, _ := presets.ReadDir("presets") // embedded, so reading cannot fail
	list := make([]Preset, len(entries))
	for i, entry := range entries {
		text, _ := presets.ReadFile("presets/" + entry.Name())
		first, _, _ := strings.Cut(string(text), "\n")
		list[i] = Preset{strings.TrimSuffix(entry.Name(), ".yaml"), strings.TrimSpace(strings.TrimPrefix(first, "#"))}
	}
	slices.SortFunc(list, func(a, b Preset) int { return strings.Compare(a.Name, b.Name) })
	return list
}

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

// With returns c as the environment and then the overrides change it, validated.
func (c Config) With(overrides ...string) (Config, error) {
	v := viper.New()
	v.SetEnvPrefix("fieldcast")
	v.SetEnvKeyReplacer(strings.NewReplacer(".", "_", "-", "_"))
	v.AutomaticEnv()
	for _, override := range overrides {
		key, value, err := c.Split(override)
		if err != nil {
			return c, err
		}
		v.Set(key.Name, value)
	}
	if err := c.apply(v); err != nil {
		return c, err
	}
	return c, c.Validate()
}

// apply sets every key that v has a value for. Naming another PDE first brings in its standard settings.
func (c *Config) apply(v *viper.Viper) error {
	c.makeWay(v)
	if name := v.GetString("data.name"); v.IsSet("data.name") && name != c.Data.Name {
		c.Data.Settings, _ = solvers.Defaults(name) // Validate reports an unknown name
	}
	for _, key := range c.Keys() {
		if raw := v.Get(key.Name); raw != nil {
			if err := key.set(raw); err != nil {
				return err
			}
			c.given = append(slices.Clip(c.given), key.Name) // copies of c share the array
		}
	}
	c.Models = slices.Clone(c.Models)
	for i, name := range c.Models {
		c.Models[i] = strings.ToLower(name) // papers write ENF and DINo
	}
	return nil
}

// Split takes an override of the form key=value apart.
func (c *Config) Split(override string) (Key, string, error) {
	name, value, ok := strings.Cut(override, "=")
	if !ok {
		return Key{}, "", fmt.Errorf("%q is not an override: write key=value, with no spaces", override)
	}
	key, err := c.Key(strings.ToLower(strings.TrimSpace(name)))
	return key, value, err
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
	for _, name := range slices.Sorted(slices.Values(v.AllKeys())) {
		switch _, unknown := c.Key(name); {
		case unknown == nil && v.Get(name) == nil:
			return fmt.Errorf("%s: %s has no value: give it one, or remove it", source, name)
		case unknown != nil && v.Get(name) != nil && name != "extends": // a section may be empty
			return fmt.Errorf("%s: %w", source, unknown)
		}
	}
	if err := c.apply(v); err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	return nil
}

// open parses a preset or a file, and returns the folder to which its "extends" is relative.
func open(source, dir string) (*viper.Viper, string, error) {
	format := "yaml"
	file, err := presets.Open("presets/" + strings.ToLower(source) + ".yaml")
	if err != nil {
		if !filepath.IsAbs(source) {
			source = filepath.Join(dir, source)
		}
		dir, format = filepath.Dir(source), strings.ToLower(strings.TrimPrefix(filepath.Ext(source), "."))
		file, err = os.Open(source)
	}
	if errors.Is(err, fs.ErrNotExist) {
		var names []string
		for _, p := range Presets() {
			names = append(names, p.Name)
		}
		return nil, "", fmt.Errorf("%q is neither a file nor a preset: did you mean %q? `fieldcast config` lists the presets",
			source, nearest(strings.ToLower(filepath.Base(source)), names))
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
