package datasets

import (
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A Layout describes what all trajectories of a set have in common. Only Axes and Fields are needed.
type Layout struct {
	Axes       []Axis   `json:"axes"`
	Grid       []int    `json:"grid"` // points along each axis; nil for scattered points
	Fields     []Field  `json:"fields"`
	Parameters []string `json:"parameters"` // names of the scalars that each trajectory carries

	// Inputs are read and never forecast. Trajectory.Known has their values.
	Inputs []Input `json:"inputs,omitempty"`

	// Symmetries generate the motions that take solutions to solutions, where those are known.
	Symmetries []Symmetry `json:"symmetries,omitempty"`

	// Lines are the grid's coordinates as the file has them, [axis][index]: rising or falling, even or
	// not, and not counted from an origin. They are nil unless a file's trajectories share one grid.
	Lines [][]float64 `json:"lines,omitempty"`

	// Sphere says that the two axes are angles that cover a sphere. Their units tell which is which.
	Sphere bool `json:"sphere,omitempty"`

	// Units has the unit of each channel, or "". It is nil if none is known.
	Units []string `json:"units,omitempty"`

	// Offsets has, for each channel, the value from which Trajectory.Values count. It is nil unless
	// float32 would lose a channel's variation, as it does that of 1e9 + sin(x).
	Offsets []float64 `json:"offsets,omitempty"`

	// Order has a letter for each axis of the file's arrays, such as NTYX. It is "" for other data.
	Order string `json:"order,omitempty"`

	// Labels are what the file calls its dimensions other than the Axes, or "".
	Labels struct {
		Trajectory string `json:"trajectory,omitempty"`
		Time       string `json:"time,omitempty"`
		Point      string `json:"point,omitempty"` // of scattered points
	} `json:"labels,omitzero"`

	Clock Clock `json:"clock,omitzero"`

	// Assumed marks what neither the file nor the user stated, and a default or a model supplied.
	// A bare array states none of the three.
	Assumed struct {
		Names       bool `json:"names,omitempty"` // of the fields
		Coordinates bool `json:"coordinates,omitempty"`
		Times       bool `json:"times,omitempty"`
	} `json:"assumed,omitzero"`
}

// An Axis is one spatial direction of a domain, in the data's units. The domain spans Min to Max;
// on a periodic axis the two are the same place.
type Axis struct {
	Name     string  `json:"name"` // x, y or z
	Min      float64 `json:"min"`
	Max      float64 `json:"max"`
	Periodic bool    `json:"periodic"`

	// Origin is the coordinate from which Min, Max and Trajectory.Points count. It is 0 unless
	// float32 would merge neighbouring points, as it does those of 5.4e6 + 0.2k.
	Origin float64 `json:"origin,omitempty"`

	// Period, if the trajectories differ in the length of a periodic axis, names the parameter that
	// holds it. Min, Max and Trajectory.Points are then fractions of that length.
	Period string `json:"period,omitempty"`

	Label string `json:"label,omitempty"` // what the file calls the axis, if not Name: "lat"

	// Unit is as the file states it. A longitude is in degrees_east or radians_east, a latitude in
	// degrees_north, and an angle from the north pole in radians_south.
	Unit string `json:"unit,omitempty"`
}

// A Field is a named quantity. A scalar takes one channel, a vector one channel for each axis.
type Field struct {
	Name   string `json:"name"`
	Vector bool   `json:"vector"`
}

// Dims returns the number of spatial dimensions.
func (l Layout) Dims() int { return len(l.Axes) }

// Width returns the number of channels that f takes.
func (l Layout) Width(f Field) int {
	if f.Vector {
		return l.Dims()
	}
	return 1
}

// Channels returns the number of values at one point: the fields' channels, in order.
func (l Layout) Channels() int {
	n := 0
	for _, f := range l.Fields {
		n += l.Width(f)
	}
	return n
}

// ChannelNames returns a name for each channel: u for a scalar, vx and vy for the vector vx+vy,
// and velocity_x and velocity_y for the vector velocity.
func (l Layout) ChannelNames() []string {
	var names []string
	for _, field := range l.Fields {
		switch parts := strings.Split(field.Name, "+"); {
		case !field.Vector:
			names = append(names, field.Name)
		case len(parts) == l.Dims():
			for _, part := range parts {
				names = append(names, strings.TrimSpace(part))
			}
		default:
			for _, axis := range l.Axes {
				names = append(names, field.Name+"_"+axis.Name)
			}
		}
	}
	return names
}

// GridPoints returns the points of the grid as [point, axis], the last axis running fastest. They
// lie on Lines, where those have the grid's sizes. Any other grid is even: its points are the centres
// of cells between walls, start at Min on a periodic axis, and run in the direction of Lines.
func (l Layout) GridPoints() []float32 {
	dims := len(l.Grid)
	points := make([]float32, kernels.Size(l.Grid)*dims)
	for a := range l.Grid {
		line := l.line(a)
		for p, index := range kernels.Indices(l.Grid) {
			points[p*dims+a] = float32(line[index[a]])
		}
	}
	return points
}

// line returns the grid's coordinates along axis a, counted from its origin.
func (l Layout) line(a int) []float64 {
	axis, line, first := l.Axes[a], make([]float64, l.Grid[a]), 0.5
	var stated []float64
	if l.Lines != nil {
		stated = l.Lines[a]
	}
	if len(stated) == len(line) {
		for i, x := range stated {
			line[i] = x - axis.Origin
		}
		return line
	}
	if axis.Periodic {
		first = 0
	}
	for i := range line {
		line[i] = axis.Min + (float64(i)+first)*(axis.Max-axis.Min)/float64(len(line))
	}
	if len(stated) > 1 && stated[0] > stated[1] {
		slices.Reverse(line)
	}
	return line
}
