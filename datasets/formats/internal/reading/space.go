package reading

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
)

// settleSpace turns the coordinates of all trajectories into a domain and points.
func (l *Loader) settleSpace() error {
	all := &l.All
	extents, err := l.extents(all.Dims())
	if err != nil {
		return err
	}
	for a := range all.Axes {
		if all.Grid == nil {
			l.unwrapPoints(a)
		} else if err := l.settleLine(a, extents); err != nil {
			return err
		}
		if err := l.settleExtent(a, extents); err != nil {
			return err
		}
	}
	if all.Grid != nil && !slices.ContainsFunc(all.Coordinates, func(c Coordinates) bool { return !c.Equal(all.Coordinates[0]) }) {
		all.Lines = all.Coordinates[0]
	}
	all.Sphere = all.Dims() == 2 && (all.Sphere || all.Grid != nil && coversSphere(all.Axes, all.Coordinates[0]))
	for n, coordinates := range all.Coordinates {
		if n > 0 && coordinates.Equal(all.Coordinates[n-1]) {
			all.Trajectories[n].Points = all.Trajectories[n-1].Points
		} else if all.Trajectories[n].Points, err = l.points(coordinates); err != nil {
			return err
		}
	}
	return nil
}

// settleLine checks the direction of a grid's axis, and deals with what comes of its wrapping around.
func (l *Loader) settleLine(a int, extents [][2]float64) error {
	all := &l.All
	axis, line := &all.Axes[a], all.Coordinates[0][a]
	if n := slices.IndexFunc(all.Coordinates, func(c Coordinates) bool { return falls(c[a]) != falls(line) }); n >= 0 {
		return fmt.Errorf("%s runs one way in trajectory 0 and the other in trajectory %d: save all in one direction", cmp.Or(axis.Label, axis.Name), n)
	}
	period := 0.0 // if more than the points tell it
	if like := l.modelAxes(all.Dims()); extents != nil {
		period = extents[a][1] - extents[a][0]
	} else if axis.Unit == DegreesEast && (spansCells(line, 360, len(line)) || spansCells(line, 360, len(line)-1)) {
		period, axis.Periodic = 360, axis.Periodic || len(l.Periodic) == 0 && like == nil
	}
	if !axis.Periodic {
		return nil
	}
	trainedSo := l.Like != nil && len(l.Like.Grid) == all.Dims() && l.Like.Grid[a] == len(line)
	if len(line) > 2 && !trainedSo && (spansCells(line, period, len(line)-1) || endsRepeat(&all.Set, a)) {
		l.dropLastPoint(a)
	}
	return l.scalePeriods(a)
}

// spansCells reports whether so many of a line's cells make up a length.
func spansCells(line []float64, length float64, cells int) bool {
	cell := math.Abs(spacing(line))
	return math.Abs(float64(cells)*cell-length) < cell/10
}

// coversSphere reports whether longitudes go all round, and latitudes to within a cell of both poles.
func coversSphere(axes []datasets.Axis, lines Coordinates) bool {
	east := slices.IndexFunc(axes, func(axis datasets.Axis) bool { return axis.Unit == DegreesEast && axis.Periodic })
	if east < 0 || axes[1-east].Unit != DegreesNorth {
		return false
	}
	latitudes := lines[1-east]
	return spansCells(lines[east], 360, len(lines[east])) && math.Abs(spacing(latitudes))*float64(len(latitudes)+1) > 179.9
}

// settleExtent gives an axis its bounds and its origin.
func (l *Loader) settleExtent(a int, extents [][2]float64) error {
	all := &l.All
	axis, low, high := &all.Axes[a], math.Inf(1), math.Inf(-1)
	cells := 1000 // that float32 must tell apart among scattered points
	for n, coordinates := range all.Coordinates {
		line, cell := coordinates[a], 0.0
		if all.Grid != nil {
			cell, cells = math.Abs(spacing(line)), len(line)
		}
		if n == 0 || !axis.Periodic || all.Grid == nil { // a periodic grid is one period, wherever it starts
			low, high = min(low, slices.Min(line)-firstPoint(*axis)*cell), max(high, slices.Max(line)+(1-firstPoint(*axis))*cell)
		}
	}
	if middle := (low + high) / 2; extents != nil {
		if middle < extents[a][0] || middle > extents[a][1] {
			return fmt.Errorf("data.domain has %s, and the points span %g to %g: correct it", l.Domain[a], low, high)
		}
		low, high = extents[a][0], extents[a][1]
	} else if low == high { // all sensors in a row
		low, high = low-0.5, high+0.5
	}
	const precision = 1 << 14 // cells from 0 at which float32 resolves a thousandth of one
	if like, length := l.modelAxes(all.Dims()), high-low; like != nil {
		axis.Origin = like[a].Origin
	} else if distance := math.Abs(low+high) / 2; distance > length && distance > precision*length/float64(cells) {
		round := math.Pow(10, math.Floor(math.Log10(length)))
		axis.Origin = math.Round(low/round) * round
	}
	axis.Min, axis.Max = low-axis.Origin, high-axis.Origin
	return nil
}

// points returns a trajectory's Points.
func (l *Loader) points(coordinates Coordinates) ([]float32, error) {
	if layout := l.All.Layout; layout.Grid != nil {
		layout.Lines = coordinates
		grid := layout.GridPoints()
		points, err := l.Store.Take(len(grid))
		copy(points, grid)
		return points, err
	}
	dims := len(coordinates)
	points, err := l.Store.Take(len(coordinates[0]) * dims)
	for i := range points {
		points[i] = float32(coordinates[i%dims][i/dims] - l.All.Axes[i%dims].Origin)
	}
	return points, err
}
