package layouts

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/arrays"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/reading"
)

// In a pattern, which has a letter for each named dimension of an array, these stand for the
// dimensions that the file does not explain.
const (
	unknown  = '?'
	vertical = '^' // levels, which are channels or z
)

// Attributes in which formats.Write keeps what the CF conventions have no word for.
const (
	PeriodicAttribute = "periodic_axes" // of a file: the axes that wrap around, such as "x y"
	EpochAttribute    = "counted_since" // of times in a unit of no fixed length
)

// Names of dimensions, beside those that reading.Role knows.
var (
	dimensionNames = map[string]byte{"number": 'N', "seed": 'N', "rlon": 'X', "rlat": 'Y', "west_east": 'X', "south_north": 'Y'}
	verticalNames  = regexp.MustCompile(`lev|layer|depth|height|altitude|pressure|isobaric|sigma|bottom_top`)
)

// pattern returns a letter for each of v's dimensions, or "" if the file names none.
func (b *block) pattern(v *variable) string {
	letters := make([]byte, len(v.Dims))
	for i, name := range v.Dims {
		if letters[i] = b.dimensionLetter(name); slices.Contains(letters[:i], letters[i]) {
			letters[i] = unknown
		}
		if v.Shape[i] == 1 && isOpen(string(letters[i])) {
			letters[i] = '1'
		}
	}
	return string(letters)
}

// isOpen reports whether a pattern has a dimension that the file does not explain.
func isOpen(pattern string) bool {
	return strings.ContainsAny(pattern, string([]byte{unknown, vertical}))
}

// dimensionLetter tells a dimension by its name, by the CF attributes of its own coordinate, or by
// the coordinates that run along it.
func (b *block) dimensionLetter(name string) byte {
	base := strings.ToLower(path.Base(name))
	if letter := cmp.Or(reading.Role(name), dimensionNames[base]); letter != 0 {
		return letter
	}
	if own := b.file.Find(name); own != nil {
		var axis datasets.Axis
		reading.Label(&axis, name, own.Text("units"))
		switch stated := own.Text("axis"); {
		case stated == "T" || strings.Contains(axis.Unit, " since "):
			return 'T'
		case stated == "X" || axis.Unit == reading.DegreesEast:
			return 'X'
		case stated == "Y" || axis.Unit == reading.DegreesNorth:
			return 'Y'
		case stated == "Z" || own.Text("positive") != "":
			return vertical
		}
	}
	var along []byte
	for letter, a := range b.coordinates {
		if name != "" && letter != 'P' && runsAlong(a, name) {
			along = append(along, letter)
		}
	}
	switch {
	case len(along) == 1:
		return along[0]
	case len(along) > 1 && !slices.Contains(along, 'T'):
		return 'P'
	case verticalNames.MatchString(base):
		return vertical
	}
	return unknown
}

// runsAlong reports whether an array is a list along a dimension, or one such for each trajectory.
func runsAlong(a *arrays.Array, dimension string) bool {
	dims := a.Dims
	if len(dims) == 2 && reading.Role(dims[0]) == 'N' {
		dims = dims[1:]
	}
	return slices.Equal(dims, []string{dimension})
}

// completions returns the usual orders that agree with what is known of a variable's dimensions.
func completions(v *variable, like *datasets.Layout) (candidates []string) {
	orders := usualOrders
	if like != nil {
		orders = slices.Concat(inputOrders, rarerInputOrders)
	}
	for _, order := range orders {
		for _, space := range []string{"YX", "XY", "X", "ZYX", "XYZ", "P"} {
			axes := complete(v.pattern, strings.Replace(order, "_", space, 1))
			trial := &variable{Array: v.Array, axes: axes}
			if axes != "" && (space != "P" || strings.Contains(v.pattern, "P")) &&
				(like == nil || (space == "P" || len(space) == like.Dims()) && trial.size('C') <= like.Channels()) {
				candidates = append(candidates, axes)
			}
		}
	}
	return candidates
}

// complete fills a pattern in from an order that has no axes of length one. It returns "" if they disagree.
func complete(pattern, order string) string {
	if len(without(pattern, "1")) != len(order) {
		return ""
	}
	axes := []byte(pattern)
	for i, known := range axes {
		if known == '1' {
			continue
		}
		if axes[i], order = order[0], order[1:]; known != axes[i] && known != unknown && (known != vertical || axes[i] != 'C' && axes[i] != 'Z') {
			return ""
		}
	}
	return string(axes)
}

// followDimensions makes the lead's named dimensions mean the same throughout the block, and
// takes their coordinates.
func (b *block) followDimensions(lead *variable) {
	if lead.Dims == nil {
		return
	}
	for i, name := range lead.Dims {
		if a := b.file.Find(name); a != nil && a.Numeric() && strings.IndexByte("TXYZ", lead.axes[i]) >= 0 {
			b.adoptCoordinate(lead.axes[i], a)
		}
	}
	for _, v := range b.variables {
		if v == lead || v.pattern == "" {
			continue
		}
		axes := []byte(v.pattern)
		for i, name := range v.Dims {
			if j := slices.Index(lead.Dims, name); j >= 0 && name != "" {
				axes[i] = lead.axes[j]
			}
		}
		if !isOpen(string(axes)) {
			v.axes = string(axes)
		}
	}
	if b.layout != namedLayout {
		return
	}
	b.adoptScalars(func(name string) bool {
		v := b.variable(name) // whole numbers that label the trajectories say nothing of them
		return v != nil && (v.axes == "N" || len(v.Dims) == 0 && strings.HasPrefix(v.Type, "float") && lead.has('N') && v.Name == lead.dimension('N'))
	})
}

// dimension returns the name of the dimension that has a letter, or "".
func (v *variable) dimension(letter byte) string {
	if i := strings.IndexByte(v.axes, letter); i >= 0 && i < len(v.Dims) {
		return v.Dims[i]
	}
	return ""
}

// namedDimensions recognises NetCDF's dimensions and HDF5's labels. It reads what varies as the
// largest array does, but for what the CF conventions mark as describing another array.
func namedDimensions(b *block) bool {
	lead := largest(b.variables)
	if lead == nil || reading.Only(b.pattern(lead), "TXYZP") == "" {
		return false
	}
	b.periodic = strings.ToUpper(b.file.Groups[""][PeriodicAttribute].String())
	var auxiliary []string
	for _, a := range b.file.Arrays {
		auxiliary = append(auxiliary, strings.Fields(a.Text("coordinates")+" "+a.Text("bounds")+" "+a.Text("ancillary_variables"))...)
	}
	space := reading.Only(b.pattern(lead), "TXYZP")
	for _, v := range b.variables {
		if v.pattern = b.pattern(v); !isOpen(v.pattern) {
			v.axes = v.pattern
		}
		along, own := reading.Only(v.pattern, "TXYZP"), v.Numeric() && v.Target == "" && !slices.Contains(auxiliary, v.name)
		v.standard = own && along == space && (space != "T" || v.pattern == b.pattern(lead))
		v.static = own && along != "" && "T"+along == space && !locates(v)
	}
	return true
}

// locates reports whether a variable numbers or places the points. z may be a height of the ground.
func locates(v *variable) bool {
	return slices.Contains(v.Dims, v.Name) || v.Text("cf_role") != "" || strings.IndexByte("XYP", reading.Role(v.name)) >= 0
}
