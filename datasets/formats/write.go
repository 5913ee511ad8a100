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

// Write saves a set, whole or not at all, in the format that the path's extension names. Times,
// coordinates and values are in the terms of the file that the layout describes. A set with
// offsets is saved as float64.
//
//	.npy  the canonical array: float32 [trajectory, time, x, y, (z,) channel], or [trajectory, time,
//	      point, channel] for scattered points. NaNs fill up trajectories with fewer frames or points.
//	.npz  that array as values, with t, x, y, z, the parameters, and text arrays that name the
//	      axes, channels and units. [Load] needs no options to read it back.
//	.csv  a row for each trajectory, time and point.
func Write(path string, set *datasets.Set) error {
	write := map[string]func(io.Writer, *datasets.Set) error{".npy": writeValues, ".npz": writeNPZ, ".csv": writeCSV}[strings.ToLower(filepath.Ext(path))]
	if write == nil {
		return fmt.Errorf("%s names no format: end it in .npy, .npz or .csv", path)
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
	for _, t := range set.Trajectories {
		for k := range shape[1] {
			var frame []float32
			if k < len(t.Times) {
				frame = t.Frame(k)
			}
			if err := errors.Join(write(frame), write(padding[len(frame):])); err != nil {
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
	addTable := func(name string, row func(datasets.Trajectory) []float64) {
		add(name, func(w io.Writer) error { return writeTable(w, set, row) })
	}
	add("values", func(w io.Writer) error { return writeValues(w, set) })
	addTable("t", func(t datasets.Trajectory) []float64 { return timesOf(set.Clock, t) })
	for axis := range set.Axes {
		addTable(reading.AxisName("XYZ"[axis]), func(t datasets.Trajectory) []float64 { return coordinatesOf(set.Layout, t, axis) })
	}
	for p, name := range set.Parameters {
		values := make([]float32, len(set.Trajectories))
		for n, t := range set.Trajectories {
			values[n] = t.Parameters[p]
		}
		add("parameters/"+name, func(w io.Writer) error { return npy.Write(w, values) })
	}
	_, axes := Shape(set)
	add("axes", func(w io.Writer) error { return writeText(w, nil, axes) })
	addTexts := func(name string, texts ...string) {
		if strings.Join(texts, "") != "" {
			add(name, func(w io.Writer) error { return writeText(w, []int{len(texts)}, texts...) })
		}
	}
	timeUnits := set.Clock.Unit
	if set.Clock.Calendar != "" {
		timeUnits += " since " + set.Clock.Date(set.Clock.Epoch)
	}
	addTexts("channels", set.ChannelNames()...)
	addTexts("units", set.Units...)
	addTexts("t_units", timeUnits)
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

// timesOf returns the times of a trajectory as its file counted them.
func timesOf(clock datasets.Clock, t datasets.Trajectory) []float64 {
	numbers := make([]float64, len(t.Times))
	for k, time := range t.Times {
		numbers[k] = (time - clock.Epoch) / cmp.Or(clock.Seconds, 1)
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

// writeTable writes one list if all trajectories share it, and otherwise a padded row for each.
func writeTable(w io.Writer, set *datasets.Set, row func(datasets.Trajectory) []float64) error {
	first := row(set.Trajectories[0])
	longest, shared := 0, true
	for _, t := range set.Trajectories {
		longest, shared = max(longest, len(row(t))), shared && slices.Equal(row(t), first)
	}
	if shared {
		return npy.Write(w, first)
	}
	err := writeHeader(w, "<f8", []int{len(set.Trajectories), longest})
	for _, t := range set.Trajectories {
		if values := row(t); err == nil {
			err = binary.Write(w, binary.LittleEndian, slices.Concat(values, slices.Repeat([]float64{math.NaN()}, longest-len(values))))
		}
	}
	return err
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
