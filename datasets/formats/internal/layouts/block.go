package layouts

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets/formats/internal/arrays"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/reading"
)

// A block is the arrays that hold some trajectories together: a whole file, or one of its groups.
type block struct {
	file   *arrays.File
	layout string // the convention that it follows, if one is known

	variables   []*variable
	coordinates map[byte]*arrays.Array // by axis letter; 'P' is an array of [point, axis]
	scalars     []scalar
	periodic    string // the letters of the axes that the file says wrap around
}

// A variable is an array that may be a field.
type variable struct {
	*arrays.Array
	name     string // its path within the block
	axes     string // a letter for each axis, or 1 for an axis of length one; "" while unknown
	vector   bool   // whether its channels are the components of a vector
	standard bool   // whether the layout reads it unasked
}

// A scalar is a number for each trajectory, or one for them all, that may be a parameter.
type scalar struct {
	name     string
	values   func() ([]float64, error)
	standard bool
}

// findBlocks returns a block for each numbered group of a file, or one for the whole file if its
// largest array lies outside them.
func findBlocks(file *arrays.File) []*block {
	groups := map[string][]*arrays.Array{}
	var shared []*arrays.Array
	for _, a := range file.Arrays {
		if group, _, ok := NumberedGroup(a.Name); ok {
			groups[group] = append(groups[group], a)
		} else {
			shared = append(shared, a)
		}
	}
	if len(groups) == 0 || slices.Contains(shared, slices.MaxFunc(file.Arrays, func(a, b *arrays.Array) int { return a.Len() - b.Len() })) {
		return []*block{newBlock(file, "", file.Arrays)}
	}
	var blocks []*block
	for _, group := range slices.SortedFunc(maps.Keys(groups), reading.NaturalOrder) {
		blocks = append(blocks, newBlock(file, group, slices.Concat(shared, groups[group])))
	}
	return blocks
}

// NumberedGroup splits a path such as run3/grid/x after its first group, if that ends in a number.
func NumberedGroup(name string) (group, rest string, ok bool) {
	group, rest, ok = strings.Cut(name, "/")
	return group, rest, ok && strings.TrimRight(group, "0123456789") != group
}

func newBlock(file *arrays.File, group string, members []*arrays.Array) *block {
	b := &block{file: file, coordinates: map[byte]*arrays.Array{}}
	for _, a := range members {
		name := strings.TrimPrefix(a.Name, group+"/")
		switch letter := reading.Role(name); {
		case !a.Numeric():
		case strings.IndexByte("TXYZ", letter) >= 0 && b.isCoordinate(a):
			b.coordinates[letter] = a
			continue
		case slices.Contains(pointArrays, strings.ToLower(path.Base(name))):
			b.coordinates['P'] = a
			continue
		case letter == 0 && isList(a):
			b.scalars = append(b.scalars, scalar{name: name, values: a.Values})
		}
		b.variables = append(b.variables, &variable{Array: a, name: name})
	}
	attributes := file.Groups[group]
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		if numbers := attributes[name].Numbers; len(numbers) == 1 {
			b.scalars = append(b.scalars, scalar{name: name, values: func() ([]float64, error) { return numbers, nil }})
		}
	}
	for _, layout := range conventions {
		if layout.recognise(b) {
			b.layout = layout.name
			break
		}
	}
	return b
}

// isCoordinate tells a coordinate from a field of the same name, such as the temperature T.
func (b *block) isCoordinate(a *arrays.Array) bool {
	if isList(a) {
		return true
	}
	return path.Base(a.Name) != "T" && slices.ContainsFunc(b.file.Arrays, func(other *arrays.Array) bool {
		return len(other.Shape) > len(a.Shape) || other.Len() > a.Len()
	})
}

// isList reports whether at most one axis is longer than 1. MATLAB stores a list as 1 x n.
func isList(a *arrays.Array) bool { return len(a.Shape) == 0 || slices.Max(a.Shape) == a.Len() }

// variable returns the variable that a word names, or nil.
func (b *block) variable(word string) *variable {
	for _, equal := range []func(*variable) bool{
		func(v *variable) bool { return v.name == word },
		func(v *variable) bool { return reading.Matches(word, v.Name) },
	} {
		if i := slices.IndexFunc(b.variables, equal); i >= 0 {
			return b.variables[i]
		}
	}
	return nil
}

// space returns the letters of the spatial coordinates that the block has.
func (b *block) space() string {
	return reading.Only(string(slices.Collect(maps.Keys(b.coordinates))), "XYZ")
}

// size returns the length of the axis with that letter, or 1 if there is none.
func (v *variable) size(letter byte) int {
	n := 1
	for i := range v.axes {
		if v.axes[i] == letter {
			n *= v.Shape[i] // a tensor has two channel axes
		}
	}
	return n
}

// grid returns the lengths of the axes X, Y and Z that v has.
func (v *variable) grid() (sizes []int) {
	for _, letter := range []byte(reading.Only(v.axes, "XYZ")) {
		sizes = append(sizes, v.size(letter))
	}
	return sizes
}

func (v *variable) has(letter byte) bool { return strings.IndexByte(v.axes, letter) >= 0 }
