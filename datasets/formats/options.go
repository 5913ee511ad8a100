package formats

import (
	"fmt"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/layouts"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/reading"
)

// Options say what to read. Only Path is needed. Errors name them by their keys in a config.
type Options struct {
	Path       string    `json:"path" doc:"A file of trajectories, a Zarr folder, or a pattern such as runs/*.h5."`
	Fields     []string  `json:"fields" doc:"The arrays or columns to read; u.0 is one channel of u, and vx+vy a vector. Empty: all that vary in time."`
	Axes       string    `json:"axes" doc:"The order of the file's axes, such as NXYT: N trajectory, T time, X Y Z grid, P scattered point, C channel."`
	Periodic   []string  `json:"periodic" doc:"The axes that wrap around, such as [x, y], or [none]. Empty: as the file says."`
	Domain     []string  `json:"domain" doc:"The extent of each axis, such as [0:1, 0:2]. Empty: from the coordinates."`
	Parameters []string  `json:"parameters" doc:"The scalars that each trajectory carries, or [none]. Empty: those that the layout names, if they vary."`
	Known      []string  `json:"known" doc:"The arrays or columns that models read and never forecast, such as a forcing, or [none]. Empty: those of a NetCDF or Zarr record that lack its time axis."`
	Select     Selection `json:"select"`

	// Step, if above 0, is the time between frames, whatever the file says: data.frame_time in a config.
	Step float64 `json:"-"`

	// Like describes the data that a model was trained on, when the file is an input to that model.
	// It supplies what the file leaves unsaid: the order of axes, names, coordinates and times.
	Like *datasets.Layout `json:"-"`

	// Staggered accepts sensors that each read at their own times. Their frames are mostly empty, which
	// suits only a model that assimilates.
	Staggered bool `json:"-"`
}

// A Selection keeps a part of each axis, written as in Python: "3", "0:100" or "::2".
type Selection struct {
	N string `json:"n" doc:"The trajectories to keep, counted across all files, as start:stop:step."`
	T string `json:"t" doc:"The frames to keep, as start:stop:step."`
	X string `json:"x" doc:"The grid points to keep along x, as start:stop:step."`
	Y string `json:"y" doc:"The grid points to keep along y, as start:stop:step."`
	Z string `json:"z" doc:"The grid points to keep along z, as start:stop:step."`
	P string `json:"p" doc:"The scattered points to keep, as start:stop:step."`
}

// request parses the options.
func (o Options) request() (reading.Request, error) {
	r := reading.Request{
		Fields: o.Fields, Periodic: o.Periodic, Domain: o.Domain, Parameters: o.Parameters, Known: o.Known,
		Step: o.Step, Like: o.Like, Staggered: o.Staggered,
		Order: strings.ToUpper(strings.NewReplacer(",", "", " ", "").Replace(o.Axes)),
		Spans: map[byte]reading.Span{},
	}
	for i, text := range []string{o.Select.N, o.Select.T, o.Select.X, o.Select.Y, o.Select.Z, o.Select.P} {
		letter := "NTXYZP"[i]
		var ok bool
		if r.Spans[letter], ok = reading.ParseSpan(text); !ok {
			return r, fmt.Errorf("data.select.%s=%s: give start:stop:step, counted from 0, such as 0:100 or ::2", reading.AxisName(letter), text)
		}
	}
	if r.Order == "" {
		return r, nil
	}
	return r, layouts.CheckOrder(r.Order)
}
