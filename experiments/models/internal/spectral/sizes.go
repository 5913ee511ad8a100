package spectral

import (
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// Extent returns the fewest modes along each axis that leave out no more than the given share of the power.
func (s Statistics) Extent(tolerance float64) []int {
	extent, active := make([]int, len(s.Basis)), s.Active(tolerance)
	for mode, k := range kernels.Indices(s.Basis.shape()) {
		for axis := 0; axis < len(k) && active[mode]; axis++ {
			extent[axis] = max(extent[axis], k[axis]+1)
		}
	}
	return extent
}

// Turn returns about how many radians the fastest of a basis's modes turn through in a frame. Where a flow
// sweeps a pattern along, the correlation between frames is exp(-turn²/2), and the turn grows as |k|.
// So the speed is read at the highest shell that still holds half of its correlation.
func (s Statistics) Turn(b Basis) float64 {
	speed, top := 0.0, b.top()
	for shell := 1; shell < shellCount; shell++ {
		if c := slices.Sorted(slices.Values(s.coherence[shell])); len(c) > 0 && s.Basis.shellRadius(shell) < top*1.2 {
			correlation := min(1, max(0.3, c[len(c)/10]))
			if speed = math.Sqrt(-2*math.Log(correlation)) / s.Basis.shellRadius(shell); correlation < 0.5 {
				break
			}
		}
	}
	return speed * top
}

// MedianChange returns the mean square of the change over a typical frame, which a violent start does not sway.
func (s Statistics) MedianChange() float64 {
	return slices.Sorted(slices.Values(s.changes))[len(s.changes)/2]
}

// correlate adds a pair of frames to the changes, and to the coherence of each shell that is not next to empty in both.
func (s *Statistics) correlate(now, next []float32, shells []int) {
	var before, after, product [shellCount]float64
	for row := 0; row < len(now); row += len(shells) {
		for mode, shell := range shells {
			a, b := float64(now[row+mode]), float64(next[row+mode])
			before[shell], after[shell], product[shell] = before[shell]+a*a, after[shell]+b*b, product[shell]+a*b
		}
	}
	var change float64
	for shell := range shellCount {
		change += before[shell] + after[shell] - 2*product[shell]
		if min(before[shell], after[shell]) > Negligible {
			s.coherence[shell] = append(s.coherence[shell], product[shell]/math.Sqrt(before[shell]*after[shell]))
		}
	}
	s.changes = append(s.changes, change/float64(s.channels()))
}
