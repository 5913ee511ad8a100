// Package batching holds what all families use to get data into compiled plans: batches, their
// augmentation, and caches of plans by shape.
package batching

import (
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs"
)

// Slot returns the index-th stretch of the given size.
func Slot(data []float32, index, size int) []float32 { return data[index*size:][:size] }

// Chunks returns how many pieces of the given size hold count items.
func Chunks(count, size int) int { return (count + size - 1) / size }

// Range returns first, first+1, ... up to, but without, last.
func Range(first, last int) []int {
	all := make([]int, last-first)
	for i := range all {
		all[i] = first + i
	}
	return all
}

// Gather returns the chosen rows of data [row, width].
func Gather[T any](data []T, width int, chosen []int) []T {
	rows := make([]T, len(chosen)*width)
	for k := range width {
		for i, row := range chosen {
			rows[i*width+k] = data[row*width+k]
		}
	}
	return rows
}

// Missing reports whether a value was not measured.
func Missing(v float32) bool { return math.IsNaN(float64(v)) }

// Empty reports whether none of the values was measured.
func Empty(values []float32) bool {
	return !slices.ContainsFunc(values, func(v float32) bool { return !Missing(v) })
}

// TimeTolerance is the difference, in frames, below which two times are the same.
const TimeTolerance = 1e-4

// Ahead returns the frames from the last one seen to time t.
func Ahead(seen datasets.Trajectory, t, frameTime float64) float64 {
	return (t - seen.Times[len(seen.Times)-1]) / frameTime
}

// Named returns a live view of a port's data, for a trace.
func Named(name string, p graphs.Port) *graphs.Tensor {
	return &graphs.Tensor{Name: name, Shape: graphs.Shape(p.Node), Data: p.Data}
}

// Rows returns a live view of a matrix, for a trace.
func Rows(name string, data []float32, rows int) *graphs.Tensor {
	return &graphs.Tensor{Name: name, Shape: []int{rows, len(data) / rows}, Data: data}
}
