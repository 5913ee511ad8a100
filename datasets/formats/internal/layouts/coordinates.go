package layouts

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets/formats/internal/arrays"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/reading"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// pointArrays lists the names of an array of [point, axis].
var pointArrays = []string{"points", "coords", "coordinates", "pos", "positions"}

// A table holds a list for each trajectory, or one list for them all.
type table [][]float64

func (t table) row(n int) []float64 { return t[min(n, len(t)-1)] }

// spans reports whether an array is a list of n values, or one such list for each trajectory.
func spans(a *arrays.Array, trajectories, n int) bool {
	return isList(a) && a.Len() == n || slices.Equal(a.Shape, []int{trajectories, n})
}

// findCoordinates takes, for each axis, the array with its likeliest name that is a coordinate.
func (b *block) findCoordinates(members []*arrays.Array, r reading.Request) {
	r.Order = cmp.Or(r.Order, b.file.Groups[""]["axes"].String())
	for _, a := range members {
		letter := reading.Role(a.Name)
		switch taken := b.coordinates[letter]; {
		case !a.Numeric():
		case slices.Contains(pointArrays, strings.ToLower(path.Base(a.Name))):
			b.coordinates['P'] = a
		case strings.IndexByte("TXYZ", letter) >= 0 && (taken == nil || reading.Likelier(a.Name, taken.Name)) && isCoordinate(a, members, r):
			b.coordinates[letter] = a
		}
	}
	b.reduceMesh()
}

// dataGroups matches the paths at which The Well and our own .npz keep fields and parameters.
var dataGroups = regexp.MustCompile(`^(scalars|parameters|t\d_fields)/`)

// isCoordinate tells a coordinate from a field or a parameter of the same name, such as the
// temperature T, the geopotential z, or the input x of a pair of x and y.
func isCoordinate(a *arrays.Array, members []*arrays.Array, r reading.Request) bool {
	isTime, name := reading.Role(a.Name) == 'T', path.Base(a.Name)
	switch {
	case dataGroups.MatchString(a.Name) || slices.Contains(r.Parameters, name):
		return false
	case a.Len() == 1:
		return isTime && name != "T" || strings.Contains(r.Order, "P") || a.Text("CLASS") == "DIMENSION_SCALE" || a.Dims != nil
	case isList(a):
		return true
	case name == "T" || slices.Contains(r.Wanted(), name) || slices.Contains(r.WantedInputs(), name),
		!slices.ContainsFunc(members, func(other *arrays.Array) bool { return len(other.Shape) > len(a.Shape) || other.Len() > a.Len() }),
		slices.ContainsFunc(a.Dims, func(dimension string) bool { return strings.IndexByte(otherAxes[isTime], reading.Role(dimension)) >= 0 }):
		return false
	case isTime:
		return len(a.Shape) == 2
	}
	// Scattered points and meshes have an array of one shape for each axis.
	if strings.Contains(r.Order, "P") || slices.ContainsFunc(members, func(other *arrays.Array) bool {
		letter := reading.Role(other.Name)
		return letter != reading.Role(a.Name) && strings.IndexByte("XYZ", letter) >= 0 && slices.Equal(other.Shape, a.Shape)
	}) {
		return true
	}
	if len(a.Shape) != 2 || a.Len() == 0 {
		return false
	}
	values, err := a.Values() // if it cannot be read, reading it as a coordinate says why
	return err != nil || !slices.ContainsFunc(slices.Collect(slices.Chunk(values, a.Shape[1])), func(row []float64) bool { return !monotonic(unpadded(row)) })
}

// otherAxes has the axes along which a coordinate of time, or else of space, does not vary.
var otherAxes = map[bool]string{true: "XYZ", false: "T"}

