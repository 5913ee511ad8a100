package kernels

import (
	"iter"
	"slices"
)

// Size returns the number of elements in an array of the given shape: 1 for a scalar.
func Size(shape []int) int {
	n := 1
	for _, length := range shape {
		n *= length
	}
	return n
}

// Indices yields each element's offset in a row-major array of the given shape, and its index along
// each axis. The index is one slice throughout: do not change it, and clone it to keep it.
func Indices(shape []int) iter.Seq2[int, []int] {
	return func(yield func(int, []int) bool) {
		index := make([]int, len(shape))
		for offset, size := 0, Size(shape); offset < size && yield(offset, index); offset++ {
			for axis, length := range slices.Backward(shape) {
				if index[axis]++; index[axis] < length {
					break
				}
				index[axis] = 0
			}
		}
	}
}
