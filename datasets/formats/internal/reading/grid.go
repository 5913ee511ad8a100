package reading

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

func gridLine(axis datasets.Axis, n int) []float64 {
	line := make([]float64, n)
	for i := range line {
		line[i] = axis.Min + (float64(i)+firstPoint(axis))*(axis.Max-axis.Min)/float64(n)
	}
	return line
}

// firstPoint returns how far into its cell a grid point lies.
func firstPoint(axis datasets.Axis) float64 {
	if axis.Periodic {
		return 0
	}
	return 0.5
}

// fillGrid writes every combination of the lines' coordinates, the last axis running fastest.
func fillGrid(points []float32, grid []int, lines [][]float64) {
	for p, index := range kernels.Indices(grid) {
		for axis, i := range index {
			points[p*len(grid)+axis] = float32(lines[axis][i])
		}
	}
}

// cover widens an axis to hold the coordinates and, on a grid, the cells around them.
func cover(axis *datasets.Axis, coordinates []float64, grid bool) {
	low, high := slices.Min(coordinates), slices.Max(coordinates)
	if grid && len(coordinates) > 1 {
		cell := (high - low) / float64(len(coordinates)-1)
		low, high = low-firstPoint(*axis)*cell, high+(1-firstPoint(*axis))*cell
	}
	axis.Min, axis.Max = min(axis.Min, low), max(axis.Max, high)
}

// NewAxes returns the named axes with empty extents. Unless the options say otherwise, those in
// periodic wrap around.
func (o Request) NewAxes(letters, periodic string) ([]datasets.Axis, error) {
	if len(o.Periodic) > 0 {
		periodic = ""
	}
	for _, name := range o.Periodic {
		letter := strings.ToUpper(name)
		if name != none && (len(letter) != 1 || !strings.Contains(letters, letter)) {
			return nil, fmt.Errorf("data.periodic has %q: choose from %s, or none", name, strings.Join(strings.Split(strings.ToLower(letters), ""), ", "))
		}
		periodic += letter
	}
	axes := make([]datasets.Axis, len(letters))
	for i, letter := range []byte(letters) {
		axes[i] = datasets.Axis{Name: AxisName(letter), Min: math.Inf(1), Max: math.Inf(-1), Periodic: strings.IndexByte(periodic, letter) >= 0}
	}
	return axes, nil
}

// setDomain gives the axes the extents of data.domain, if there are any.
func (o Request) setDomain(axes []datasets.Axis) error {
	if len(o.Domain) > 0 && len(o.Domain) != len(axes) {
		return fmt.Errorf("data.domain has %d extents for %d axes: give one for each, such as [0:1, 0:2]", len(o.Domain), len(axes))
	}
	for i, extent := range o.Domain {
		from, to, _ := strings.Cut(extent, ":")
		low, errLow := strconv.ParseFloat(strings.TrimSpace(from), 32)
		high, errHigh := strconv.ParseFloat(strings.TrimSpace(to), 32)
		if errLow != nil || errHigh != nil || !Finite(high-low) || low >= high {
			return fmt.Errorf("data.domain has %q: give min:max, such as 0:1", extent)
		}
		axes[i].Min, axes[i].Max = low, high
	}
	return nil
}

// DefaultLines returns coordinates for a grid whose file has none: over data.domain, or the domain
// of the model, or else square cells with a longest side of 1.
func (o Request) DefaultLines(axes []datasets.Axis, grid []int) ([][]float64, error) {
	axes = slices.Clone(axes)
	for i := range axes {
		axes[i].Min, axes[i].Max = 0, float64(grid[i])/float64(slices.Max(grid))
	}
	if o.Like != nil && o.Like.Dims() == len(axes) {
		copy(axes, o.Like.Axes)
	}
	if err := o.setDomain(axes); err != nil {
		return nil, err
	}
	lines := make([][]float64, len(axes))
	for i, axis := range axes {
		lines[i] = gridLine(axis, grid[i])
	}
	return lines, nil
}

// DefaultTimes returns n times for a file that has none, or whose times data.frame_time replaces.
func (o Request) DefaultTimes(n int) []float64 {
	step := 1.0
	if o.Step > 0 {
		step = o.Step
	} else if o.Like != nil {
		step = o.Like.Clock.Step
	}
	times := make([]float64, n)
	for k := range times {
		times[k] = float64(k) * step
	}
	return times
}

func AxisName(letter byte) string { return strings.ToLower(string(letter)) }

func Finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }
