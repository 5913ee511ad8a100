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
	"unicode"
	"unicode/utf8"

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
	file    *csvFile
	columns map[byte]int // of N, T, X, Y and Z, where the file has them
	space   string
	numeric []bool // for each column, whether it has held a number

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
}

// Read adds the selected trajectories of a file.
func Read(l *reading.Loader, path string) error {
	file, err := open(path)
	if err != nil {
		return err
	}
	defer file.close()
	s := &reader{Loader: l, file: file, numeric: make([]bool, len(file.header)), byName: map[string]*record{}}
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
	var layout datasets.Layout
	if layout.Axes, err = l.NewAxes(s.space, ""); err != nil {
		return err
	}
	channels, parameters, err := s.chooseColumns(&layout)
	if err != nil {
		return err
	}
	trajectories, err := s.arrange(&layout, kept)
	if err != nil {
		return err
	}
	if err := file.rows(func(r row) error { return s.fill(r, channels, parameters) }); err != nil {
		return err
	}
	return l.Add(reading.Part{Set: datasets.Set{Layout: layout, Trajectories: trajectories}, Format: "CSV"})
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

// findColumns gives each axis the column with its likeliest name. Of t and T, the latter is a field.
func (s *reader) findColumns() error {
	header := s.file.header
	s.columns = map[byte]int{}
	for i, name := range header {
		if name != "" && slices.Index(header, name) < i {
			return fmt.Errorf("two columns are called %s: rename one", name)
		}
		letter := reading.Role(name)
		if strings.IndexByte("NTXYZ", letter) < 0 || slices.Contains(s.Wanted(), name) {
			continue
		}
		rank := func(name string) int {
			if name == "T" {
				return len(reading.Roles['T'])
			}
			return slices.Index(reading.Roles[letter], strings.ToLower(name))
		}
		if other, taken := s.columns[letter]; !taken || rank(name) < rank(header[other]) {
			s.columns[letter] = i
		}
	}
	if s.space = reading.Only(string(slices.Collect(maps.Keys(s.columns))), "XYZ"); s.space == "" {
		return errors.New("data.fields takes every column of coordinates: leave x out of it")
	}
	return nil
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
		t, err = s.file.coordinate(r, column, true)
	}
	for i := 0; i < len(s.space) && err == nil; i++ {
		point[i], err = s.file.coordinate(r, s.columns[s.space[i]], false)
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
		k.points[point] = len(k.points)
	}
	for i, cell := range r.cells {
		first, _ := utf8.DecodeRuneInString(cell)
		s.numeric[i] = s.numeric[i] || !absent(cell) && !unicode.IsLetter(first)
	}
	s.readings++
	return nil
}

// chooseColumns returns the columns of the fields and of the parameters. Columns of words, and
// those that number the sensors or the rows, are read only if they are asked for.
func (s *reader) chooseColumns(layout *datasets.Layout) (channels []reading.Channel, parameters []int, err error) {
	header := s.file.header
	if parameters, err = s.ChooseParameters(header, func(int) bool { return false }); err != nil {
		return nil, nil, err
	}
	for _, column := range parameters {
		layout.Parameters = append(layout.Parameters, header[column])
	}
	taken := slices.AppendSeq(slices.Clone(parameters), maps.Values(s.columns))
	asked := reading.Components(strings.Join(s.Wanted(), "+"))
	for column, name := range header {
		plain := s.numeric[column] && (reading.Role(name) == 0 || name == "T") && !strings.HasPrefix(name, "Unnamed: ")
		if name != "" && !slices.Contains(taken, column) && (plain || slices.Contains(asked, name)) {
			channels = append(channels, reading.NamedChannel(name, column, 0))
		}
	}
	if len(channels) == 0 {
		return nil, nil, fmt.Errorf("no column among %s holds readings: add a named column of numbers for each field", strings.Join(header, ", "))
	}
	layout.Fields, channels, err = reading.ChooseFields(channels, layout.Axes, s.Request, false)
	return channels, parameters, err
}

// arrange orders and selects the times and points of the records, and makes room for their values.
func (s *reader) arrange(layout *datasets.Layout, records []*record) ([]datasets.Trajectory, error) {
	cells := 0.0
	for _, k := range s.records {
		cells += float64(len(k.times)) * float64(len(k.points))
	}
	if cells*float64(layout.Channels()) > freeCells && cells > maxSparsity*float64(s.readings) {
		return nil, fmt.Errorf("%d readings fill under 1 in %d of the pairs of a time and a place: "+
			"round t so that sensors share times, and keep each sensor in one place", s.readings, maxSparsity)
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
			return nil, err
		}
	}
	trajectories := make([]datasets.Trajectory, len(records))
	for i, k := range records {
		k.Trajectory = &trajectories[i]
		if err := s.arrangeRecord(layout, k, grid); err != nil {
			return nil, err
		}
	}
	return trajectories, nil
}

func (s *reader) arrangeRecord(layout *datasets.Layout, k *record, grid [][]float64) (err error) {
	if err := s.CheckSelection('T', len(k.times), true); err != nil {
		return err
	}
	times := slices.Sorted(maps.Keys(k.times))
	k.Times = reading.Keep(times, s.Spans['T'])
	if k.times = indices(k.Times); s.Step > 0 {
		k.Times = reading.Keep(s.DefaultTimes(len(times)), s.Spans['T'])
	}

	lines := grid
	points := slices.SortedFunc(maps.Keys(k.points), func(a, b [3]float64) int { return cmp.Compare(k.points[a], k.points[b]) })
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
	if k.Points, err = s.Place(layout, lines); err != nil {
		return err
	}

	k.Values, err = s.Store.Take(len(k.Times) * len(points) * layout.Channels())
	for i := range k.Values {
		k.Values[i] = float32(math.NaN())
	}
	k.Parameters = slices.Repeat([]float32{float32(math.NaN())}, len(layout.Parameters))
	return err
}

// sharedGrid returns the coordinates along each axis if every record has the same full, even grid.
func sharedGrid(records []*record, dims int) [][]float64 {
	points := records[0].points
	lines, size := columnsOf(slices.Collect(maps.Keys(points)), dims), 1
	for axis, line := range lines {
		slices.Sort(line)
		line = slices.Compact(line)
		cell := (line[len(line)-1] - line[0]) / float64(len(line)-1)
		for i, x := range line {
			if len(line) < 2 || math.Abs(x-line[0]-float64(i)*cell) > cell/100 {
				return nil
			}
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
	values := k.Frame(frame)[p*len(channels):]
	for c, chosen := range channels {
		if err := s.put(&values[c], r, chosen.Source, "at this time and place, so remove one, or tell them apart with columns trajectory and t"); err != nil {
			return err
		}
	}
	for i, column := range parameters {
		if err := s.put(&k.Parameters[i], r, column, "for this trajectory, so take it out of data.parameters"); err != nil {
			return err
		}
	}
	return nil
}

// put stores a cell, unless an earlier row has stored another value there.
func (s *reader) put(dst *float32, r row, column int, conflict string) error {
	value, err := s.file.number(r, column)
	switch earlier := float64(*dst); {
	case err != nil:
		return fmt.Errorf("%w, leave the cell empty, or choose other columns with data.fields", err)
	case math.IsNaN(value):
		return nil
	case !math.IsNaN(earlier) && *dst != float32(value):
		return s.file.refuse(r, column, "an earlier line has "+strconv.FormatFloat(earlier, 'g', -1, 32)+" "+conflict)
	}
	*dst = float32(value)
	return nil
}
