// Package reading has what the readers of all formats share: the request, the names of axes, the
// choice of fields, and the [Loader] that joins what they read into one set.
package reading

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
)

// maxTrajectories bounds a set, each of whose trajectories costs some heap however small it is.
const maxTrajectories = 1 << 20

// none is the one item of a list that is empty on purpose.
const none = "none"

// A Request says what to read. Its fields are those of formats.Options, with Axes as Order.
type Request struct {
	Fields, Periodic, Domain, Parameters, Known []string
	Order                                       string
	Spans                                       map[byte]Span // the selection, by axis letter; that of N counts from the first trajectory still to come
	Step                                        float64
	Like                                        *datasets.Layout
	Staggered                                   bool
	Offsets                                     []float64 // see Offset
}

// A Part is the trajectories of a file or a group.
type Part struct {
	datasets.Set                     // without Points, Lines and the extents of axes, which Finish settles
	Coordinates        []Coordinates // of each trajectory
	Format, Convention string
	Rounded            bool // whether the file may hold more digits than float32
}

// Coordinates are the places of a trajectory, [axis][index]. On a grid its points are every
// combination of them; otherwise the axes are in step.
type Coordinates [][]float64

// Equal reports whether c and other are the same places.
func (c Coordinates) Equal(other Coordinates) bool { return slices.EqualFunc(c, other, slices.Equal) }

// A Loader gathers one part after another.
type Loader struct {
	Request
	Store *Store

	All     Part
	Stored  int      // trajectories in the files, selected or not
	Missing int      // values that are NaN
	Notes   []string // what was left out or changed

	ranges [][2]float32 // the least and the greatest value of each channel
	frames int          // if above 0, how many of the frames that are read are selected: see ReadAhead
}

// Note tells the user, once, of something in a file that was left out or changed.
func (l *Loader) Note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(l.Notes, note) {
		l.Notes = append(l.Notes, note)
	}
}

