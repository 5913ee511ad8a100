package arrays

import (
	"fmt"
	"slices"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// Values are read in blocks of about blockValues, or a chunk at a time up to maxBlockValues.
const (
	blockValues    = 1 << 18
	maxBlockValues = 1 << 25
)

// An Array is an n-dimensional array in a file.
type Array struct {
	Name       string
	Type       string // as stored, such as "float32"
	Shape      []int
	Dims       []string // the array that labels each axis, or ""; nil if the file names no axes
	Attributes Attributes
	Target     string // the array that this one is a link to, or ""

	element     element
	columnMajor bool
	stored      []int                     // the shape with the fastest axis last
	chunk       []int                     // the box of stored that is compressed as one, or nil
	open        func() (boxReader, error) // nil unless the values are real numbers
}

// A boxReader fills values with count[i] indices from start[i] along each stored axis i.
// Boxes are asked for in the order in which they are stored.
type boxReader func(start, count []int, values []float64) error

func newArray(name string, e element, shape []int, columnMajor bool) *Array {
	a := &Array{Name: name, Type: e.name, Shape: shape, element: e, columnMajor: columnMajor, stored: slices.Clone(shape)}
	if columnMajor {
		slices.Reverse(a.stored)
	}
	return a
}

// Numeric reports whether the array holds real numbers. No other can be read.
func (a *Array) Numeric() bool { return a.open != nil }

// Len returns the number of values.
func (a *Array) Len() int { return kernels.Size(a.Shape) }

// Values returns all the values, with the last axis running fastest.
func (a *Array) Values() ([]float64, error) {
	if a.Len() > maxBlockValues {
		return nil, fmt.Errorf("%s has %d values, past the limit of %d for coordinates, parameters and first frames", a.Name, a.Len(), maxBlockValues)
	}
	placements := make([]Placement, len(a.Shape))
	for axis := range placements {
		stride := kernels.Size(a.Shape[axis+1:])
		placements[axis] = func(i int) int { return i * stride }
	}
	values := make([]float64, a.Len())
	return values, Scatter(values, a, placements, 0)
}

// Rounded reports whether the values may have more digits than float32 keeps.
func (a *Array) Rounded() bool {
	return a.element.size >= 4 && a.Type != "float32" || a.number("add_offset", 0) != 0
}

// List returns a one-dimensional array of the values, with the name and the unit of a.
func (a *Array) List(values []float64) *Array {
	list := newArray(a.Name, element{name: "float64", size: 8}, []int{len(values)}, false)
	list.Attributes = Attributes{"units": a.Attributes["units"]}
	list.open = func() (boxReader, error) {
		return func(start, _ []int, box []float64) error { copy(box, values[start[0]:]); return nil }, nil
	}
	return list
}

// Visit passes all values to visit, a block at a time and in no particular order.
func (a *Array) Visit(visit func(values []float64)) error {
	return a.scan(func(_, _ []int) bool { return true }, visit)
}

// scan tiles the stored array with boxes, and visits the values of those that are wanted.
func (a *Array) scan(wanted func(start, count []int) bool, visit func(values []float64)) error {
	if !a.Numeric() {
		return fmt.Errorf("%s holds %s, not real numbers", a.Name, a.Type)
	}
	if a.Len() == 0 {
		return nil
	}
	read, err := a.open()
	if err != nil {
		return err
	}
	box, packing := a.box(), a.packing()
	buffer := make([]float64, kernels.Size(box))
	start, count := make([]int, len(box)), make([]int, len(box))
	for more := true; more; more = advance(start, box, a.stored) {
		for axis := range count {
			count[axis] = min(box[axis], a.stored[axis]-start[axis])
		}
		if !wanted(start, count) {
			continue
		}
		values := buffer[:kernels.Size(count)]
		if err := read(start, count, values); err != nil {
			return fmt.Errorf("%s: %w", a.Name, err)
		}
		if packing != nil {
			packing.unpack(values)
		}
		visit(values)
	}
	return nil
}

// box returns the shape of a block. It is whole chunks, so that each is inflated once, and grows
// from the fastest axis, so that without chunks it is one run of the file.
func (a *Array) box() []int {
	box := slices.Repeat([]int{1}, len(a.stored))
	for axis, n := range a.chunk {
		box[axis] = max(1, min(n, a.stored[axis]))
	}
	for axis := range box {
		box[axis] = max(1, min(box[axis], maxBlockValues/kernels.Size(box[axis+1:])))
	}
	values := blockValues
	if a.columnMajor { // deep enough along the slowest axis to fill cache lines of the destination
		values = min(16*blockValues, max(values, a.Len()/16))
	}
	for axis := range slices.Backward(box) {
		box[axis] = min(a.stored[axis], box[axis]*max(1, values/kernels.Size(box)))
		if box[axis] < a.stored[axis] {
			break
		}
	}
	return box
}

// advance moves start to the next box, and reports whether there is one.
func advance(start, box, shape []int) bool {
	for axis := range slices.Backward(start) {
		if start[axis] += box[axis]; start[axis] < shape[axis] {
			return true
		}
		start[axis] = 0
	}
	return false
}
