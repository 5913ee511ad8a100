package keys

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-playground/validator/v10"
)

var bounds = validator.New()

// Validate returns the first value of a struct that breaks its validate tag, naming the key and the remedy.
func Validate[T any](root *T) error {
	list := Of(root)
	for i, key := range list {
		if slices.ContainsFunc(list[:i], func(k Key) bool { return k.Name == key.Name }) {
			return fmt.Errorf("two settings have the key %s: change the json tag of one", key.Name)
		}
	}
	faults, ok := errors.AsType[validator.ValidationErrors](bounds.Struct(root))
	if !ok {
		return nil
	}
	fault := faults[0]
	path, subject := fault.StructNamespace(), "it"
	if strings.HasSuffix(path, "]") {
		path, subject = path[:strings.LastIndex(path, "[")], "each item"
	}
	i := slices.IndexFunc(list, func(k Key) bool { return k.path == path })
	if i < 0 {
		return fault
	}
	key := list[i]
	if subject == "it" && key.isList() && fault.Param() != "" {
		subject = "its length"
	}
	return fmt.Errorf("%s=%s: %s must be %s", key.Name, key, subject, list.demand(key, fault.Tag(), fault.Param()))
}

// demand puts one rule of a key's validate tag into words.
func (l List) demand(key Key, rule, parameter string) string {
	rule, comparesKeys := strings.CutSuffix(rule, "field")
	if comparesKeys {
		sibling := key.path[:strings.LastIndex(key.path, ".")+1] + parameter
		if i := slices.IndexFunc(l, func(k Key) bool { return k.path == sibling }); i >= 0 {
			parameter = l[i].Name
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
