package models

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
)

// A Definition describes a kind of model whose hyperparameters are a struct S. Each field of S is a config key:
// its json tag is the name, its validate tag the bounds and its doc tag the line in the reference.
// Only Name and New are required.
type Definition[S any] struct {
	Name     string // lower-case letters, digits and hyphens; it also names the config section and the checkpoint
	Grid     bool   // steps whole grids from frame to frame, and so trains only on a grid
	Baseline bool   // joins every table, and is always shown every point
	Reads    Inputs // data with other known inputs is refused, except by a baseline
	Rank     int    // tables list higher ranks first; the built-in models have ranks above 0
	Defaults S

	// New returns an untrained model. The settings are within their bounds, and have passed Check.
	New func(S, Task) (Model, error)

	// Check reports settings that do not suit a task. Its message starts with the key at fault.
	Check func(S, Task) error

	// Bytes estimates the memory that training takes.
	Bytes func(S, Task) float64

	// AutoSize chooses sizes for a training set. Given reports the keys that the user set, whose values stay.
	AutoSize func(s *S, task Task, train *datasets.Set, given func(key string) bool)
}

var (
	kinds     []Kind
	validName = regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`)
	reserved  = []string{"models", "seed", "workers", "data", "train", "score"} // a config's own keys
)

// Register lets configs name a model. Call it before loading any, from an init function or at the start of main.
// It panics if the name is malformed or taken, or if the definition is incomplete.
func Register[S any](d Definition[S]) {
	switch _, err := Find(d.Name); {
	case !validName.MatchString(d.Name):
		panic(fmt.Sprintf("models: the name %q must be lower-case letters and digits, joined by hyphens", d.Name))
	case err == nil || slices.Contains(reserved, d.Name):
		panic(fmt.Sprintf("models: the name %q is taken", d.Name))
	case d.New == nil || reflect.TypeFor[S]().Kind() != reflect.Struct:
		panic(fmt.Sprintf("models: %s needs a New function, and a struct as its settings", d.Name))
	}
	kinds = append(kinds, Kind{Name: d.Name, Grid: d.Grid, Baseline: d.Baseline, rank: d.Rank, reads: d.Reads, definition: d})
	slices.SortStableFunc(kinds, func(a, b Kind) int { return b.rank - a.rank })
}

// Kinds returns every model that a config can name, in the order of a table's rows.
func Kinds() []Kind { return slices.Clone(kinds) }

// Find returns the kind of model that has the given name.
func Find(name string) (Kind, error) {
	var names []string
	for _, k := range kinds {
		if k.Name == name {
			return k, nil
		}
		names = append(names, k.Name)
	}
	return Kind{}, fmt.Errorf("unknown model %q: choose from %s", name, strings.Join(names, ", "))
}
