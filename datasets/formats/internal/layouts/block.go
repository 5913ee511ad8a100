package layouts

import (
	"cmp"
	"maps"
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
	periodic    string          // the letters of the axes that the file says wrap around
	units       map[byte]string // of the coordinates, where the layout fixes them
	sphere      bool
	steps       *arrays.Array // the true time between the frames of each trajectory, where the times are not
}

// A variable is an array that may be a field.
type variable struct {
	*arrays.Array
	name     string // its path within the block
	axes     string // a letter for each axis, or 1 for an axis of length one; "" while unknown
	pattern  string // what the names of its dimensions say of the axes
	vector   bool   // whether its channels are the components of a vector
	standard bool   // whether the layout reads it unasked
	static   bool   // whether the layout makes it a known input unasked
}

// A scalar is a number for each trajectory, or one for them all, that may be a parameter.
type scalar struct {
	name     string
	values   func() ([]float64, error)
	standard bool
}

// findBlocks returns a block for each numbered group of a file, or one for the whole file if its
// largest array lies outside them.
func findBlocks(file *arrays.File, r reading.Request) []*block {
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
		return []*block{newBlock(file, "", file.Arrays, r)}
	}
	var blocks []*block
	for _, group := range slices.SortedFunc(maps.Keys(groups), reading.NaturalOrder) {
		blocks = append(blocks, newBlock(file, group, slices.Concat(shared, groups[group]), r))
	}
	return blocks
}

// NumberedGroup splits a path such as run3/grid/x after its first group, if that ends in a number.
func NumberedGroup(name string) (group, rest string, ok bool) {
	group, rest, ok = strings.Cut(name, "/")
	return group, rest, ok && strings.TrimRight(group, "0123456789") != group
}

func newBlock(file *arrays.File, group string, members []*arrays.Array, r reading.Request) *block {
	b := &block{file: file, coordinates: map[byte]*arrays.Array{}, units: map[byte]string{}}
	b.findCoordinates(members, r)
	for _, a := range members {
		if b.isTaken(a) {
			continue
		}
		name := strings.TrimPrefix(a.Name, group+"/")
		if letter := reading.Role(name); a.Numeric() && isList(a) && strings.IndexByte("NPC", letter) < 0 {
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

// isTaken reports whether an array is one of the block's coordinates, under any of its names.
func (b *block) isTaken(a *arrays.Array) bool {
	for _, c := range b.coordinates {
		if cmp.Or(c.Target, c.Name) == cmp.Or(a.Target, a.Name) {
			return true
		}
	}
	return false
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
