package reading

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
)

// NewAxes returns the axes with the given letters, without extents. Those in periodic wrap around,
// unless the request or its model says otherwise.
func (r Request) NewAxes(letters, periodic string) ([]datasets.Axis, error) {
	if len(r.Periodic) > 0 {
		periodic = ""
	}
	for _, name := range r.Periodic {
		letter := strings.ToUpper(name)
		if name != none && (len(letter) != 1 || !strings.Contains(letters, letter)) {
			return nil, fmt.Errorf("data.periodic has %q: choose from %s, or none", name, strings.Join(strings.Split(strings.ToLower(letters), ""), ", "))
		}
		periodic += letter
	}
	axes := make([]datasets.Axis, len(letters))
	for a, letter := range []byte(letters) {
		axes[a] = datasets.Axis{Name: AxisName(letter), Periodic: strings.IndexByte(periodic, letter) >= 0}
		if like := r.modelAxes(len(axes)); like != nil {
			axes[a].Label, axes[a].Unit = like[a].Label, like[a].Unit // until the file states its own
			if len(r.Periodic) == 0 {
				axes[a].Periodic = like[a].Periodic
			}
		}
	}
	return axes, nil
}

// modelAxes returns the axes of the model that the file is an input to, if it has that many.
func (r Request) modelAxes(dims int) []datasets.Axis {
	if r.Like == nil || r.Like.Dims() != dims {
		return nil
	}
	return r.Like.Axes
}

// The units of the angles on a sphere.
const (
	DegreesEast  = "degrees_east"
	DegreesNorth = "degrees_north"
)

var degrees = regexp.MustCompile(`^(?:°|deg|degrees?)?[ _]?(e|east|n|north)?$`)

// Label gives an axis the name and the unit that its file has for it.
func Label(axis *datasets.Axis, name, unit string) {
	name = path.Base(name)
	if axis.Label, axis.Unit = name, unit; strings.EqualFold(name, axis.Name) {
		axis.Label = ""
	}
	if direction := degrees.FindStringSubmatch(strings.ToLower(unit)); direction != nil {
		switch cmp.Or(direction[1], strings.ToLower(name)) {
		case "e", "east", "lon", "longitude", "rlon":
			axis.Unit = DegreesEast
		case "n", "north", "lat", "latitude", "rlat":
			axis.Unit = DegreesNorth
		}
	}
}

// extents parses data.domain. It returns nil if that is empty.
func (r Request) extents(dims int) (extents [][2]float64, err error) {
	if len(r.Domain) > 0 && len(r.Domain) != dims {
		return nil, fmt.Errorf("data.domain has %d extents for %d axes: give one for each, such as [0:1, 0:2]", len(r.Domain), dims)
	}
	for _, extent := range r.Domain {
		from, to, _ := strings.Cut(extent, ":")
		low, errLow := strconv.ParseFloat(strings.TrimSpace(from), 64)
		high, errHigh := strconv.ParseFloat(strings.TrimSpace(to), 64)
		if errLow != nil || errHigh != nil || !Finite(float64(float32(high-low))) || low >= high {
			return nil, fmt.Errorf("data.domain has %q: give min:max, such as 0:1", extent)
		}
		extents = append(extents, [2]float64{low, high})
	}
	return extents, nil
}

// DefaultLine returns coordinates along axis a of a grid whose file has none. They are those of
// the model, or even over data.domain, or else those of square cells with a longest side of 1.
func (r Request) DefaultLine(axes []datasets.Axis, grid []int, a int) ([]float64, error) {
	extents, err := r.extents(len(axes))
	if err != nil {
		return nil, err
	}
	extent, line := [2]float64{0, float64(grid[a]) / float64(slices.Max(grid))}, make([]float64, grid[a])
	var trained []float64
	if like := r.modelAxes(len(axes)); like != nil {
		extent = [2]float64{like[a].Origin + like[a].Min, like[a].Origin + like[a].Max}
		if r.Like.Lines != nil {
			trained = r.Like.Lines[a]
		}
	}
	if extents == nil || math.Abs(extents[a][0]-extent[0])+math.Abs(extents[a][1]-extent[1]) < 1e-6*(extent[1]-extent[0]) {
		if len(trained) == len(line) {
			return trained, nil
		}
		if trained != nil && !Even(trained, 0.1) {
			return nil, fmt.Errorf("the model's %d points along %s are uneven, so it is not known where these %d lie: save their coordinates with them",
				len(trained), axes[a].Name, len(line))
		}
	}
	if extents != nil {
		extent = extents[a]
	}
	for i := range line {
		line[i] = extent[0] + (float64(i)+firstPoint(axes[a]))*(extent[1]-extent[0])/float64(len(line))
	}
	if falls(trained) {
		slices.Reverse(line)
	}
	return line, nil
}

// firstPoint returns how far into its cell a grid point lies.
func firstPoint(axis datasets.Axis) float64 {
	if axis.Periodic {
		return 0
	}
	return 0.5
}

// Even reports whether a line's points are evenly spaced, to within a share of the spacing.
func Even(line []float64, tolerance float64) bool {
	for i, x := range line {
		if !(math.Abs(x-line[0]-float64(i)*spacing(line)) < tolerance*math.Abs(spacing(line))) {
			return false
		}
	}
	return len(line) > 1
}

// spacing returns the mean step of a line, which is negative if it falls.
func spacing(line []float64) float64 {
	return (line[len(line)-1] - line[0]) / float64(max(1, len(line)-1))
}

func falls(line []float64) bool { return len(line) > 1 && line[0] > line[1] }

// Finite reports whether v is neither NaN nor infinite.
func Finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }
