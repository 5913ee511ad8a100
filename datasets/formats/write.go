package formats

import (
	"archive/zip"
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/disk"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/reading"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

var writers = map[string]func(io.Writer, *datasets.Set) error{".nc": writeNetCDF, ".npy": writeValues, ".npz": writeNPZ, ".csv": writeCSV}

// Write saves a set, whole or not at all, in the format that the path's extension names. Times,
// coordinates and values are in the terms of the file that the layout describes. A set with
// offsets is saved as float64.
//
//	.npy  the canonical array: float32 [trajectory, time, x, y, (z,) channel], or [trajectory, time,
//	      point, channel] for scattered points. NaNs fill up trajectories with fewer frames or points.
//	.npz  that array as values, with t, x, y, z, the parameters, and text arrays that name the
//	      axes, channels and units. [Load] needs no options to read it back.
//	.csv  a row for each trajectory, time and point.
//	.nc   NetCDF-3, with a variable for each channel, and coordinates that xarray decodes.
func Write(path string, set *datasets.Set) error {
	write := writers[strings.ToLower(filepath.Ext(path))]
	if write == nil {
		return fmt.Errorf("%s names no format: end it in .nc, .npy, .npz or .csv", path)
	}
	if len(set.Trajectories) == 0 {
		return errors.New("there are no trajectories to write")
	}
	return disk.WriteAtomic(path, func(file *os.File) error {
		w := bufio.NewWriterSize(file, 1<<20)
		return errors.Join(write(w, set), w.Flush())
	})
}

// Shape returns the shape of a set's canonical array, and the letters of its axes.
func Shape(set *datasets.Set) (shape []int, axes string) {
	frames, points := 0, 0
	for _, t := range set.Trajectories {
		frames, points = max(frames, len(t.Times)), max(points, len(t.Points)/set.Dims())
	}
	space, letters := set.Grid, "XYZ"[:len(set.Grid)]
	if space == nil {
		space, letters = []int{points}, "P"
	}
	return slices.Concat([]int{len(set.Trajectories), frames}, space, []int{set.Channels()}), "NT" + letters + "C"
}

func writeValues(w io.Writer, set *datasets.Set) error {
	shape, _ := Shape(set)
	descr, write := "<f4", func(values []float32) error { return binary.Write(w, binary.LittleEndian, values) }
	if set.Offsets != nil {
		descr, write = "<f8", func(values []float32) error {
			wide := make([]float64, len(values))
			for i, v := range values {
				wide[i] = float64(v) + set.Offsets[i%len(set.Offsets)]
			}
			return binary.Write(w, binary.LittleEndian, wide)
		}
	}
	if err := writeHeader(w, descr, shape); err != nil {
		return err
	}
	padding := slices.Repeat([]float32{float32(math.NaN())}, kernels.Size(shape[2:]))
	return eachFrame(set, shape[1], datasets.Trajectory.Frame, func(frame []float32) error { return errors.Join(write(frame), write(padding[len(frame):])) })
}

// eachFrame visits the values of so many frames of every trajectory. Those past its end are nil.
func eachFrame(set *datasets.Set, frames int, values func(datasets.Trajectory, int) []float32, visit func(frame []float32) error) error {
	for _, t := range set.Trajectories {
		for k := range frames {
			var frame []float32
			if k < len(t.Times) {
				frame = values(t, k)
			}
			if err := visit(frame); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeHeader starts an .npy file. npyio writes only arrays that it holds whole in memory.
func writeHeader(w io.Writer, descr string, shape []int) error {
	const prefix, alignment = 10, 64
	sizes := strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ", ")
	if len(shape) == 1 {
		sizes += ","
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr, sizes)
	text += strings.Repeat(" ", alignment-1-(prefix+len(text))%alignment) + "\n"
	header := binary.LittleEndian.AppendUint16(append(npy.Magic[:], 1, 0), uint16(len(text)))
	_, err := w.Write(append(header, text...))
	return err
}

func writeNPZ(w io.Writer, set *datasets.Set) (err error) {
	archive := zip.NewWriter(w)
	add := func(name string, write func(io.Writer) error) {
		var member io.Writer
		if err == nil {
			member, err = archive.CreateHeader(&zip.FileHeader{Name: name + ".npy"})
		}
		if err == nil {
			err = write(member)
		}
	}
	add("values", func(w io.Writer) error { return writeValues(w, set) })
	add("t", newTable(set, func(t datasets.Trajectory) []float64 { return timesOf(set.Clock, t) }).writeNPY)
	for a := range set.Axes {
		add(reading.AxisName("XYZ"[a]), coordinateTable(set, a).writeNPY)
	}
	for p, name := range set.Parameters {
		add("parameters/"+name, func(w io.Writer) error { return npy.Write(w, parameterOf(set, p)) })
	}
	_, axes := Shape(set)
	add("axes", func(w io.Writer) error { return writeText(w, nil, axes) })
	addTexts := func(name string, texts ...string) {
		if strings.Join(texts, "") != "" {
			add(name, func(w io.Writer) error { return writeText(w, []int{len(texts)}, texts...) })
		}
	}
	addTexts("channels", set.ChannelNames()...)
	addTexts("units", set.Units...)
	addTexts("t_units", timeUnits(set.Clock))
	addTexts("calendar", set.Clock.Calendar)
	var periodic []string
	for a, axis := range set.Axes {
		name := reading.AxisName("XYZ"[a])
		if addTexts(name+"_units", axis.Unit); axis.Periodic {
			periodic = append(periodic, name)
		}
	}
	addTexts("periodic", periodic...)
	return errors.Join(err, archive.Close())
}

// periodicAxes returns the names of the axes that wrap around.
func periodicAxes(layout datasets.Layout) (names []string) {
	for _, axis := range layout.Axes {
		if axis.Periodic {
			names = append(names, axis.Name)
		}
	}
	return names
}

// parameterOf returns the value of parameter p in each trajectory.
func parameterOf(set *datasets.Set, p int) []float32 {
	values := make([]float32, len(set.Trajectories))
	for n, t := range set.Trajectories {
		values[n] = t.Parameters[p]
	}
	return values
}

// timeUnits returns the unit of a clock as the CF conventions write it: "hours since 2020-01-01 00:00:00".
func timeUnits(clock datasets.Clock) string {
	if clock.Calendar == "" {
		return clock.Unit
	}
	return clock.Unit + " since " + clock.Date(clock.Epoch)
}

// timesOf returns the times of a trajectory as its file counted them.
func timesOf(clock datasets.Clock, t datasets.Trajectory) []float64 {
	numbers := make([]float64, len(t.Times))
	for k, time := range t.Times {
		if time -= clock.Epoch; clock.Calendar != "" {
			time = math.Round(1e6*time) / 1e6 // seconds since 1970 hold no more digits
		}
		numbers[k] = time / cmp.Or(clock.Seconds, 1)
	}
	return numbers
}

// widen returns the float64 with the shortest digits of v: 0.1, and not 0.10000000149.
func widen(v float32) float64 {
	wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(v), 'g', -1, 32), 64)
	return wide
}

// coordinatesOf returns the grid's line along an axis, or that coordinate of each scattered point.
func coordinatesOf(layout datasets.Layout, t datasets.Trajectory, axis int) []float64 {
	n, stride := len(t.Points)/layout.Dims(), layout.Dims()
	if layout.Grid != nil {
		n, stride = layout.Grid[axis], stride*kernels.Size(layout.Grid[axis+1:])
	}
	line, origin, period := make([]float64, n), layout.Axes[axis].Origin, 1.0
	if p := slices.Index(layout.Parameters, layout.Axes[axis].Period); p >= 0 {
		period = widen(t.Parameters[p])
	}
	for i := range line {
		x := t.Points[i*stride+axis]
		if layout.Lines != nil && len(layout.Lines[axis]) == n && float32(layout.Lines[axis][i]-origin) == x {
			line[i] = layout.Lines[axis][i] * period // with every digit
		} else {
			line[i] = (origin + widen(x)) * period
		}
	}
	return line
}

// A table has a list for each trajectory, such as its times. It is written as one list if all share that.
type table struct {
	set     *datasets.Set
	row     func(datasets.Trajectory) []float64
	longest int
	shared  bool
}

func newTable(set *datasets.Set, row func(datasets.Trajectory) []float64) table {
	t, first := table{set: set, row: row, shared: true}, row(set.Trajectories[0])
	for _, trajectory := range set.Trajectories {
		values := row(trajectory)
		t.longest, t.shared = max(t.longest, len(values)), t.shared && slices.Equal(values, first)
	}
	return t
}

func coordinateTable(set *datasets.Set, axis int) table {
	return newTable(set, func(t datasets.Trajectory) []float64 { return coordinatesOf(set.Layout, t, axis) })
}

// writeRows writes the lists as float64. NaNs fill up the short ones.
func (t table) writeRows(w io.Writer, order binary.ByteOrder) error {
	for _, trajectory := range t.set.Trajectories {
		values := t.row(trajectory)
		if err := binary.Write(w, order, append(values, slices.Repeat([]float64{math.NaN()}, t.longest-len(values))...)); err != nil || t.shared {
			return err
		}
	}
	return nil
}

func (t table) writeNPY(w io.Writer) error {
	shape := []int{len(t.set.Trajectories), t.longest}
	if t.shared {
		shape = shape[1:]
	}
	return errors.Join(writeHeader(w, "<f8", shape), t.writeRows(w, binary.LittleEndian))
}

func writeText(w io.Writer, shape []int, texts ...string) error {
	width := 1
	for _, text := range texts {
		width = max(width, len([]rune(text)))
	}
	runes := make([]rune, width*len(texts))
	for i, text := range texts {
		copy(runes[i*width:], []rune(text))
	}
	return errors.Join(writeHeader(w, fmt.Sprint("<U", width), shape), binary.Write(w, binary.LittleEndian, runes))
}
