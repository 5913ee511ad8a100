package equivariant

import (
	"iter"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// cellCentres yields the centres of a grid's cells over ±reach, the last axis running fastest.
func cellCentres(grid []int, reach []float64) iter.Seq[[3]float64] {
	return func(yield func([3]float64) bool) {
		for _, index := range kernels.Indices(grid) {
			var x [3]float64
			for axis, i := range index {
				x[axis] = reach[axis] * (float64(2*i+1)/float64(grid[axis]) - 1)
			}
			if !yield(x) {
				return
			}
		}
	}
}

func appendFloats(pose []float32, values ...float64) []float32 {
	for _, v := range values {
		pose = append(pose, float32(v))
	}
	return pose
}

// orbits is Group.Orbits for a group whose shifts count on the axes that are marked as repeating.
// Anchors share an orbit if each has the same position in its own frame, within one repeat.
func orbits(g Group, anchors []float32, repeats int, repeating []bool) []float32 {
	const resolution = 1 << 12 // positions are compared in so many steps to a repeat
	var (
		places  [][3]int // [orbit]
		orbitOf []int    // [anchor]
	)
	for pose := range slices.Chunk(anchors, g.PoseSize()) {
		var place [3]int
		r := g.Rotation(pose)
		for k, wraps := range repeating {
			var x float64
			for i := range repeating {
				x += float64(r[i][k] * pose[i])
			}
			if place[k] = int(math.Round((x + 1) / 2 * resolution * float64(repeats))); wraps {
				place[k] %= resolution
			}
		}
		if !slices.Contains(places, place) {
			places = append(places, place)
		}
		orbitOf = append(orbitOf, slices.Index(places, place))
	}
	matrix := make([]float32, len(orbitOf)*len(places))
	for anchor, orbit := range orbitOf {
		matrix[anchor*len(places)+orbit] = 1
	}
	return matrix
}