// NoteUnread tells of the arrays or columns that were passed over, unless the user chose the others.
func (l *Loader) NoteUnread(names []string) {
	const most = 12
	if len(names) > most {
		names = append(names[:most:most], fmt.Sprint(len(names)-most, " more"))
	}
	if len(names) > 0 && len(l.Wanted()) == 0 {
		l.Note("not read, unless data.fields, data.known or data.parameters names them: %s", strings.Join(names, ", "))
	}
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

// ChooseParameters returns the places, among the names on offer, of the parameters to read.
func (l *Loader) ChooseParameters(names []string, standard func(int) bool) (chosen []int, err error) {
	wanted := l.Parameters
	switch {
	case slices.Equal(wanted, []string{none}):
		return nil, nil
	case len(wanted) == 0 && l.Like != nil:
		wanted = slices.DeleteFunc(slices.Clone(l.Like.Parameters), func(name string) bool { // periods follow from the coordinates
			return slices.ContainsFunc(l.Like.Axes, func(axis datasets.Axis) bool { return axis.Period == name })
		})
	case len(wanted) == 0:
		for i := range names {
			if standard(i) {
				chosen = append(chosen, i)
			}
		}
	}
	for _, word := range wanted {
		i := slices.IndexFunc(names, func(name string) bool { return word == path.Base(name) })
		if i < 0 {
			i = slices.IndexFunc(names, func(name string) bool { return Matches(word, name) })
		}
		if i < 0 && len(l.Parameters) == 0 {
			return nil, missingParameter(word)
		} else if i < 0 {
			return nil, fmt.Errorf("there is no parameter %q: set data.parameters to some of %v", word, names)
		}
		chosen = append(chosen, i)
	}
	return chosen, nil
}

func missingParameter(name string) error {
	return fmt.Errorf("the model needs the parameter %s: add it to the file, or give it as parameters=%[1]s:VALUE", name)
}

// Add appends the trajectories of a file or a group, which must be like those before them.
func (l *Loader) Add(part Part) error {
	for _, coordinates := range part.Coordinates {
		for a, line := range coordinates {
			if len(line) == 0 || part.Grid == nil && len(line) != len(coordinates[0]) ||
				slices.ContainsFunc(line, func(v float64) bool { return !Finite(float64(float32(v))) }) {
				return fmt.Errorf("some point has no finite %s: correct its coordinates", part.Axes[a].Name)
			}
		}
	}
	if err := l.separateInputs(part); err != nil {
		return err
	}
	if all := &l.All; all.Trajectories == nil {
		*all = part
	} else {
		if err := all.checkAlike(part.Layout); err != nil {
			return err
		}
		all.Trajectories, all.Coordinates = append(all.Trajectories, part.Trajectories...), append(all.Coordinates, part.Coordinates...)
		all.Rounded = all.Rounded || part.Rounded
	}
	return l.scanValues(part)
}

// checkAlike refuses a layout whose trajectories cannot join those of p.
func (p *Part) checkAlike(next datasets.Layout) error {
	if before, now := Describe(p.Layout), Describe(next); !strings.EqualFold(before, now) {
		return fmt.Errorf("it holds %s, but what came before holds %s: narrow data.path or data.fields", now, before)
	}
	if before, now := timeline(p.Clock), timeline(next.Clock); before != now || p.Assumed.Times != next.Assumed.Times {
		return fmt.Errorf("its times are %s, but those before are %s, or only some files have times: narrow data.path, or set data.frame_time", now, before)
	}
	if !slices.Equal(p.Inputs, next.Inputs) {
		return errors.New("its known inputs differ from those before in their axes or units: narrow data.path or data.known")
	}
	if p.Assumed.Coordinates != next.Assumed.Coordinates {
		return errors.New("only some of the files have coordinates: narrow data.path, or save them in all")
	}
	differ := func(name, before, now string) error {
		if before == now || before == "" || now == "" {
			return nil
		}
		return fmt.Errorf("its %s is in %s, but was in %s before: convert it, or narrow data.path", name, now, before)
	}
	var errs []error
	for a, axis := range next.Axes {
		errs = append(errs, differ(axis.Name, p.Axes[a].Unit, axis.Unit))
	}
	for c := range min(len(p.Units), len(next.Units)) {
		errs = append(errs, differ(next.ChannelNames()[c], p.Units[c], next.Units[c]))
	}
	return cmp.Or(errs...)
}

// Describe names a layout's fields, points, parameters and known inputs, as in "u, vx+vy on a grid of 64x32".
func Describe(layout datasets.Layout) string {
	text := strings.Join(fieldNames(layout.Fields), ", ")
	if layout.Grid == nil {
		text += fmt.Sprintf(" at scattered points in %dD", layout.Dims())
	} else {
		text += " on a grid of " + strings.ReplaceAll(strings.Trim(fmt.Sprint(layout.Grid), "[]"), " ", "x")
	}
	if given := slices.Concat(layout.Parameters, inputNames(layout.Inputs)); len(given) > 0 {
		text += ", given " + strings.Join(given, ", ")
	}
	return text
}

// Finish completes All, once every part is in.
func (l *Loader) Finish() error {
	if len(l.All.Trajectories) == 0 {
		return fmt.Errorf("data.select.n keeps none of the %d trajectories: count from 0", l.Stored)
	}
	if len(l.Parameters) == 0 && l.Like == nil {
		l.dropConstantParameters()
	}
	l.All.Clock.Step = usualStep(l.All.Trajectories)
	l.settleOffsets()
	if err := l.settleSpace(); err != nil {
		return err
	}
	return l.settleInputs()
}

// dropConstantParameters removes the parameters that a model could learn nothing from.
func (l *Loader) dropConstantParameters() {
	set := &l.All.Set
	for p := range slices.Backward(set.Parameters) {
		first := set.Trajectories[0].Parameters[p]
		if slices.ContainsFunc(set.Trajectories, func(t datasets.Trajectory) bool { return t.Parameters[p] != first }) {
			continue
		}
		l.Note("%s is %g in every trajectory, and so no parameter", set.Parameters[p], first)
		set.Parameters = slices.Delete(set.Parameters, p, p+1)
		for i, t := range set.Trajectories {
			set.Trajectories[i].Parameters = slices.Delete(t.Parameters, p, p+1)
		}
	}
}
