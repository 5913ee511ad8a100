package formats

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
	"github.com/fieldcast/fieldcast/datasets/disk"
)

// A trajectory is a table of every time at every point. Past freeCells in all, at least one cell
// in maxSparsity must hold a reading.
const (
	freeCells   = 1 << 22
	maxSparsity = 100
)

// A survey reads a CSV file with a row for each reading. A first pass finds the trajectories, their
// times and their points, and a second fills in the values, so that no row is kept.
type survey struct {
	*loader
	sheet   *sheet
	columns map[byte]int // of N, T, X, Y and Z, where the file has them
	space   string
	numeric []bool // for each column, whether it has held a number

	tracks   []*track // in the order of their first rows
	byName   map[string]*track
	readings int
}

// A track is the rows of one trajectory. Its maps give indices in the order of the rows at first,
// and then in the trajectory, where what is not selected has none.
type track struct {
	times  map[float64]int
	points map[[3]float64]int
	*datasets.Trajectory
}

func (l *loader) readCSVFile(path string) error {
	text, err := disk.Map(path)
	if err != nil {
		return err
	}
	return errors.Join(l.readCSV(text), text.Unmap())
}

func (l *loader) readCSV(text []byte) error {
	sheet, err := openSheet(text)
	if err != nil {
		return err
	}
	s := &survey{loader: l, sheet: sheet, numeric: make([]bool, len(sheet.header)), byName: map[string]*track{}}
	if err := s.findColumns(); err != nil {
		return err
	}
	if err := sheet.rows(s.note); err != nil {
		return err
	}
	if s.readings == 0 {
		return errors.New("there are no readings below the header: save the file again")
	}
	defer l.pass(len(s.tracks))
	kept := keep(s.tracks, l.spans['N'])
	if len(kept) == 0 {
		return nil
	}
	var layout datasets.Layout
	if layout.Axes, err = l.axes(s.space, ""); err != nil {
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
	if err := sheet.rows(func(r row) error { return s.fill(r, channels, parameters) }); err != nil {
		return err
	}
	return l.add(Data{Set: datasets.Set{Layout: layout, Trajectories: trajectories}, Format: "CSV"})
}

// findColumns gives each axis the column with its likeliest name. Of t and T, the latter is a field.
func (s *survey) findColumns() error {
	header := s.sheet.header
	s.columns = map[byte]int{}
	for i, name := range header {
		if name != "" && slices.Index(header, name) < i {
			return fmt.Errorf("two columns are called %s: rename one", name)
		}
		letter := role(name)
		if strings.IndexByte("NTXYZ", letter) < 0 || slices.Contains(s.wanted(), name) {
			continue
		}
		rank := func(name string) int {
			if name == "T" {
				return len(roles['T'])
			}
			return slices.Index(roles[letter], strings.ToLower(name))
		}
		if other, taken := s.columns[letter]; !taken || rank(name) < rank(header[other]) {
			s.columns[letter] = i
		}
	}
	if s.space = only(string(slices.Collect(maps.Keys(s.columns))), "XYZ"); s.space == "" {
		return errors.New("data.fields takes every column of coordinates: leave x out of it")
	}
	return nil
}

// locate returns the trajectory, the time and the place of a reading.
func (s *survey) locate(r row) (name string, t float64, point [3]float64, err error) {
	if column, ok := s.columns['N']; ok {
		if name = r.cells[column]; name == "" {
			return "", 0, point, s.sheet.refuse(r, column, "name the trajectory on every line")
		}
		if whole, fraction, _ := strings.Cut(name, "."); fraction != "" && strings.Trim(fraction, "0") == "" {
			name = whole
		}
	}
	if column, ok := s.columns['T']; ok {
		t, err = s.sheet.coordinate(r, column, true)
	}
	for i := 0; i < len(s.space) && err == nil; i++ {
		point[i], err = s.sheet.coordinate(r, s.columns[s.space[i]], false)
	}
	return name, t, point, err
}

func (s *survey) note(r row) error {
	name, t, point, err := s.locate(r)
	if err != nil {
		return err
	}
	k := s.byName[name]
	if k == nil {
		if err := s.checkCount(len(s.tracks) + 1); err != nil {
			return err
		}
		k = &track{times: map[float64]int{}, points: map[[3]float64]int{}}
		s.byName[strings.Clone(name)], s.tracks = k, append(s.tracks, k)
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
func (s *survey) chooseColumns(layout *datasets.Layout) (channels []channel, parameters []int, err error) {
	header := s.sheet.header
	if parameters, err = s.chooseParameters(header, func(int) bool { return false }); err != nil {
		return nil, nil, err
	}
	for _, column := range parameters {
		layout.Parameters = append(layout.Parameters, header[column])
	}
	taken := slices.AppendSeq(slices.Clone(parameters), maps.Values(s.columns))
	asked := components(strings.Join(s.wanted(), "+"))
	for column, name := range header {
		plain := s.numeric[column] && (role(name) == 0 || name == "T") && !strings.HasPrefix(name, "Unnamed: ")
		if name != "" && !slices.Contains(taken, column) && (plain || slices.Contains(asked, name)) {
			channels = append(channels, namedChannel(name, column, 0))
		}
	}
	if len(channels) == 0 {
		return nil, nil, fmt.Errorf("no column among %s holds readings: add a named column of numbers for each field", strings.Join(header, ", "))
	}
	layout.Fields, channels, err = chooseFields(channels, layout.Axes, s.Options, false)
	return channels, parameters, err
}

// arrange orders and selects the times and points of the tracks, and makes room for their values.
func (s *survey) arrange(layout *datasets.Layout, tracks []*track) ([]datasets.Trajectory, error) {
	cells := 0.0
	for _, k := range s.tracks {
		cells += float64(len(k.times)) * float64(len(k.points))
	}
	if cells*float64(layout.Channels()) > freeCells && cells > maxSparsity*float64(s.readings) {
		return nil, fmt.Errorf("%d readings fill under 1 in %d of the pairs of a time and a place: "+
			"round t so that sensors share times, and keep each sensor in one place", s.readings, maxSparsity)
	}
	grid := sharedGrid(s.tracks, len(s.space))
	for i, letter := range []byte("XYZP") {
		size, exists := len(tracks[0].points), grid == nil
		if axis := strings.IndexByte(s.space, letter); i < 3 {
			if exists = grid != nil && axis >= 0; exists {
				size = len(grid[axis])
				grid[axis] = keep(grid[axis], s.spans[letter])
				layout.Grid = append(layout.Grid, len(grid[axis]))
			}
		}
		if err := s.checkSelection(letter, size, exists); err != nil {
			return nil, err
		}
	}
	trajectories := make([]datasets.Trajectory, len(tracks))
	for i, k := range tracks {
		k.Trajectory = &trajectories[i]
		if err := s.arrangeTrack(layout, k, grid); err != nil {
			return nil, err
		}
	}
	return trajectories, nil
}

func (s *survey) arrangeTrack(layout *datasets.Layout, k *track, grid [][]float64) (err error) {
	if err := s.checkSelection('T', len(k.times), true); err != nil {
		return err
	}
	times := slices.Sorted(maps.Keys(k.times))
	k.Times = keep(times, s.spans['T'])
	if k.times = indices(k.Times); s.Step > 0 {
		k.Times = keep(s.defaultTimes(len(times)), s.spans['T'])
	}

	lines := grid
	points := slices.SortedFunc(maps.Keys(k.points), func(a, b [3]float64) int { return cmp.Compare(k.points[a], k.points[b]) })
	if grid == nil {
		points = keep(points, s.spans['P'])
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
	if k.Points, err = s.place(layout, lines); err != nil {
		return err
	}

	k.Values, err = s.store.take(len(k.Times) * len(points) * layout.Channels())
	for i := range k.Values {
		k.Values[i] = float32(math.NaN())
	}
	k.Parameters = slices.Repeat([]float32{float32(math.NaN())}, len(layout.Parameters))
	return err
}

// sharedGrid returns the coordinates along each axis if every track has the same full, even grid.
func sharedGrid(tracks []*track, dims int) [][]float64 {
	points := tracks[0].points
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
	differs := func(k *track) bool { return !maps.EqualFunc(k.points, points, func(int, int) bool { return true }) }
	if size != len(points) || slices.ContainsFunc(tracks, differs) {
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

func (s *survey) fill(r row, channels []channel, parameters []int) error {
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
	for c, channel := range channels {
		if err := s.record(&values[c], r, channel.source, "at this time and place, so remove one, or tell them apart with columns trajectory and t"); err != nil {
			return err
		}
	}
	for i, column := range parameters {
		if err := s.record(&k.Parameters[i], r, column, "for this trajectory, so take it out of data.parameters"); err != nil {
			return err
		}
	}
	return nil
}

// record stores a cell, unless an earlier row has stored another value there.
func (s *survey) record(dst *float32, r row, column int, conflict string) error {
	value, err := s.sheet.number(r, column)
	switch earlier := float64(*dst); {
	case err != nil:
		return fmt.Errorf("%w, leave the cell empty, or choose other columns with data.fields", err)
	case math.IsNaN(value):
		return nil
	case !math.IsNaN(earlier) && *dst != float32(value):
		return s.sheet.refuse(r, column, "an earlier line has "+strconv.FormatFloat(earlier, 'g', -1, 32)+" "+conflict)
	}
	*dst = float32(value)
	return nil
}
