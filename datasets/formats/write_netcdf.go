package formats

import (
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/layouts"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/netcdf"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/reading"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A netCDFFile gathers the variables that describe a set, under the CF conventions.
type netCDFFile struct {
	set          *datasets.Set
	trajectories []netcdf.Dimension // that dimension, unless the file does without it
	time         netcdf.Dimension
	space        []netcdf.Dimension // in the order of the file that the set came from
	points       []int              // the index in a frame of each point that space spans

	names     []string // those that are taken
	auxiliary []string // the coordinates that have no dimension of their own name

	variables []netcdf.Variable
	values    []func(io.Writer) error // writes those of each variable
}

func writeNetCDF(w io.Writer, set *datasets.Set) error {
	f := &netCDFFile{set: set}
	var channels []string // named first, so that it is a coordinate that yields a shared name
	for _, name := range set.ChannelNames() {
		channels = append(channels, f.claim(name))
	}
	if n := len(set.Trajectories); n > 1 || strings.Contains(set.Order, "N") {
		f.trajectories = []netcdf.Dimension{{Name: f.claim(cmp.Or(set.Labels.Trajectory, "trajectory")), Len: n}}
	}
	f.addTime()
	f.addSpace()
	for p, name := range set.Parameters {
		f.add(netcdf.Variable{Name: f.claim(name), Dims: f.trajectories, Type: netcdf.Float32}, func(w io.Writer) error {
			return binary.Write(w, binary.BigEndian, parameterOf(set, p))
		})
	}
	for c, name := range channels {
		f.addChannel(name, c)
	}
	f.addInputs()
	attributes := texts("Conventions", "CF-1.8", layouts.PeriodicAttribute, strings.Join(periodicAxes(set.Layout), " "))
	_, err := w.Write(netcdf.Header(attributes, f.variables))
	for i := 0; i < len(f.values) && err == nil; i++ {
		err = f.values[i](w)
	}
	return err
}

func (f *netCDFFile) add(v netcdf.Variable, values func(io.Writer) error) {
	f.variables, f.values = append(f.variables, v), append(f.values, values)
}

// illegalInName matches what a NetCDF name may not hold.
var illegalInName = regexp.MustCompile(`^[^\w[:^ascii:]]|[/[:cntrl:]]| $`)

// claim returns a legal name that is not yet taken, and as like the given one as may be.
func (f *netCDFFile) claim(name string) string {
	name = illegalInName.ReplaceAllString(name, "_")
	for name == "" || slices.Contains(f.names, name) {
		name += "_"
	}
	f.names = append(f.names, name)
	return name
}

// texts returns attributes from pairs of a name and a text, less those whose text is empty.
func texts(pairs ...string) (attributes []netcdf.Attribute) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			attributes = append(attributes, netcdf.Text(pair[0], pair[1]))
		}
	}
	return attributes
}

// addCoordinate adds a table that runs along a dimension.
func (f *netCDFFile) addCoordinate(name string, along netcdf.Dimension, t table, attributes []netcdf.Attribute) {
	v := netcdf.Variable{Name: name, Dims: []netcdf.Dimension{along}, Type: netcdf.Float64, Attributes: attributes}
	if !t.shared {
		v.Dims = slices.Concat(f.trajectories, v.Dims)
		v.Attributes = append(v.Attributes, netcdf.NaNFill(v.Type))
	}
	if name != along.Name {
		f.auxiliary = append(f.auxiliary, name)
	}
	f.add(v, func(w io.Writer) error { return t.writeRows(w, binary.BigEndian) })
}

// addAxis adds a coordinate and returns its dimension. That has the coordinate's name if the
// trajectories share it, and else the name index.
func (f *netCDFFile) addAxis(name, index string, t table, attributes []netcdf.Attribute) netcdf.Dimension {
	name = f.claim(name)
	along := netcdf.Dimension{Name: name, Len: t.longest}
	if !t.shared {
		along.Name = f.claim(index)
	}
	f.addCoordinate(name, along, t, attributes)
	return along
}

func (f *netCDFFile) addTime() {
	clock := exactClock(f.set)
	attributes := texts("units", timeUnits(clock), "calendar", clock.Calendar, "axis", "T")
	if unit, epoch, ok := strings.Cut(clock.Unit, " since "); ok { // xarray refuses dates in months or years
		attributes = texts("units", unit, layouts.EpochAttribute, epoch, "axis", "T")
	}
	times := newTable(f.set, func(t datasets.Trajectory) []float64 { return timesOf(clock, t) })
	f.time = f.addAxis(cmp.Or(f.set.Labels.Time, "time"), "frame", times, attributes)
}

