package match

import (
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"unsafe"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// Fingerprint sums up a set's numbers, their order and what they stand for, whatever file they came from.
// It is a CRC-32C, which processors compute about as fast as they read memory.
func Fingerprint(set *datasets.Set) string {
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	fmt.Fprintln(sum, set.ChannelNames(), set.Units, set.Offsets, set.Parameters, set.Grid)
	for _, axis := range set.Axes {
		fmt.Fprintln(sum, axis.Origin, axis.Unit)
	}
	for _, t := range set.Trajectories {
		for _, numbers := range [][]byte{bytesOf(t.Times), bytesOf(t.Points), bytesOf(t.Values), bytesOf(t.Parameters)} {
			sum.Write(numbers)
		}
		for _, values := range t.Known.Values {
			sum.Write(bytesOf(values))
		}
	}
	return fmt.Sprintf("%08x", sum.Sum32())
}

func bytesOf[T float32 | float64](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}

// SameTask reports whether two tasks may come from one training set, which is all that can be told of
// a checkpoint without a fingerprint. It allows for version 1, which gave a constant channel the
// spread 1, and measured a vector's spread about zero.
func SameTask(stored, task models.Task) bool {
	was, now := stored.Scale, task.Scale
	if len(was.Mean) != len(now.Mean) || !slices.Equal(was.ParameterMean, now.ParameterMean) || !slices.Equal(stored.Layout.Grid, task.Layout.Grid) {
		return false
	}
	c := 0
	for _, field := range task.Layout.Fields {
		width, square := task.Layout.Width(field), 0.0 // the field's mean square, now
		for i := c; i < c+width; i++ {
			square += math.Pow(math.Hypot(float64(now.Mean[i]), float64(now.Spread[i])), 2) / float64(width)
		}
		same := slices.Equal(was.Mean[c:c+width], now.Mean[c:c+width]) && (was.Spread[c] == now.Spread[c] || was.Spread[c] == 1 && now.Spread[c] == 0)
		uncentred := field.Vector && was.Mean[c] == 0 && math.Abs(math.Sqrt(square)/float64(was.Spread[c])-1) < 1e-6
		if c += width; !same && !uncentred {
			return false
		}
	}
	return true
}
