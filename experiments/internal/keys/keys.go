// Package keys treats the fields of a config as named settings. A field's json tag names its key, its
// validate tag bounds it and its doc tag explains it. Parsing, messages and the reference all come from those tags.
package keys

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"

	"github.com/fieldcast/fieldcast/experiments/models"
)

// A Key is one setting.
type Key struct {
	Name  string // such as "data.train"
	Doc   string
	path  string // the Go selector, as the validator reports it
	rules string // the validate tag
	field locator
}

// A locator finds a value inside the root struct. Copies of that struct share whatever it points to,
// so before a write the locator replaces each pointer and map on the way by a copy.
type locator func(write bool) reflect.Value

// A List holds keys in the order of their declaration.
type List []Key

// Of returns the keys of a struct. A field of type any that points to a struct adds that struct's keys.
// A map[string]any holds such a pointer for each registered model, and adds a section for each.
func Of[T any](root *T) List {
	return walk(func(bool) reflect.Value { return reflect.ValueOf(root).Elem() }, "", reflect.TypeFor[T]().Name())
}

func walk(section locator, prefix, path string) (list List) {
	for f, value := range section(false).Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		field, path := func(write bool) reflect.Value { return section(write).FieldByIndex(f.Index) }, path+"."+f.Name
		switch {
		case !f.IsExported() && !f.Anonymous:
		case f.Type == reflect.TypeFor[any]() && !value.IsNil():
			list = append(list, walk(pointee(field), prefix, path)...)
		case name == "-":
		case f.Type == reflect.TypeFor[map[string]any]():
			for _, kind := range models.Kinds() {
				if value.MapIndex(reflect.ValueOf(kind.Name)).IsValid() {
					list = append(list, walk(entry(field, kind.Name), prefix+kind.Name+".", path+"["+kind.Name+"]")...)
				}
			}
		case f.Anonymous && name == "":
			list = append(list, walk(field, prefix, path)...)
		case value.Kind() == reflect.Struct:
			list = append(list, walk(field, prefix+name+".", path)...)
		default:
			list = append(list, Key{prefix + name, f.Tag.Get("doc"), path, f.Tag.Get("validate"), field})
		}
	}
	return list
}

// pointee locates the struct that a field of type any points to.
func pointee(field locator) locator {
	return func(write bool) reflect.Value {
		pointer := field(write)
		if write {
			pointer.Set(clone(pointer.Elem()))
		}
		return pointer.Elem().Elem()
	}
}

// entry locates the struct that an entry of a map[string]any points to.
func entry(field locator, name string) locator {
	return func(write bool) reflect.Value {
		sections := field(write).Addr().Interface().(*map[string]any)
		if write {
			*sections = maps.Clone(*sections)
			(*sections)[name] = clone(reflect.ValueOf((*sections)[name])).Interface()
		}
		return reflect.ValueOf((*sections)[name]).Elem()
	}
}

// clone returns a pointer to a shallow copy. That is enough, as Set replaces a list whole.
func clone(pointer reflect.Value) reflect.Value {
	copied := reflect.New(pointer.Type().Elem())
	copied.Elem().Set(pointer.Elem())
	return copied
}

func (k Key) value() reflect.Value { return k.field(false) }
func (k Key) isList() bool         { return k.value().Kind() == reflect.Slice }

// IsEmpty reports whether the key holds a zero value or an empty list.
func (k Key) IsEmpty() bool { return k.value().IsZero() || k.isList() && k.value().Len() == 0 }

// Section returns the first part of the key's name, such as "data".
func (k Key) Section() string {
	section, _, _ := strings.Cut(k.Name, ".")
	return section
}

// String returns the key's value as an override would spell it.
func (k Key) String() string {
	if !k.isList() {
		return fmt.Sprint(k.value().Interface())
	}
	text, _ := yaml.Marshal(k.node()) // a list of scalars always encodes
	return strings.TrimSpace(string(text))
}

// Set stores text, or a value that was read from a config file.
func (k Key) Set(raw any) error {
	if err := parse(k.field(true), raw); err != nil {
		return fmt.Errorf("%s=%v: %w", k.Name, raw, err)
	}
	return nil
}

// Find returns the named key, or an error that suggests the nearest one.
func (l List) Find(name string) (Key, error) {
	var names []string
	for _, k := range l {
		if k.Name == name {
			return k, nil
		}
		names = append(names, k.Name)
	}
	return Key{}, fmt.Errorf("unknown key %q: did you mean %q? `fieldcast config CONFIG --keys` lists those that apply", name, Nearest(name, names))
}

// Set changes the named key.
func (l List) Set(name, value string) error {
	key, err := l.Find(name)
	if err != nil {
		return err
	}
	return key.Set(value)
}

// Unshare gives the struct its own copy of every struct that it points to.
func (l List) Unshare() {
	for _, key := range l {
		key.field(true)
	}
}

// In returns the keys of one section.
func (l List) In(section string) List {
	return slices.DeleteFunc(slices.Clone(l), func(k Key) bool { return k.Section() != section })
}

// Values returns every key's value, as an override would spell it.
func (l List) Values() map[string]string {
	values := map[string]string{}
	for _, key := range l {
		values[key.Name] = key.String()
	}
	return values
}

// Changed returns the keys that have another value in base. It leaves out those that base lacks.
func (l List) Changed(base List) List {
	values := base.Values()
	return slices.DeleteFunc(slices.Clone(l), func(k Key) bool {
		was, found := values[k.Name]
		return !found || was == k.String()
	})
}

// Differences describes how the keys depart from older ones, as "seed=0, not 1".
func (l List) Differences(old List) []string {
	var lines []string
	values := old.Values()
	for _, key := range l.Changed(old) {
		lines = append(lines, fmt.Sprintf("%s=%s, not %s", key.Name, values[key.Name], key))
	}
	return lines
}

// Split takes an override of the form key=value apart.
func Split(override string) (name, value string, err error) {
	name, value, ok := strings.Cut(override, "=")
	if !ok {
		return "", "", fmt.Errorf("%q is not an override: write key=value, with no spaces", override)
	}
	return strings.ToLower(strings.TrimSpace(name)), value, nil
}

// Nearest returns the name that most resembles a misspelt one. A right word in the wrong section counts as close.
func Nearest(wrong string, names []string) string {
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