// exactClock returns the set's clock, with a shorter unit if its own cannot hold the dates exactly.
// A reader would take 1/24 of a day for 00:59:59.999999997, and xarray knows no weeks.
func exactClock(set *datasets.Set) datasets.Clock {
	clock := set.Clock
	inexact := func(t datasets.Trajectory) bool {
		return slices.ContainsFunc(timesOf(clock, t), func(number float64) bool { return math.Mod(number, 0.125) != 0 })
	}
	for _, unit := range []string{"days", "hours", "minutes", "seconds"} {
		shorter, _ := reading.ParseClock(unit, "")
		if clock.Calendar != "" && shorter.Seconds < clock.Seconds && (clock.Unit == "weeks" || slices.ContainsFunc(set.Trajectories, inexact)) {
			clock.Unit, clock.Seconds = shorter.Unit, shorter.Seconds
		}
	}
	return clock
}

func (f *netCDFFile) addSpace() {
	set := f.set
	if set.Grid == nil {
		shape, _ := Shape(set)
		f.space = []netcdf.Dimension{{Name: f.claim(cmp.Or(set.Labels.Point, "point")), Len: shape[2]}}
	}
	sizes, strides := []int{}, []int{}
	for _, a := range storedAxes(set.Layout) {
		axis, lines := set.Axes[a], coordinateTable(set, a)
		name := cmp.Or(axis.Label, axis.Name)
		if set.Grid == nil {
			f.addCoordinate(f.claim(name), f.space[0], lines, texts("units", axis.Unit))
			sizes, strides = []int{f.space[0].Len}, []int{1}
			continue
		}
		f.space = append(f.space, f.addAxis(name, name+"_index", lines, texts("units", axis.Unit, "axis", strings.ToUpper(axis.Name))))
		sizes, strides = append(sizes, set.Grid[a]), append(strides, kernels.Size(set.Grid[a+1:]))
	}
	f.points = make([]int, kernels.Size(sizes))
	for p, index := range kernels.Indices(sizes) {
		for i, stride := range strides {
			f.points[p] += index[i] * stride
		}
	}
}

// storedAxes returns the indices of a layout's axes in the order in which its file had them.
func storedAxes(layout datasets.Layout) []int {
	axes := make([]int, layout.Dims())
	for a := range axes {
		axes[a] = a
	}
	place := func(a int) int { return strings.Index(layout.Order, strings.ToUpper(layout.Axes[a].Name)) }
	slices.SortStableFunc(axes, func(a, b int) int { return place(a) - place(b) })
	return axes
}

// A quantity is a channel or a known input.
type quantity struct {
	datasets.Input
	offset float64
	stride int                                          // between the values of two points
	frame  func(t datasets.Trajectory, k int) []float32 // its values, from that of the first point
}

func (f *netCDFFile) addChannel(name string, c int) {
	q := quantity{stride: f.set.Channels(), frame: func(t datasets.Trajectory, k int) []float32 { return t.Frame(k)[c:] }}
	if q.Name = name; f.set.Units != nil {
		q.Unit = f.set.Units[c]
	}
	if f.set.Offsets != nil {
		q.offset = f.set.Offsets[c]
	}
	f.addQuantity(q)
}

// addInputs adds the known inputs that the set has at its own points, at the times of its frames.
func (f *netCDFFile) addInputs() {
	for i, input := range f.set.Inputs {
		if slices.ContainsFunc(f.set.Trajectories, func(t datasets.Trajectory) bool {
			return t.Known.Check(f.set.Layout) != nil || !input.Uniform && !slices.Equal(t.Known.Points, t.Points)
		}) {
			continue
		}
		input.Name = f.claim(input.Name)
		f.addQuantity(quantity{Input: input, stride: 1, frame: func(t datasets.Trajectory, k int) []float32 {
			values := make([]float32, len(t.Points)/f.set.Dims())
			if input.Uniform {
				values = values[:1]
			}
			t.Known.At(values, i, t.Times[k])
			return values
		}})
	}
}

// addQuantity adds a variable. NaNs fill up trajectories with fewer frames or points.
func (f *netCDFFile) addQuantity(q quantity) {
	v := netcdf.Variable{Name: q.Name, Dims: slices.Clone(f.trajectories), Type: netcdf.Float32}
	frames, points := 1, []int{0}
	if !q.Static {
		v.Dims, frames = append(v.Dims, f.time), f.time.Len
	}
	if !q.Uniform {
		v.Dims, points = append(v.Dims, f.space...), f.points
	}
	if q.offset != 0 {
		v.Type = netcdf.Float64
	}
	v.Attributes = append(texts("units", q.Unit, "coordinates", strings.Join(f.auxiliary, " ")), netcdf.NaNFill(v.Type))
	f.add(v, func(w io.Writer) error {
		var raw []byte
		return eachFrame(f.set, frames, q.frame, func(frame []float32) error {
			raw = raw[:0]
			for _, p := range points {
				value := float32(math.NaN())
				if p*q.stride < len(frame) {
					value = frame[p*q.stride]
				}
				if v.Type == netcdf.Float64 {
					raw = binary.BigEndian.AppendUint64(raw, math.Float64bits(q.offset+float64(value)))
				} else {
					raw = binary.BigEndian.AppendUint32(raw, math.Float32bits(value))
				}
			}
			_, err := w.Write(raw)
			return err
		})
	})
}
