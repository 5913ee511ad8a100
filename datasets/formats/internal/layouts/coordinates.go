package layouts

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/arrays"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/reading"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A table holds a list for each trajectory, or one list for them all.
type table [][]float64

func (t table) row(n int) []float64 { return t[min(n, len(t)-1)] }

// spans reports whether an array is a list of n values, or one such list for each trajectory.
func spans(a *arrays.Array, trajectories, n int) bool {
	return isList(a) && a.Len() == n || slices.Equal(a.Shape, []int{trajectories, n})
}

// adoptCoordinate makes an array the coordinate of one axis alone.
func (b *block) adoptCoordinate(letter byte, a *arrays.Array) {
	for other, known := range b.coordinates {
		if known == a {
			delete(b.coordinates, other)
		}
	}
	b.coordinates[letter] = a
}

// coordinate reads the coordinate of an axis, whose values run along the lead's axis of that name.
func (b *block) coordinate(letter, along byte, lead *variable) (table, error) {
	a, n := b.coordinates[letter], lead.size(along)
	extraTime := b.layout == pdeBench && letter == 'T' && a.Len() == n+1 // the time after the last frame
	if !extraTime && !spans(a, lead.size('N'), n) {
		remedy := "data.domain"
		if letter == 'T' {
			remedy = "data.frame_time"
		}
		return nil, fmt.Errorf("%s has the shape %v, and %s has %d values along %c in the order %s: correct data.axes, or replace the coordinates with %s",
			a.Name, a.Shape, lead.name, n, along, lead.axes, remedy)
	}
	values, err := a.Values()
	if err != nil {
		return nil, err
	}
	if extraTime {
		values = values[:n]
	}
	return slices.Collect(slices.Chunk(values, n)), nil
}

func (b *block) times(lead *variable, o reading.Request) (table, error) {
	if a := b.coordinates['T']; a == nil || o.Step > 0 || !lead.has('T') && a.Len() != 1 {
		return table{o.DefaultTimes(lead.size('T'))}, nil
	}
	times, err := b.coordinate('T', 'T', lead)
	for _, row := range times {
		if row = unpadded(row); len(row) == 0 || !increasing(row) {
			return nil, fmt.Errorf("the times in %s do not increase: correct them, or replace them with data.frame_time", b.coordinates['T'].Name)
		}
	}
	return times, err
}

// gridLines returns the coordinates along each of the grid's axes.
func (b *block) gridLines(letters string, axes []datasets.Axis, lead *variable, o reading.Request) ([]table, error) {
	grid := make([]int, len(letters))
	for i := range grid {
		grid[i] = lead.size(letters[i])
	}
	defaults, err := o.DefaultLines(axes, grid)
	if err != nil {
		return nil, err
	}
	lines := make([]table, len(letters))
	for i, letter := range []byte(letters) {
		a := b.coordinates[letter]
		if a == nil || len(o.Domain) > 0 && !spans(a, lead.size('N'), grid[i]) {
			lines[i] = table{defaults[i]}
			continue
		}
		if lines[i], err = b.coordinate(letter, letter, lead); err != nil {
			return nil, err
		}
		for _, row := range lines[i] {
			reversed := slices.Clone(row)
			if slices.Reverse(reversed); !increasing(row) && !increasing(reversed) {
				return nil, fmt.Errorf("%s neither rises nor falls, so it is no grid: for scattered points, put P in data.axes", a.Name)
			}
		}
	}
	return lines, nil
}

// scatteredLines returns the letters of the axes, and each point's coordinate along them.
func (b *block) scatteredLines(lead *variable) (letters string, lines []table, err error) {
	points, n := b.coordinates['P'], lead.size('P')
	if points == nil {
		if letters = b.space(); letters == "" {
			return "", nil, errors.New("scattered points need their places: save arrays x, y, z of [point], or points of [point, axis], beside the values")
		}
		lines = make([]table, len(letters))
		for i := 0; i < len(lines) && err == nil; i++ {
			lines[i], err = b.coordinate(letters[i], 'P', lead)
		}
		return letters, lines, err
	}
	dims := points.Len() / max(1, kernels.Size(points.Shape[:max(0, len(points.Shape)-1)]))
	if dims < 1 || dims > 3 || !slices.Equal(points.Shape, []int{n, dims}) && !slices.Equal(points.Shape, []int{lead.size('N'), n, dims}) {
		return "", nil, fmt.Errorf("%s has the shape %v: save it as [%d, axis] or [trajectory, %[3]d, axis], with 1 to 3 axes", points.Name, points.Shape, n)
	}
	values, err := points.Values()
	lines = make([]table, dims)
	for trajectory := range slices.Chunk(values, n*dims) {
		for axis := range lines {
			lines[axis] = append(lines[axis], reading.Keep(trajectory, reading.Span{Start: axis, Stop: len(trajectory), Step: dims}))
		}
	}
	return "XYZ"[:dims], lines, err
}

func increasing(values []float64) bool {
	for i, v := range values {
		if !reading.Finite(v) || i > 0 && v <= values[i-1] {
			return false
		}
	}
	return true
}

// unpadded drops the NaNs that fill a short trajectory's times or points up to the longest's.
func unpadded(values []float64) []float64 {
	for len(values) > 0 && math.IsNaN(values[len(values)-1]) {
		values = values[:len(values)-1]
	}
	return values
}

// pointArrays lists the names of an array of [point, axis].
var pointArrays = []string{"points", "coords", "coordinates", "pos", "positions"}

// without returns axes less one letter.
func without(axes, letter string) string { return strings.ReplaceAll(axes, letter, "") }
