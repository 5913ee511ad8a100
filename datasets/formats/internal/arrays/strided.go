package arrays

import (
	"slices"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// denseStrides returns the strides of values of the given size that lie in order, the last axis running fastest.
func denseStrides(shape []int, size int) []int {
	strides := make([]int, len(shape))
	for axis, n := range slices.Backward(shape) {
		strides[axis], size = size, size*n
	}
	return strides
}

// offsetOf returns where the value at an index starts. The index may leave out the last axes.
func offsetOf(index, strides []int) (offset int) {
	for axis, i := range index {
		offset += i * strides[axis]
	}
	return offset
}

// rowsOf splits the shape of a box into that of its rows and the length of one. A single value is one row.
func rowsOf(box []int) (rows []int, length int) {
	if len(box) == 0 {
		return nil, 1
	}
	return box[:len(box)-1], box[len(box)-1]
}

// setStrided gives the array the values that lie from an offset in data, with a stride in bytes for each stored axis.
func (a *Array) setStrided(data []byte, offset int, strides []int) error {
	size := a.element.size
	end, step := float64(offset+size), size // an int could overflow
	for axis, n := range a.stored {
		end, step = end+float64(n-1)*float64(strides[axis]), strides[axis]
	}
	if !slices.Contains(a.stored, 0) && end > float64(len(data)) {
		return damaged("%s, %s of shape %v, needs %.0f bytes and has %d", a.Name, a.Type, a.Shape, end, len(data))
	}
	a.open = func() (boxReader, error) {
		var raw []byte
		return func(start, count []int, values []float64) error {
			raw = raw[:0]
			box := data[offset+offsetOf(start, strides):]
			rows, length := rowsOf(count)
			for _, index := range kernels.Indices(rows) {
				row := box[offsetOf(index, strides):]
				if step == size {
					raw = append(raw, row[:length*size]...)
					continue
				}
				for i := range length {
					raw = append(raw, row[i*step:][:size]...)
				}
			}
			a.element.decode(values, raw)
			return nil
		}, nil
	}
	return nil
}