// reduceMesh replaces the arrays of a meshgrid, each of which varies along an axis of its own, by lists.
func (b *block) reduceMesh() {
	letters, lists, taken := b.space(), map[byte]*arrays.Array{}, map[int]bool{}
	for _, letter := range []byte(letters) {
		a := b.coordinates[letter]
		if len(letters) < 2 || len(a.Shape) != len(letters) || isList(a) || a.Len() == 0 {
			return
		}
		values, err := a.Values()
		if err != nil {
			return // reading it as a coordinate says why
		}
		for axis, n := range a.Shape {
			stride := kernels.Size(a.Shape[axis+1:])
			line, along := reading.Keep(values, reading.Span{Stop: n * stride, Step: stride}), !taken[axis]
			for i := 0; along && i < len(values); i++ {
				along = values[i] == line[i/stride%n]
			}
			if along && monotonic(line) {
				lists[letter], taken[axis] = a.List(line), true
			}
		}
	}
	if len(lists) == len(letters) {
		maps.Copy(b.coordinates, lists)
	}
}

// adoptCoordinate makes an array the coordinate of one axis alone.
func (b *block) adoptCoordinate(letter byte, a *arrays.Array) {
	maps.DeleteFunc(b.coordinates, func(_ byte, known *arrays.Array) bool { return known == a })
	b.coordinates[letter] = a
}

// unit returns the unit of the coordinate of an axis. An .npz has it in a text array such as x_units.
func (b *block) unit(letter byte) string {
	return cmp.Or(b.units[letter], b.coordinates[letter].Text("units"), b.file.Groups[""][reading.AxisName(letter)+"_units"].String())
}

// replacement returns the key that replaces the coordinate of an axis.
func replacement(letter byte) string {
	if letter == 'T' {
		return "data.frame_time"
	}
	return "data.domain"
}

// checkAbsent refuses a file that has the coordinate of an axis in a form that cannot be read, and
// which would otherwise get the default.
func (b *block) checkAbsent(letter byte) error {
	refuse := func(name, kind string) error {
		return fmt.Errorf("the coordinate %s holds %s: save it as numbers, or replace it with %s", name, kind, replacement(letter))
	}
	for _, v := range b.variables {
		if !v.Numeric() && v.Type != "nothing" && isList(v.Array) && reading.Role(v.name) == letter && v.name != "date" && v.name != "T" {
			return refuse(v.name, v.Type)
		}
	}
	for name, attribute := range b.file.Groups[""] {
		if reading.Role(name) == letter && len(attribute.Text) > 1 {
			return refuse(name, "text")
		}
	}
	return nil
}

