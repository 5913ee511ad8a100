package arrays

import (
	"cmp"
	"math"
	"slices"
)

// A Placement maps an index along one axis to an offset in a destination, or to Skip.
type Placement func(index int) (offset int)

// Skip is the offset of an index that is not wanted.
const Skip = -1

// Scatter copies each value, less base, to dst at the sum of the offsets of its indices, one
// placement for each axis of Shape. This transposes, strides and subsets in one pass over the file.
func Scatter[T float32 | float64](dst []T, a *Array, placements []Placement, base float64) error {
	placements = slices.Clone(placements)
	if a.columnMajor {
		slices.Reverse(placements)
	}
	offsets := make([][]int, len(placements))
	wanted := func(start, count []int) bool {
		for axis, place := range placements {
			offsets[axis] = offsets[axis][:0]
			for i := range count[axis] {
				offsets[axis] = append(offsets[axis], place(start[axis]+i))
			}
			if slices.Max(offsets[axis]) == Skip {
				return false
			}
		}
		return true
	}
	return a.scan(wanted, func(values []float64) {
		for i := 0; base != 0 && i < len(values); i++ {
			values[i] -= base
		}
		scatterBox(dst, values, loops(offsets))
	})
}

// A loop runs along one axis of a box: value i*stride goes to offsets[i].
type loop struct {
	offsets []int
	stride  int
}

// loops orders a box's axes as the destination has them, but with the short ones outermost.
func loops(offsets [][]int) []loop {
	all, stride := make([]loop, len(offsets)), 1
	for axis := range slices.Backward(all) {
		all[axis], stride = loop{offsets[axis], stride}, stride*len(offsets[axis])
	}
	reach := func(l loop) int {
		if len(l.offsets) < 4 {
			return math.MaxInt
		}
		return slices.Max(l.offsets)
	}
	slices.SortStableFunc(all, func(a, b loop) int { return cmp.Compare(reach(b), reach(a)) })
	return all
}

func scatterBox[T float32 | float64](dst []T, values []float64, loops []loop) {
	if len(loops) == 0 {
		dst[0] = T(values[0])
		return
	}
	stride := loops[0].stride
	for i, offset := range loops[0].offsets {
		switch {
		case offset == Skip:
		case len(loops) == 1:
			dst[offset] = T(values[i*stride])
		default:
			scatterBox(dst[offset:], values[i*stride:], loops[1:])
		}
	}
}
