package spectral

import (
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// An Axis is one direction of a Basis. A position along it is a share of its length, from 0 to 1.
type Axis struct {
	Modes    int     // the wavenumbers are 0 to Modes-1
	Length   float64 // in a unit that all axes share
	Periodic bool
}

// A Basis is the waves that a field is made of. Each has a mean square of 1.
type Basis []Axis

// phases returns the number of waves for each wavenumber: a cosine and, without walls, a sine.
func (a Axis) phases() int {
	if a.Periodic {
		return 2
	}
	return 1
}

// angle returns the radians that wavenumber k turns through over the whole axis.
func (a Axis) angle(k int) float64 { return math.Pi * float64(k*a.phases()) }

// wave returns the cosine (phase 0) or the sine (phase 1) of wavenumber k at a position.
// If odd, it returns the wave's derivative, scaled to the same size.
func (a Axis) wave(phase, k int, odd bool, position float64) float64 {
	sin, cos := math.Sincos(a.angle(k) * position)
	if odd {
		sin, cos = cos, -sin
	}
	switch {
	case k == 0 && (odd || phase == 1):
		return 0
	case k == 0:
		return 1
	case phase == 1:
		return math.Sqrt2 * sin
	}
	return math.Sqrt2 * cos
}

// Even returns the positions of n evenly spaced points: from 0 on a periodic axis, and at the centres of n cells between walls.
func (a Axis) Even(n int) []float64 {
	positions := make([]float64, n)
	for i := range positions {
		if positions[i] = float64(i) / float64(n); !a.Periodic {
			positions[i] += 0.5 / float64(n)
		}
	}
	return positions
}

// Resolved returns the number of wavenumbers that n evenly spaced points tell apart.
func (a Axis) Resolved(n int) int {
	if a.Periodic {
		return n/2 + 1
	}
	return n
}

// Blocks returns the number of waves that share a mode.
func (b Basis) Blocks() int {
	n := 1
	for _, axis := range b {
		n *= axis.phases()
	}
	return n
}

// Modes returns the number of modes.
func (b Basis) Modes() int { return kernels.Size(b.shape()) }

func (b Basis) shape() []int {
	shape := make([]int, len(b))
	for i, axis := range b {
		shape[i] = axis.Modes
	}
	return shape
}

// Lines returns the positions [axis][point] of an even grid.
func (b Basis) Lines(grid []int) [][]float64 {
	lines := make([][]float64, len(b))
	for i, axis := range b {
		lines[i] = axis.Even(grid[i])
	}
	return lines
}

// wavevectors returns each mode's radians for a unit of length, [mode][axis].
func (b Basis) wavevectors() [][]float64 {
	vectors := make([][]float64, b.Modes())
	for mode, k := range kernels.Indices(b.shape()) {
		for i, axis := range b {
			vectors[mode] = append(vectors[mode], axis.angle(k[i])/axis.Length)
		}
	}
	return vectors
}

// With returns the same axes with other numbers of modes.
func (b Basis) With(modes []int) Basis {
	other := slices.Clone(b)
	for i := range other {
		other[i].Modes = modes[i]
	}
	return other
}

// Places returns, for each mode of a basis that has no more along any axis, its index in b.
func (b Basis) Places(coarse Basis) []int {
	places := make([]int, coarse.Modes())
	for mode, k := range kernels.Indices(coarse.shape()) {
		for i, axis := range b {
			places[mode] = places[mode]*axis.Modes + k[i]
		}
	}
	return places
}

// Radii returns each mode's distance from the mean: 1 on the ellipse through the highest mode of each axis.
func (b Basis) Radii() []float64 {
	radii := make([]float64, b.Modes())
	for mode, k := range kernels.Indices(b.shape()) {
		for i, axis := range b {
			radii[mode] = math.Hypot(radii[mode], float64(k[i])/float64(max(1, axis.Modes-1)))
		}
	}
	return radii
}
