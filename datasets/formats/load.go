package formats

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats/arrays"
)

// maxTrajectories bounds a set, each of whose trajectories costs some heap however small it is.
const maxTrajectories = 1 << 20

// Data is a set, with an account of how it was read.
type Data struct {
	datasets.Set
	Format     string
	Convention string // the layout that the files follow, such as PDEBench, if one was recognised
	Order      string // the axes of the file's arrays; "" for CSV
	Stored     int    // trajectories in the files, selected or not
	Missing    int    // values of the set that are NaN

	store *store
}

// Close frees the scratch files that hold a large set, whose values must not be read afterwards.
// The end of the process does the same.
func (d *Data) Close() error { return d.store.close() }

// Load reads the trajectories of the files that o.Path names, in the order of their names.
// Values past the first 256 MB stay off the heap, in mapped files.
func Load(o Options) (*Data, error) { return load(o, heapValues) }

// A loader gathers the trajectories of one file or group after another.
type loader struct {
	Options
	spans map[byte]span // the selection; that of N counts from the first trajectory still to come
	store store
	data  Data
}

func newLoader(o Options, heap int) (*loader, error) {
	if o.Axes = strings.ToUpper(strings.NewReplacer(",", "", " ", "").Replace(o.Axes)); o.Axes != "" {
		if err := checkAxes(o.Axes); err != nil {
			return nil, err
		}
	}
	spans, err := o.Select.spans()
	return &loader{Options: o, spans: spans, store: store{heap: heap}}, err
}

func load(o Options, heap int) (*Data, error) {
	l, err := newLoader(o, heap)
	if err != nil {
		return nil, err
	}
	paths, err := Files(o.Path)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		if err := l.readFile(path); err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", path, err), l.store.close())
		}
	}
	return l.finish()
}

// Files returns the file that path names, or else those that match it as a pattern.
func Files(path string) ([]string, error) {
	if path == "" {
		return nil, errors.New("data.path is empty: name a file of trajectories, as in data.path=flow.h5")
	}
	_, err := os.Stat(path)
	if err == nil {
		return []string{path}, nil
	}
	if paths, _ := filepath.Glob(path); len(paths) > 0 {
		slices.SortFunc(paths, naturalOrder)
		return paths, nil
	}
	return nil, fmt.Errorf("%s: %w: check the name and the current folder", path, errors.Unwrap(err))
}

