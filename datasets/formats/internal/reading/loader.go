// Package reading has what the readers of all formats share: the request, the names of axes, the
// choice of fields, and the [Loader] that joins what they read into one set.
package reading

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// maxTrajectories bounds a set, each of whose trajectories costs some heap however small it is.
const maxTrajectories = 1 << 20

// none is the one item of a list that is empty on purpose.
const none = "none"

// A Request says what to read. Its fields are those of formats.Options, with Axes as Order.
type Request struct {
	Fields, Periodic, Domain, Parameters []string
	Order                                string
	Spans                                map[byte]Span // the selection, by axis letter; that of N counts from the first trajectory still to come
	Step                                 float64
	Like                                 *datasets.Layout
}

// A Part is the trajectories of a file or a group.
type Part struct {
	datasets.Set
	Format, Convention string
}

// A Loader gathers one part after another.
type Loader struct {
	Request
	Store *Store

	All     Part
	Stored  int // trajectories in the files, selected or not
	Missing int // values that are NaN
}

// Pass counts n stored trajectories as dealt with.
func (l *Loader) Pass(n int) {
	l.Spans['N'] = l.Spans['N'].After(n)
	l.Stored += n
}

// CheckSelection refuses a selection of an axis that the data lacks, or one that keeps nothing.
func (l *Loader) CheckSelection(letter byte, size int, exists bool) error {
	if all, _ := ParseSpan(""); !exists && l.Spans[letter] != all {
		return fmt.Errorf("data.select.%s selects along an axis that the data does not have: remove it", AxisName(letter))
	}
	if l.Spans[letter].Count(size) == 0 {
		return fmt.Errorf("data.select.%s keeps none of the %d indices: count from 0", AxisName(letter), size)
	}
	return nil
}

// CheckCount refuses n more trajectories if they are too many.
func (l *Loader) CheckCount(n int) error {
	if len(l.All.Trajectories)+n > maxTrajectories {
		return fmt.Errorf("there are more than %d trajectories: check data.axes, or keep fewer with data.select.n", maxTrajectories)
	}
	return nil
}

// Place returns the points with the given coordinates along each axis, and widens the layout's
// domain to hold them. On a grid they are every combination; otherwise the lines are in step.
func (l *Loader) Place(layout *datasets.Layout, lines [][]float64) ([]float32, error) {
	for i, line := range lines {
		if len(line) == 0 || layout.Grid == nil && len(line) != len(lines[0]) ||
			slices.ContainsFunc(line, func(v float64) bool { return !Finite(float64(float32(v))) }) {
			return nil, fmt.Errorf("some point has no finite %s: correct its coordinates", layout.Axes[i].Name)
		}
		cover(&layout.Axes[i], line, layout.Grid != nil)
	}
	if layout.Grid != nil {
		points, err := l.Store.Take(kernels.Size(layout.Grid) * len(lines))
		fillGrid(points, layout.Grid, lines)
		return points, err
	}
	points, err := l.Store.Take(len(lines[0]) * len(lines))
	for i := range points {
		points[i] = float32(lines[i%len(lines)][i/len(lines)])
	}
	return points, err
}

// ChooseParameters returns the places, among the names on offer, of the parameters to read.
func (l *Loader) ChooseParameters(names []string, standard func(int) bool) (chosen []int, err error) {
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
		i := slices.IndexFunc(names, func(name string) bool { return Matches(word, name) })
		if i < 0 && len(l.Parameters) == 0 {
			return nil, fmt.Errorf("the model needs the parameter %s: add it to the file, or give it as parameters=%[1]s:VALUE", word)
		} else if i < 0 {
			return nil, fmt.Errorf("there is no parameter %q: set data.parameters to some of %v", word, names)
		}
		chosen = append(chosen, i)
	}
	return chosen, nil
}

// Add appends the trajectories of a file or a group, which must be like those before them.
func (l *Loader) Add(part Part) error {
	names := part.ChannelNames()
	for _, t := range part.Trajectories {
		for i, v := range t.Values {
			if math.IsNaN(float64(v)) {
				l.Missing++
			} else if math.IsInf(float64(v), 0) {
				return fmt.Errorf("%s is infinite, or too large for float32, at time %g: write NaN for a missing value, or leave the frame out with data.select",
					names[i%len(names)], t.Times[i/len(t.Frame(0))])
			}
		}
		if i := slices.IndexFunc(t.Parameters, func(v float32) bool { return !Finite(float64(v)) }); i >= 0 {
			return fmt.Errorf("the parameter %s is %g: correct it, or choose others with data.parameters", part.Parameters[i], t.Parameters[i])
		}
	}
	all := &l.All
	if all.Trajectories == nil {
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

// Finish settles the domain and the parameters of All, once every part is in.
func (l *Loader) Finish() error {
	data := &l.All
	if len(data.Trajectories) == 0 {
		return fmt.Errorf("data.select.n keeps none of the %d trajectories: count from 0", l.Stored)
	}
	covered := slices.Clone(data.Axes)
	if err := l.setDomain(data.Axes); err != nil {
		return err
	}
	for i, axis := range data.Axes {
		if middle := (covered[i].Min + covered[i].Max) / 2; middle < axis.Min || middle > axis.Max {
			return fmt.Errorf("data.domain has %s, and the points span %g to %g: correct it", l.Domain[i], covered[i].Min, covered[i].Max)
		}
		if axis.Min == axis.Max { // all sensors in a row
			data.Axes[i].Min, data.Axes[i].Max = axis.Min-0.5, axis.Max+0.5
		}
	}
	if len(l.Parameters) == 0 && l.Like == nil {
		dropConstantParameters(&data.Set)
	}
	return nil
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
