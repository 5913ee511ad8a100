package config

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
)

// A Key is one setting of a Config.
type Key struct {
	Name  string // such as "data.train"
	Doc   string
	rules string // the validate tag
	path  string // the Go selector, as the validator reports it
	value reflect.Value
}

// Keys returns every key of c, in the order of declaration.
func (c *Config) Keys() []Key { return keysOf(reflect.ValueOf(c).Elem(), "", "Config") }

func keysOf(section reflect.Value, prefix, path string) []Key {
	var keys []Key
	for field, value := range section.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		path := path + "." + field.Name
		switch {
		case name == "-" || !field.IsExported() && !field.Anonymous:
		case field.Anonymous && name == "":
			keys = append(keys, keysOf(value, prefix, path)...)
		case value.Kind() == reflect.Struct:
			keys = append(keys, keysOf(value, prefix+name+".", path)...)
		default:
			keys = append(keys, Key{prefix + name, field.Tag.Get("doc"), field.Tag.Get("validate"), path, value})
		}
	}
	return keys
}

// Key returns the named key of c, or an error that suggests the nearest one.
func (c *Config) Key(name string) (Key, error) {
	keys := c.Keys()
	names := make([]string, len(keys))
	for i, k := range keys {
		if k.Name == name {
			return k, nil
		}
		names[i] = k.Name
	}
	return Key{}, fmt.Errorf("unknown key %q: did you mean %q? `fieldcast config --keys` lists them all", name, nearest(name, names))
}

// nearest returns the name that most resembles a misspelt one. A right word in the wrong section counts as close.
func nearest(wrong string, names []string) string {
	last := func(s string) string { return s[strings.LastIndex(s, ".")+1:] }
	wrong = wrong[:min(len(wrong), 100)]
	distance := func(name string) int {
		if strings.HasPrefix(name, wrong+".") {
			return 0
		}
		return levenshtein.ComputeDistance(wrong, name) + 2*levenshtein.ComputeDistance(last(wrong), last(name))
	}
	return slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) })
}

// IsList reports whether the key holds a list.
func (k Key) IsList() bool { return k.value.Kind() == reflect.Slice }

// String returns the key's value as an override would spell it.
func (k Key) String() string {
	if !k.IsList() {
		return fmt.Sprint(k.value.Interface())
	}
	text, _ := yaml.Marshal(k.node()) // a list of scalars always encodes
	return strings.TrimSpace(string(text))
}

func (k Key) node() *yaml.Node {
	var node yaml.Node
	_ = node.Encode(k.value.Interface()) // scalars and lists of them always encode
	if k.IsList() {
		node.Style = yaml.FlowStyle
	}
	return &node
}

// set stores a value from a file or the command line. It is stricter than viper's own decoding,
// which would read 2.5 as 2 and true as 1.
func (k Key) set(raw any) error {
	if err := parse(k.value, raw); err != nil {
		return fmt.Errorf("%s=%v: %w", k.Name, raw, err)
	}
	return nil
}

func parse(dst reflect.Value, raw any) error {
	if dst.Kind() == reflect.Slice {
		return parseList(dst, raw)
	}
	if _, isList := raw.([]any); isList {
		return errors.New("give one value, not a list")
	}
	text := strings.TrimSpace(fmt.Sprint(raw))
	number, err := strconv.ParseFloat(text, 64)
	finite := err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
	if finite && strings.ContainsAny(text, ".eE") && (dst.CanInt() || dst.CanUint()) {
		text = strconv.FormatFloat(number, 'f', -1, 64) // 1e4 is a whole number
	}
	switch {
	case dst.Type() == reflect.TypeFor[time.Duration]():
		d, err := time.ParseDuration(text)
		if err != nil {
			return errors.New("give a duration, such as 30s or 10m")
		}
		dst.SetInt(int64(d))
	case dst.CanInt():
		n, err := strconv.ParseInt(text, 10, dst.Type().Bits())
		if errors.Is(err, strconv.ErrRange) {
			return errors.New("give a smaller number")
		} else if err != nil {
			return errors.New("give a whole number")
		}
		dst.SetInt(n)
	case dst.CanUint():
		n, err := strconv.ParseUint(text, 10, dst.Type().Bits())
		if err != nil {
			return fmt.Errorf("give a whole number from 0 to 2^%d-1", dst.Type().Bits())
		}
		dst.SetUint(n)
	case dst.CanFloat():
		if !finite {
			return errors.New("give a number, such as 0.5 or 1e-3")
		}
		dst.SetFloat(number)
	case dst.Kind() == reflect.Bool:
		b, err := strconv.ParseBool(text)
		if err != nil {
			return errors.New("give true or false")
		}
		dst.SetBool(b)
	default:
		dst.SetString(text)
	}
	return nil
}

// parseList reads a file's list, or text such as "a,b" or "[a, b]".
func parseList(dst reflect.Value, raw any) error {
	items, isList := raw.([]any)
	if !isList {
		text := strings.TrimSpace(fmt.Sprint(raw))
		if !strings.HasPrefix(text, "[") {
			text = "[" + text + "]"
		}
		var words []string
		if yaml.Unmarshal([]byte(text), &words) != nil {
			return errors.New("give a list, such as [a,b]")
		}
		for _, word := range words {
			items = append(items, word)
		}
	}
	dst.Set(reflect.MakeSlice(dst.Type(), len(items), len(items)))
	for i, item := range items {
		if err := parse(dst.Index(i), item); err != nil {
			return err
		}
	}
	return nil
}

// YAML returns c as a file that Load reads back: all of it, or only the named sections.
func (c *Config) YAML(only ...string) []byte {
	return yamlOf(slices.DeleteFunc(c.Keys(), func(k Key) bool {
		section, _, _ := strings.Cut(k.Name, ".")
		return len(only) > 0 && !slices.Contains(only, section)
	}))
}

// Changes returns, as YAML, the keys in which c departs from base.
func (c *Config) Changes(base *Config) []byte {
	values := base.Values()
	return yamlOf(slices.DeleteFunc(c.Keys(), func(k Key) bool { return k.String() == values[k.Name] }))
}

func yamlOf(keys []Key) []byte {
	root := &yaml.Node{Kind: yaml.MappingNode}
	add := func(to *yaml.Node, name string, value *yaml.Node) {
		to.Content = append(to.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: name}, value)
	}
	sections := map[string]*yaml.Node{}
	for _, k := range keys {
		parent, parts := root, strings.Split(k.Name, ".")
		for i, part := range parts[:len(parts)-1] {
			name := strings.Join(parts[:i+1], ".")
			if sections[name] == nil {
				sections[name] = &yaml.Node{Kind: yaml.MappingNode}
				add(parent, part, sections[name])
			}
			parent = sections[name]
		}
		add(parent, parts[len(parts)-1], k.node())
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(root) // a tree of scalars always encodes
	return []byte(text.String())
}
