// Package csv reads trajectories from CSV files that have a row for each reading.
package csv

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/reading"
)

// A trajectory is a table of every time at every point. Past freeCells in all, at least one cell
// in maxSparsity must hold a reading.
const (
	freeCells   = 1 << 22
	maxSparsity = 100
)

// A reader reads a CSV file with a row for each reading. A first pass finds the trajectories, their
// times and their points, and a second fills in the values, so that no row is kept.
type reader struct {
	*reading.Loader
	file           *csvFile
	columns        map[byte]int // of N, T, X, Y and Z, where the file has them
	space          string
	fields         []int                    // the columns that are named like an axis, but are fields
	inputs         []int                    // the columns of the known inputs
	unwrap         [3]func(float64) float64 // for an axis of longitudes that cross the meridian
	numbers, words []int                    // how many cells of each kind a column has

	records  []*record // in the order of their first rows
	byName   map[string]*record
	readings int
}

// A record is the rows of one trajectory. Its maps give indices in the order of the rows at first,
// and then in the trajectory, where what is not selected has none.
type record struct {
	times  map[float64]int
	points map[[3]float64]int
	*datasets.Trajectory

	last    []float64  // the time of each point's latest row
	closest [2]float64 // the two closest times at which one point was read
}

// Read adds the selected trajectories of a file.
func Read(l *reading.Loader, path string) error {
	file, err := open(path)
	if err != nil {
		return err
	}
	defer file.close()
	s := &reader{Loader: l, file: file, numbers: make([]int, len(file.header)), words: make([]int, len(file.header)), byName: map[string]*record{}}
	if err := s.findColumns(); err != nil {
		return err
	}
	if err := file.rows(s.index); err != nil {
		return err
	}
	if s.readings == 0 {
		return errors.New("there are no readings below the header: save the file again")
	}
	defer l.Pass(len(s.records))
	kept := reading.Keep(s.records, l.Spans['N'])
	if len(kept) == 0 {
		return nil
	}
	part := reading.Part{Format: "CSV", Rounded: true}
	if part.Axes, err = l.NewAxes(s.space, ""); err != nil {
		return err
	}
	for a, letter := range []byte(s.space) {
		reading.Label(&part.Axes[a], file.header[s.columns[letter]], file.units[s.columns[letter]])
	}
	channels, parameters, err := s.chooseColumns(&part.Layout)
	if err != nil {
		return err
	}
	if err := s.arrange(&part, kept); err != nil {
		return err
	}
	if err := file.rows(func(r row) error { return s.fill(r, channels, parameters) }); err != nil {
		return err
	}
	return l.Add(part)
}

// Points returns the columns x, y and z of a file as [point, axis].
func Points(path string) (shape []int, points []float64, err error) {
	s := reader{Loader: new(reading.Loader)}
	if s.file, err = open(path); err != nil {
		return nil, nil, err
	}
	defer s.file.close()
	if err := s.findColumns(); err != nil {
		return nil, nil, err
	}
	err = s.file.rows(func(r row) error {
		_, _, point, err := s.locate(r)
		points = append(points, point[:len(s.space)]...)
		return err
	})
	return []int{len(points) / len(s.space), len(s.space)}, points, err
}

// locate returns the trajectory, the time and the place of a reading.
func (s *reader) locate(r row) (name string, t float64, point [3]float64, err error) {
	if column, ok := s.columns['N']; ok {
		if name = r.cells[column]; name == "" {
			return "", 0, point, s.file.refuse(r, column, "name the trajectory on every line")
		}
		if whole, fraction, _ := strings.Cut(name, "."); fraction != "" && strings.Trim(fraction, "0") == "" {
			name = whole
		}
	}
	if column, ok := s.columns['T']; ok {
		t, err = s.file.time(r, column)
	}
	for i := 0; i < len(s.space) && err == nil; i++ {
		point[i], err = s.file.coordinate(r, s.columns[s.space[i]])
		if s.unwrap[i] != nil {
			point[i] = s.unwrap[i](point[i])
		}
	}
	return name, t, point, err
}

