package datasets

import (
	"math"
	"slices"
)

// A Domain is the shape that a field lives on. It relates points, which are in the data's units, to the
// positions that a model computes with, which lie within ±1.
type Domain interface {
	// Embed returns the positions [point, coordinate] of points [point, axis].
	Embed(points []float32) []float32

	// Point undoes Embed for one position.
	Point(position []float32) []float32

	// Areas returns the weight of each of points [point, axis] in a mean over the domain. They are about 1.
	Areas(points []float32) []float32

	// Anchors returns count evenly spread positions, [anchor, coordinate].
	Anchors(count int) [][]float64

	// Symmetries returns generators of the rotations that take the domain onto itself.
	Symmetries() []Symmetry
}

// Domain returns the box that the axes span. Its embedding stretches each axis to ±1 or, if it is
// rigid, scales all axes alike, so that angles are kept.
func (l Layout) Domain(rigid bool) Domain {
	b, longest := box{axes: l.Axes}, 0.0
	for _, axis := range l.Axes {
		longest = max(longest, (axis.Max-axis.Min)/2)
	}
	for _, axis := range l.Axes {
		half := (axis.Max - axis.Min) / 2
		unit := half
		if rigid {
			unit = longest
		}
		b.centre, b.unit, b.reach = append(b.centre, axis.Min+half), append(b.unit, unit), append(b.reach, half/unit)
	}
	return b
}

type box struct {
	axes         []Axis
	centre, unit []float64 // [axis]: point = centre + unit*position
	reach        []float64 // [axis]: the largest position
}

func (b box) Embed(points []float32) []float32 {
	positions := make([]float32, len(points))
	for axis, centre := range b.centre {
		for i := axis; i < len(points); i += len(b.axes) {
			positions[i] = float32((float64(points[i]) - centre) / b.unit[axis])
		}
	}
	return positions
}

func (b box) Point(position []float32) []float32 {
	point := make([]float32, len(b.axes))
	for axis, centre := range b.centre {
		x := float64(position[axis])
		if b.axes[axis].Periodic {
			x = math.Remainder(x, 2*b.reach[axis])
		}
		point[axis] = float32(centre + b.unit[axis]*x)
	}
	return point
}

func (b box) Areas(points []float32) []float32 {
	return slices.Repeat([]float32{1}, len(points)/len(b.axes))
}

// Anchors returns the cell centres of the most even grid of count cells, the last axis running fastest.
func (b box) Anchors(count int) [][]float64 {
	anchors := [][]float64{nil}
	for axis, n := range b.evenGrid(count) {
		var longer [][]float64
		for _, anchor := range anchors {
			for i := range n {
				longer = append(longer, append(slices.Clip(anchor), b.reach[axis]*(float64(2*i+1)/float64(n)-1)))
			}
		}
		anchors = longer
	}
	return anchors
}

// evenGrid gives each prime factor of count, the largest first, to the axis whose cells are longest.
func (b box) evenGrid(count int) []int {
	grid := slices.Repeat([]int{1}, len(b.axes))
	for count > 1 {
		factor := count
		for f := 2; f*f <= factor; {
			if factor%f == 0 {
				factor /= f
			} else {
				f++
			}
		}
		longest := 0
		for axis := range grid {
			if b.reach[axis]/float64(grid[axis]) > b.reach[longest]/float64(grid[longest]) {
				longest = axis
			}
		}
		grid[longest], count = grid[longest]*factor, count/factor
	}
	return grid
}

// Symmetries returns a quarter turn in the plane of each two axes that are alike.
func (b box) Symmetries() []Symmetry {
	var turns []Symmetry
	for y := range b.axes {
		for x := range y {
			if !alike(b.axes[x], b.axes[y]) {
				continue
			}
			turn := Symmetry{Flip: make([]bool, len(b.axes))}
			for axis := range b.axes {
				turn.From = append(turn.From, axis)
			}
			turn.From[x], turn.From[y], turn.Flip[x] = y, x, true
			turns = append(turns, turn)
		}
	}
	return turns
}
