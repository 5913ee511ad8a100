package solvers

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-playground/validator/v10"
)

// Settings define a dataset. Start from [Defaults].
type Settings struct {
	Name      string  `json:"name" doc:"the PDE to solve"`
	Grid      []int   `json:"grid" doc:"points along each axis"`
	Frames    int     `json:"frames" doc:"frames in a trajectory"`
	FrameTime float64 `json:"frame_time" doc:"time between frames"`
	WarmUp    float64 `json:"warm_up" doc:"time from the random start to frame 0"`

	// Constants points to a struct of the type that the PDE was registered with. Copies of the
	// settings share it. To set a constant by its key, unmarshal JSON into it.
	Constants any `json:"-"`
}

const (
	minGrid   = 8
	maxFrames = 100_000
)

type registration struct {
	defaults func() Settings
	describe func(Settings) PDE
}

var (
	registry = map[string]registration{}
	bounds   = validator.New()
)

// Register adds a PDE with its standard settings and constants. C is a struct whose fields become
// keys of a config's data section, by their json, validate and doc tags. Describe is given valid
// constants, and should be cheap. Call Register from an init function; it panics if the name is taken.
func Register[C any](standard Settings, constants C, describe func(Settings, C) PDE) {
	if _, taken := registry[standard.Name]; taken {
		panic("solvers: a PDE is already registered as " + standard.Name)
	}
	registry[standard.Name] = registration{
		defaults: func() Settings {
			s := standard
			s.Grid, s.Constants = slices.Clone(s.Grid), new(constants)
			return s
		},
		describe: func(s Settings) PDE { return describe(s, *s.Constants.(*C)) }, //nolint:errcheck // validate checks the type
	}
}

// Defaults returns the standard settings of the named PDE.
func Defaults(name string) (Settings, error) {
	r, ok := registry[name]
	if !ok {
		return Settings{}, fmt.Errorf("data.name is %q: choose one of %s", name, strings.Join(slices.Sorted(maps.Keys(registry)), ", "))
	}
	return r.defaults(), nil
}

// PDE describes the dataset, or reports the first setting that is out of range by its key in a config.
func (s Settings) PDE() (PDE, error) {
	standard, err := Defaults(s.Name)
	if err != nil {
		return PDE{}, err
	}
	if err := s.validate(standard); err != nil {
		return PDE{}, err
	}
	p := registry[s.Name].describe(s)
	p.Grid, p.MaxGrid = slices.Clone(s.Grid), cmp.Or(p.MaxGrid, 1024)
	if slices.Max(s.Grid) > p.MaxGrid {
		return PDE{}, fmt.Errorf("data.grid is %v: give %s sizes of at most %d", s.Grid, s.Name, p.MaxGrid)
	}
	if p.Dims() != len(p.Grid) || p.Channels() == 0 || p.Solve == nil {
		return PDE{}, fmt.Errorf("%s is registered incompletely: its PDE needs %d Axes, Fields and Solve", s.Name, len(p.Grid))
	}
	for _, symmetry := range p.Symmetries {
		if err := symmetry.Check(p.Layout); err != nil {
			return PDE{}, fmt.Errorf("%s: %w", s.Name, err)
		}
	}
	if !reflect.DeepEqual(s, standard) {
		p.Published = nil
	}
	return p, nil
}

func (s Settings) validate(standard Settings) error {
	switch {
	case len(s.Grid) == 0 || len(s.Grid) != len(standard.Grid) || slices.Min(s.Grid) < minGrid:
		return fmt.Errorf("data.grid is %v: give %s %d sizes of at least %d", s.Grid, s.Name, len(standard.Grid), minGrid)
	case s.Frames < 1 || s.Frames > maxFrames:
		return fmt.Errorf("data.frames is %d: choose from 1 to %d", s.Frames, maxFrames)
	case !(s.FrameTime >= 1e-6 && s.FrameTime <= 1e4):
		return fmt.Errorf("data.frame_time is %g: choose from 1e-6 to 1e4", s.FrameTime)
	case !(s.WarmUp >= 0 && s.WarmUp <= 1e4):
		return fmt.Errorf("data.warm_up is %g: choose from 0 to 1e4", s.WarmUp)
	case reflect.TypeOf(s.Constants) != reflect.TypeOf(standard.Constants):
		return fmt.Errorf("the constants are not those of %s: start from its Defaults", s.Name)
	}
	err := bounds.Struct(s.Constants)
	if faults, ok := errors.AsType[validator.ValidationErrors](err); ok {
		field, _ := reflect.TypeOf(s.Constants).Elem().FieldByName(faults[0].StructField())
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		return fmt.Errorf("data.%s is %v: keep it within %s", key, faults[0].Value(), field.Tag.Get("validate"))
	}
	return err
}