func (s *reader) index(r row) error {
	name, t, point, err := s.locate(r)
	if err != nil {
		return err
	}
	k := s.byName[name]
	if k == nil {
		if err := s.CheckCount(len(s.records) + 1); err != nil {
			return err
		}
		k = &record{times: map[float64]int{}, points: map[[3]float64]int{}}
		s.byName[strings.Clone(name)], s.records = k, append(s.records, k)
	}
	if _, ok := k.times[t]; !ok {
		k.times[t] = len(k.times)
	}
	if _, ok := k.points[point]; !ok {
		k.points[point], k.last = len(k.points), append(k.last, t)
	}
	last := &k.last[k.points[point]]
	if gap := math.Abs(t - *last); gap > 0 && (k.closest[0] == k.closest[1] || gap < k.closest[1]-k.closest[0]) {
		k.closest = [2]float64{min(t, *last), max(t, *last)}
	}
	*last = t
	for i, cell := range r.cells {
		s.vote(i, cell)
	}
	s.readings++
	return nil
}

// arrange orders and selects the times and points of the records, and makes room for their values.
func (s *reader) arrange(part *reading.Part, records []*record) error {
	layout := &part.Layout
	times, err := s.convertTimes(layout)
	if err != nil {
		return err
	}
	part.Trajectories = make([]datasets.Trajectory, len(records))
	cells := 0.0
	for i, k := range records {
		k.Trajectory = &part.Trajectories[i]
		if err := s.arrangeFrames(layout, k, times); err != nil {
			return err
		}
		cells += float64(len(k.Times)) * float64(len(k.points))
	}
	if cells*float64(layout.Channels()+len(s.inputs)) > freeCells && cells > maxSparsity*float64(s.readings) {
		return fmt.Errorf("%d readings fill under 1 in %d of the pairs of a time and a place: "+
			"round t so that sensors share times, and keep each sensor in one place", s.readings, maxSparsity)
	}
	if s.Step > 0 {
		s.DefaultTimes(layout, 0) // for its clock
	}
	for a := range layout.Axes {
		s.unwrapPoints(*layout, a)
	}
	grid := sharedGrid(s.records, len(s.space))
	for i, letter := range []byte("XYZP") {
		size, exists := len(records[0].points), grid == nil
		if axis := strings.IndexByte(s.space, letter); i < 3 {
			if exists = grid != nil && axis >= 0; exists {
				size = len(grid[axis])
				grid[axis] = reading.Keep(grid[axis], s.Spans[letter])
				layout.Grid = append(layout.Grid, len(grid[axis]))
			}
		}
		if err := s.CheckSelection(letter, size, exists); err != nil {
			return err
		}
	}
	for _, k := range records {
		part.Coordinates = append(part.Coordinates, s.arrangePoints(k, grid))
		if k.Values, err = s.takeMissing(len(k.Times) * len(k.points) * layout.Channels()); err != nil {
			return err
		}
		for range s.inputs {
			values, err := s.takeMissing(len(k.Times) * len(k.points))
			if err != nil {
				return err
			}
			k.Known.Values = append(k.Known.Values, values)
		}
		k.Parameters = slices.Repeat([]float32{float32(math.NaN())}, len(layout.Parameters))
	}
	return nil
}

// takeMissing returns room for n values, all NaN.
func (s *reader) takeMissing(n int) ([]float32, error) {
	values, err := s.Store.Take(n)
	for i := range values {
		values[i] = float32(math.NaN())
	}
	return values, err
}

// unwrapPoints continues axis a past the meridian, if it is a longitude, so that a grid across that is found.
func (s *reader) unwrapPoints(layout datasets.Layout, a int) {
	longitudes := map[float64]bool{}
	for _, k := range s.records {
		for point := range k.points {
			longitudes[point[a]] = true
		}
	}
	if s.unwrap[a] = s.Unwrapper(layout, a, slices.Collect(maps.Keys(longitudes))); s.unwrap[a] == nil {
		return
	}
	for _, k := range s.records {
		points := k.orderedPoints()
		for i := range points {
			points[i][a] = s.unwrap[a](points[i][a])
		}
		k.points = indices(points)
	}
}