func (l *loader) readFile(path string) (err error) {
	file, err := arrays.Open(path)
	if errors.Is(err, arrays.ErrUnknownFormat) {
		return l.readCSVFile(path)
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	for _, b := range findBlocks(file) {
		if err := l.readBlock(b); err != nil {
			return err
		}
	}
	return nil
}

// pass counts n stored trajectories as dealt with.
func (l *loader) pass(n int) {
	l.spans['N'] = l.spans['N'].after(n)
	l.data.Stored += n
}

// checkSelection refuses a selection of an axis that the data lacks, or one that keeps nothing.
func (l *loader) checkSelection(letter byte, size int, exists bool) error {
	if all, _ := parseSpan(""); !exists && l.spans[letter] != all {
		return fmt.Errorf("data.select.%s selects along an axis that the data does not have: remove it", axisName(letter))
	}
	if l.spans[letter].count(size) == 0 {
		return fmt.Errorf("data.select.%s keeps none of the %d indices: count from 0", axisName(letter), size)
	}
	return nil
}

// checkCount refuses n more trajectories if they are too many.
func (l *loader) checkCount(n int) error {
	if len(l.data.Trajectories)+n > maxTrajectories {
		return fmt.Errorf("there are more than %d trajectories: check data.axes, or keep fewer with data.select.n", maxTrajectories)
	}
	return nil
}

// place returns the points with the given coordinates along each axis, and widens the layout's
// domain to hold them. On a grid they are every combination; otherwise the lines are in step.
func (l *loader) place(layout *datasets.Layout, lines [][]float64) ([]float32, error) {
	for i, line := range lines {
		if len(line) == 0 || layout.Grid == nil && len(line) != len(lines[0]) ||
			slices.ContainsFunc(line, func(v float64) bool { return !finite(float64(float32(v))) }) {
			return nil, fmt.Errorf("some point has no finite %s: correct its coordinates", layout.Axes[i].Name)
		}
		cover(&layout.Axes[i], line, layout.Grid != nil)
	}
	if layout.Grid != nil {
		points, err := l.store.take(datasets.Size(layout.Grid) * len(lines))
		fillGrid(points, lines)
		return points, err
	}
	points, err := l.store.take(len(lines[0]) * len(lines))
	for i := range points {
		points[i] = float32(lines[i%len(lines)][i/len(lines)])
	}
	return points, err
}

// chooseParameters returns the places, among the names on offer, of the parameters to read.
func (l *loader) chooseParameters(names []string, standard func(int) bool) (chosen []int, err error) {
	wanted := l.Parameters
	switch {
	case slices.Equal(wanted, []string{none}):
		return nil, nil
	case len(wanted) == 0 && l.Like != nil:
		wanted = l.Like.Parameters
	case len(wanted) == 0:
		for i := range names {
			if standard(i) {
				chosen = append(chosen, i)
			}
		}
	}
	for _, word := range wanted {
		i := slices.IndexFunc(names, func(name string) bool { return matches(word, name) })
		if i < 0 && len(l.Parameters) == 0 {
			return nil, fmt.Errorf("the model needs the parameter %s: add it to the file, or give it as parameters=%[1]s:VALUE", word)
		} else if i < 0 {
			return nil, fmt.Errorf("there is no parameter %q: set data.parameters to some of %v", word, names)
		}
		chosen = append(chosen, i)
	}
	return chosen, nil
}

// add appends the trajectories of a file or a group, which must be like those before them.
func (l *loader) add(part Data) error {
	names := ChannelNames(part.Layout)
	for _, t := range part.Trajectories {
		for i, v := range t.Values {
			if math.IsNaN(float64(v)) {
				l.data.Missing++
			} else if math.IsInf(float64(v), 0) {
				return fmt.Errorf("%s is infinite, or too large for float32, at time %g: write NaN for a missing value, or leave the frame out with data.select",
					names[i%len(names)], t.Times[i/len(t.Frame(0))])
			}
		}
		if i := slices.IndexFunc(t.Parameters, func(v float32) bool { return !finite(float64(v)) }); i >= 0 {
			return fmt.Errorf("the parameter %s is %g: correct it, or choose others with data.parameters", part.Parameters[i], t.Parameters[i])
		}
	}
	all := &l.data
	if all.Trajectories == nil {
		part.Stored, part.Missing = all.Stored, all.Missing
		*all = part
		return nil
	}
	if before, now := Describe(all.Layout), Describe(part.Layout); !strings.EqualFold(before, now) {
		return fmt.Errorf("it holds %s, but what came before holds %s: narrow data.path or data.fields", now, before)
	}
	for i, axis := range part.Axes {
		cover(&all.Axes[i], []float64{axis.Min, axis.Max}, false)
	}
	all.Trajectories = append(all.Trajectories, part.Trajectories...)
	return nil
}

// Describe names a layout's fields, points and parameters, as in "u, vx+vy on a 64x32 grid".
func Describe(layout datasets.Layout) string {
	text := strings.Join(fieldNames(layout.Fields), ", ")
	if layout.Grid == nil {
		text += fmt.Sprintf(" at scattered points in %dD", layout.Dims())
	} else {
		text += " on a grid of " + strings.ReplaceAll(strings.Trim(fmt.Sprint(layout.Grid), "[]"), " ", "x")
	}
	if len(layout.Parameters) > 0 {
		text += ", given " + strings.Join(layout.Parameters, ", ")
	}
	return text
}

func (l *loader) finish() (*Data, error) {
	data := &l.data
	data.store = &l.store
	if len(data.Trajectories) == 0 {
		return nil, fmt.Errorf("data.select.n=%s keeps none of the %d trajectories: count from 0", l.Select.N, data.Stored)
	}
	covered := slices.Clone(data.Axes)
	if err := l.setDomain(data.Axes); err != nil {
		return nil, err
	}
	for i, axis := range data.Axes {
		if middle := (covered[i].Min + covered[i].Max) / 2; middle < axis.Min || middle > axis.Max {
			return nil, fmt.Errorf("data.domain has %s, and the points span %g to %g: correct it", l.Domain[i], covered[i].Min, covered[i].Max)
		}
		if axis.Min == axis.Max { // all sensors in a row
			data.Axes[i].Min, data.Axes[i].Max = axis.Min-0.5, axis.Max+0.5
		}
	}
	if len(l.Parameters) == 0 && l.Like == nil {
		dropConstantParameters(&data.Set)
	}
	return data, nil
}

// dropConstantParameters removes the parameters that a model could learn nothing from.
func dropConstantParameters(set *datasets.Set) {
	for p := range slices.Backward(set.Parameters) {
		first := set.Trajectories[0].Parameters[p]
		if slices.ContainsFunc(set.Trajectories, func(t datasets.Trajectory) bool { return t.Parameters[p] != first }) {
			continue
		}
		set.Parameters = slices.Delete(set.Parameters, p, p+1)
		for i, t := range set.Trajectories {
			set.Trajectories[i].Parameters = slices.Delete(t.Parameters, p, p+1)
		}
	}
}

// LoadNPY returns the shape and the values, last axis fastest, of a small .npy file.
func LoadNPY(path string) (shape []int, values []float32, err error) {
	file, err := arrays.Open(path)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if len(file.Arrays) != 1 {
		return nil, nil, fmt.Errorf("%s holds %d arrays: save one, with numpy.save", path, len(file.Arrays))
	}
	wide, err := file.Arrays[0].Values()
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	values = make([]float32, len(wide))
	for i, v := range wide {
		values[i] = float32(v)
	}
	return file.Arrays[0].Shape, values, nil
}