// coordinate reads the coordinate of an axis, whose values run along the lead's axis of that name.
func (b *block) coordinate(letter, along byte, lead *variable) (table, error) {
	a, n := b.coordinates[letter], lead.size(along)
	extraTime := letter == 'T' && (b.layout == pdeBench || a.Name == "t-coordinate") && a.Len() == n+1 // the time after the last frame
	if !extraTime && !spans(a, lead.size('N'), n) || lead.dimension(along) != "" && len(a.Dims) == 2 && a.Dims[0] != lead.dimension('N') {
		return nil, fmt.Errorf("%s has the shape %v, and %s has %d values along %c in the order %s: correct data.axes, or replace the coordinates with %s",
			a.Name, a.Shape, lead.name, n, along, lead.axes, replacement(letter))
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

// times returns the times of the frames, before the selection, and sets the layout's clock.
func (p *plan) times() (table, error) {
	b, a := p.block, p.block.coordinates['T']
	if a == nil && p.Step == 0 && p.lead.size('T') > 1 {
		if err := b.checkAbsent('T'); err != nil {
			return nil, err
		}
	}
	if a == nil || p.Step > 0 || !p.lead.has('T') && a.Len() != 1 {
		return table{p.DefaultTimes(&p.layout, p.lead.size('T'))}, nil
	}
	times, err := b.coordinate('T', 'T', p.lead)
	if err == nil && b.steps != nil {
		err = p.applySteps(times)
	}
	if err != nil {
		return nil, err
	}
	units := b.unit('T')
	if epoch := a.Text(EpochAttribute); epoch != "" {
		units += " since " + epoch
	}
	clock, err := reading.ParseClock(units, cmp.Or(a.Text("calendar"), b.file.Groups[""]["calendar"].String()))
	if err != nil {
		return nil, err
	}
	all := slices.Concat(times...)
	if p.layout.Clock, err = p.ConvertTimes(all, clock); err != nil {
		return nil, err
	}
	times = slices.Collect(slices.Chunk(all, len(times[0])))
	if slices.ContainsFunc(times, func(row []float64) bool { return len(unpadded(row)) == 0 || !increasing(unpadded(row)) }) {
		return nil, fmt.Errorf("the times in %s do not increase: correct them, or replace them with data.frame_time", a.Name)
	}
	return times, nil
}

// applySteps keeps the first time of each trajectory, and spaces the rest as the block's steps say.
func (p *plan) applySteps(times table) error {
	steps, err := p.block.steps.Values()
	for n := 0; err == nil && len(steps) == len(times) && n < len(times); n++ {
		for k := range times[n] {
			times[n][k] = times[n][0] + float64(k)*steps[n]
		}
	}
	return err
}

// gridLines returns the coordinates along each of the grid's axes, before the selection.
func (p *plan) gridLines() (lines []table, err error) {
	b, grid := p.block, make([]int, len(p.space))
	for i := range grid {
		grid[i] = p.lead.size(p.space[i])
	}
	lines = make([]table, len(grid))
	for i, letter := range []byte(p.space) {
		a := b.coordinates[letter]
		if a == nil && len(p.Domain) == 0 {
			if err := b.checkAbsent(letter); err != nil {
				return nil, err
			}
		}
		if a != nil {
			lines[i], err = b.coordinate(letter, letter, p.lead)
		}
		if a == nil || len(p.Domain) > 0 && err != nil {
			lines[i], p.layout.Assumed.Coordinates = make(table, 1), true
			lines[i][0], err = p.DefaultLine(p.layout.Axes, grid, i)
		} else if err == nil {
			reading.Label(&p.layout.Axes[i], a.Name, b.unit(letter))
		}
		if err != nil {
			return nil, err
		}
		for _, row := range lines[i] {
			if p.layout.Axes[i].Unit == reading.DegreesEast && !monotonic(row) {
				unwrap(row)
			}
			if a != nil && !monotonic(row) {
				return nil, fmt.Errorf("%s neither rises nor falls, so it is no grid: for scattered points, put P in data.axes", a.Name)
			}
		}
	}
	return lines, nil
}

// unwrap continues longitudes past the meridian at which they jump: 355, 0, 5 become 355, 360, 365.
func unwrap(longitudes []float64) {
	for i := 1; i < len(longitudes); i++ {
		longitudes[i] -= 360 * math.Round((longitudes[i]-longitudes[i-1])/360)
	}
}

// scatteredLines returns the letters of the axes, and each point's coordinate along them.
func (b *block) scatteredLines(lead *variable) (letters string, lines []table, err error) {
	points, n := b.coordinates['P'], lead.size('P')
	if points == nil {
		for _, letter := range []byte(b.space()) {
			if b.coordinates[letter].Len() > 1 || n == 1 { // and not one height for all
				letters += string(letter)
			}
		}
		if letters == "" {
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

// monotonic reports whether values only rise or only fall.
func monotonic(values []float64) bool {
	reversed := slices.Clone(values)
	slices.Reverse(reversed)
	return increasing(values) || increasing(reversed)
}

// unpadded drops the NaNs that fill a short trajectory's times or points up to the longest's.
func unpadded(values []float64) []float64 {
	for len(values) > 0 && math.IsNaN(values[len(values)-1]) {
		values = values[:len(values)-1]
	}
	return values
}

// without returns axes less one letter.
func without(axes, letter string) string { return strings.ReplaceAll(axes, letter, "") }