// orderedPoints returns a record's points in the order of their indices.
func (k *record) orderedPoints() [][3]float64 {
	return slices.SortedFunc(maps.Keys(k.points), func(a, b [3]float64) int { return cmp.Compare(k.points[a], k.points[b]) })
}

// arrangePoints returns the places of a record's selected points, and maps its rows to those.
func (s *reader) arrangePoints(k *record, grid [][]float64) reading.Coordinates {
	lines := grid
	points := k.orderedPoints()
	if grid == nil {
		points = reading.Keep(points, s.Spans['P'])
		lines = columnsOf(points, len(s.space))
	} else {
		points = slices.DeleteFunc(points, func(point [3]float64) bool {
			for axis, line := range grid {
				if _, found := slices.BinarySearch(line, point[axis]); !found {
					return true
				}
			}
			return false
		})
		slices.SortFunc(points, func(a, b [3]float64) int { return slices.Compare(a[:], b[:]) })
	}
	k.points = indices(points)
	return lines
}

// sharedGrid returns the coordinates along each axis if every record has the same full, even grid.
func sharedGrid(records []*record, dims int) [][]float64 {
	points := records[0].points
	lines, size := columnsOf(slices.Collect(maps.Keys(points)), dims), 1
	for axis, line := range lines {
		slices.Sort(line)
		line = slices.Compact(line)
		if !reading.Even(line, 0.01) {
			return nil
		}
		lines[axis], size = line, size*len(line)
	}
	differs := func(k *record) bool { return !maps.EqualFunc(k.points, points, func(int, int) bool { return true }) }
	if size != len(points) || slices.ContainsFunc(records, differs) {
		return nil
	}
	return lines
}

func columnsOf(points [][3]float64, dims int) [][]float64 {
	lines := make([][]float64, dims)
	for _, point := range points {
		for axis := range lines {
			lines[axis] = append(lines[axis], point[axis])
		}
	}
	return lines
}

func indices[K comparable](keys []K) map[K]int {
	index := make(map[K]int, len(keys))
	for i, key := range keys {
		index[key] = i
	}
	return index
}

func (s *reader) fill(r row, channels []reading.Channel, parameters []int) error {
	name, t, point, err := s.locate(r)
	if err != nil {
		return err
	}
	k := s.byName[name]
	frame, hasTime := k.times[t]
	p, hasPoint := k.points[point]
	if k.Trajectory == nil || !hasTime || !hasPoint {
		return nil
	}
	const repeated = "at this time and place, so remove one, or tell them apart with columns trajectory and t"
	values := k.Frame(frame)[p*len(channels):]
	for c, chosen := range channels {
		if err := s.put(&values[c], s.Offset(c), r, chosen.Source, repeated); err != nil {
			return err
		}
	}
	for i, column := range s.inputs {
		if err := s.put(&k.Known.Values[i][frame*len(k.points)+p], 0, r, column, repeated); err != nil {
			return err
		}
	}
	for i, column := range parameters {
		if err := s.put(&k.Parameters[i], 0, r, column, "for this trajectory, so take it out of data.parameters"); err != nil {
			return err
		}
	}
	return nil
}

// put stores a cell less the offset, unless an earlier row has stored another value there.
func (s *reader) put(dst *float32, offset float64, r row, column int, conflict string) error {
	value, err := s.file.number(r, column)
	switch earlier := float64(*dst); {
	case err != nil:
		return fmt.Errorf("%w, leave the cell empty, or choose other columns with data.fields", err)
	case math.IsNaN(value):
		return nil
	case !math.IsNaN(earlier) && *dst != float32(value-offset):
		return s.file.refuse(r, column, "an earlier line has "+strconv.FormatFloat(earlier+offset, 'g', -1, 32)+" "+conflict)
	}
	*dst = float32(value - offset)
	return nil
}
