package equivariant

import (
	"math"
	"slices"
)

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
