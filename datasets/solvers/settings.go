package solvers

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
)

// Settings define a dataset. Start from [Defaults]. A constant that the PDE lacks stays zero.
type Settings struct {
	Name      string  `json:"name" doc:"the PDE to solve"`
	Grid      []int   `json:"grid" doc:"points along each axis"`
	Frames    int     `json:"frames" doc:"frames in a trajectory"`
	FrameTime float64 `json:"frame_time" doc:"time between frames"`
	WarmUp    float64 `json:"warm_up" doc:"time from the random start to frame 0"`

	Diffusivity  float64 `json:"diffusivity,omitempty" doc:"diffusion: the coefficient D"`
	Viscosity    float64 `json:"viscosity,omitempty" doc:"navier-stokes, smoke, shallow-water: kinematic viscosity"`
	Forcing      float64 `json:"forcing,omitempty" doc:"navier-stokes: amplitude of the steady forcing"`
	Buoyancy     float64 `json:"buoyancy,omitempty" doc:"smoke: acceleration along y for a unit of smoke"`
	Gravity      float64 `json:"gravity,omitempty" doc:"shallow-water: gravity, the squared wave speed at the mean depth of 1"`
	Coriolis     float64 `json:"coriolis,omitempty" doc:"shallow-water: the Coriolis parameter"`
	Permittivity float64 `json:"permittivity,omitempty" doc:"maxwell: relative permittivity"`
}

const (
	minGrid   = 8
	maxFrames = 100_000
)

// Names lists the PDEs.
func Names() []string {
	names := make([]string, len(pdes))
	for i, p := range pdes {
		names[i] = p.defaults.Name
	}
	return names
}

// Defaults returns the standard settings of the named PDE.
func Defaults(name string) (Settings, error) {
	p, err := find(name)
	p.defaults.Grid = slices.Clone(p.defaults.Grid)
	return p.defaults, err
}

func find(name string) (pde, error) {
	i := slices.Index(Names(), name)
	if i < 0 {
		return pde{}, fmt.Errorf("data.name is %q: choose one of %s", name, strings.Join(Names(), ", "))
	}
	return pdes[i], nil
}

// Validate reports the first setting that is out of range, by its key in a config.
func (s Settings) Validate() error {
	p, err := find(s.Name)
	if err != nil {
		return err
	}
	if len(s.Grid) != len(p.defaults.Grid) || slices.Min(s.Grid) < minGrid || slices.Max(s.Grid) > p.maxGrid {
		return fmt.Errorf("data.grid is %v: give %s %d sizes from %d to %d", s.Grid, s.Name, len(p.defaults.Grid), minGrid, p.maxGrid)
	}
	if s.Frames < 1 || s.Frames > maxFrames {
		return fmt.Errorf("data.frames is %d: choose from 1 to %d", s.Frames, maxFrames)
	}
	for _, limit := range []struct {
		key                        string
		value, standard, low, high float64
	}{
		{"frame_time", s.FrameTime, p.defaults.FrameTime, 1e-6, 1e4},
		{"warm_up", s.WarmUp, p.defaults.WarmUp, 0, 1e4},
		{"diffusivity", s.Diffusivity, p.defaults.Diffusivity, 1e-6, 100},
		{"viscosity", s.Viscosity, p.defaults.Viscosity, 0, 1},
		{"forcing", s.Forcing, p.defaults.Forcing, -10, 10},
		{"buoyancy", s.Buoyancy, p.defaults.Buoyancy, -10, 10},
		{"gravity", s.Gravity, p.defaults.Gravity, 0.1, 100},
		{"coriolis", s.Coriolis, p.defaults.Coriolis, -100, 100},
		{"permittivity", s.Permittivity, p.defaults.Permittivity, 1, 100},
	} {
		switch inRange := limit.value >= limit.low && limit.value <= limit.high; {
		case limit.standard == 0 && limit.value != 0:
			return fmt.Errorf("data.%s does not apply to %s: remove it", limit.key, s.Name)
		case limit.standard != 0 && !inRange:
			return fmt.Errorf("data.%s is %g: choose from %g to %g", limit.key, limit.value, limit.low, limit.high)
		}
	}
	return nil
}

// Layout describes the trajectories. The settings must be valid.
func (s Settings) Layout() datasets.Layout { return s.pde().layout(slices.Clone(s.Grid)) }

func (s Settings) pde() pde { return pdes[slices.Index(Names(), s.Name)] }

// frameSize returns the number of values in a frame.
func (s Settings) frameSize() int { return datasets.Size(s.Grid) * s.Layout().Channels() }
