package layouts

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/reading"
)

// maxGuessedChannels is the longest axis that is offered as the channels.
const maxGuessedChannels = 16

// An ambiguousError reports an array whose axes the file does not settle.
type ambiguousError struct {
	array      string
	shape      []int
	candidates []string
}

// Candidates returns the usual orders that fit, the commonest first.
func (e *ambiguousError) Candidates() []string { return e.candidates }

func (e *ambiguousError) Error() string {
	const legend = "(N trajectory, T time, X Y Z grid, P scattered point, C channel)"
	if len(e.candidates) == 0 {
		return fmt.Sprintf("no usual order of axes fits %s, of shape %v: set data.axes to a letter for each axis %s", e.array, e.shape, legend)
	}
	return fmt.Sprintf("the axes of %s, of shape %v, could be %s %s: choose with data.axes=%s",
		e.array, e.shape, strings.Join(e.candidates, ", "), legend, e.candidates[0])
}

// CheckOrder validates data.axes.
func CheckOrder(axes string) error {
	if len(reading.Only(axes, "NTXYZPC")) != len(axes) || strings.ContainsAny(axes, "XYZ") == strings.Contains(axes, "P") {
		return fmt.Errorf("data.axes=%s: name each axis once, from N (trajectory), T (time), X, Y, Z (a grid) "+
			"or P (scattered points), and C (channel), such as NTXY", axes)
	}
	return nil
}

// largest returns the first variable with the most axes and then the most values, or nil.
func largest(variables []*variable) *variable {
	variables = slices.DeleteFunc(slices.Clone(variables), func(v *variable) bool { return !v.Numeric() || len(v.Shape) == 0 })
	if len(variables) == 0 {
		return nil
	}
	return slices.MaxFunc(variables, func(a, b *variable) int {
		return cmp.Or(cmp.Compare(len(a.Shape), len(b.Shape)), cmp.Compare(a.Len(), b.Len()))
	})
}

// settle returns the variables to read, each with its axes, and the one that leads the others.
func (b *block) settle(o reading.Request) (chosen []*variable, lead *variable, err error) {
	known := b.named(o.WantedInputs())
	chosen = b.named(o.Wanted())
	if len(chosen) == 0 {
		chosen = slices.DeleteFunc(slices.Clone(b.variables), func(v *variable) bool { return !v.standard || slices.Contains(known, v) })
	}
	open := len(chosen) == 0 // neither the user nor the layout has chosen
	if open {
		chosen = slices.DeleteFunc(slices.Clone(b.variables), func(v *variable) bool { return !v.Numeric() || v.Target != "" || slices.Contains(known, v) })
	}
	if lead, err = b.lead(chosen, o); err != nil {
		return nil, nil, err
	}
	var settled []*variable
	for _, v := range chosen {
		if v.axes == "" {
			v.axes = deriveAxes(v, lead)
		}
		switch {
		case v.axes != "" && agree(v, lead):
			if !open || v.has('T') == lead.has('T') && v.has('N') == lead.has('N') {
				settled = append(settled, v)
			}
		case !open || len(v.Shape) == len(lead.Shape) && !isList(v.Array):
			return nil, nil, fmt.Errorf("%s, of shape %v, does not go with %s, of shape %v and axes %s: choose among them with data.fields",
				v.name, v.Shape, lead.name, lead.Shape, lead.axes)
		}
	}
	return settled, lead, nil
}

// named returns the variables that fields or known inputs refer to.
func (b *block) named(terms []string) (variables []*variable) {
	for _, term := range terms {
		words := append([]string{term}, reading.Components(term)...)
		if b.variable(term) == nil { // a vector may have an array for each component
			words = append(words, term+"_x", term+"_y", term+"_z")
		}
		for _, word := range words {
			v := b.variable(word)
			if v == nil {
				v = b.variable(strings.TrimSuffix(strings.TrimRight(word, "0123456789"), "."))
			}
			if v != nil && !slices.Contains(variables, v) {
				variables = append(variables, v)
			}
		}
	}
	return variables
}

// lead picks the variable whose axes the others follow, and settles them.
func (b *block) lead(chosen []*variable, o reading.Request) (*variable, error) {
	if i := slices.IndexFunc(chosen, func(v *variable) bool { return !v.Numeric() }); i >= 0 {
		return nil, fmt.Errorf("%s holds %s, not real numbers: choose other arrays with data.fields", chosen[i].name, chosen[i].Type)
	}
	lead := largest(chosen)
	if lead == nil {
		return nil, b.nothingToRead()
	}
	if o.Order != "" {
		ranked := slices.DeleteFunc(slices.Clone(chosen), func(v *variable) bool { return len(v.Shape) != len(o.Order) })
		if len(ranked) == 0 {
			return nil, fmt.Errorf("data.axes=%s has %d letters, and %s has the shape %v: give a letter for each axis", o.Order, len(o.Order), lead.name, lead.Shape)
		}
		lead = largest(ranked)
		known := lead.axes
		for _, v := range ranked {
			if v.axes == known && slices.Equal(v.Shape, lead.Shape) {
				v.axes = o.Order
			}
		}
	}
	if known := largest(slices.DeleteFunc(slices.Clone(chosen), func(v *variable) bool { return v.axes == "" })); o.Order == "" && known != nil {
		lead = slices.MaxFunc(append([]*variable{known}, chosen...), func(a, b *variable) int {
			return cmp.Compare(len(reading.Only(a.axes, "NTXYZP")), len(reading.Only(b.axes, "NTXYZP")))
		})
	}
	if i := slices.IndexFunc(chosen, func(v *variable) bool { return isOpen(v.pattern) }); i >= 0 && o.Order == "" {
		lead = chosen[i] // so that its unknown dimension is settled, or asked about
	}
	if lead.axes == "" {
		candidates := b.candidates(lead, o.Like)
		if len(candidates) != 1 || o.Like == nil && lead.pattern == "" && b.space() == "" && b.coordinates['P'] == nil {
			return nil, &ambiguousError{lead.name, lead.Shape, candidates}
		}
		lead.axes = candidates[0]
	}
	switch {
	case lead.Len() == 0:
		return nil, fmt.Errorf("%s has the shape %v, and so no values: copy or save the file again", lead.name, lead.Shape)
	case !strings.ContainsAny(lead.axes, "XYZP"):
		return nil, fmt.Errorf("%s does not vary in space: choose other arrays with data.fields", lead.name)
	}
	b.followDimensions(lead)
	return lead, nil
}

func (b *block) nothingToRead() error {
	for _, v := range b.variables {
		if !v.Numeric() {
			return fmt.Errorf("there is no array of real numbers: %s holds %s; save the fields as plain arrays", v.name, v.Type)
		}
	}
	return errors.New("there is no array of values, only coordinates or single numbers: `fieldcast inspect` lists what the file holds")
}

// deriveAxes returns the axes of a variable that is shaped like the lead, give or take its
// channels and its time, or "".
func deriveAxes(v, lead *variable) string {
	plain := without(lead.axes, "C")
	steady := without(plain, "T")
	for _, axes := range []string{lead.axes, plain, plain + "C", without(lead.axes, "T"), steady, steady + "C", without(steady, "N")} {
		if len(axes) == len(v.Shape) && agree(&variable{Array: v.Array, axes: axes}, lead) {
			return axes
		}
	}
	return ""
}

// agree reports whether every axis of v, channels aside, is as long as the lead's.
func agree(v, lead *variable) bool {
	for _, letter := range []byte(reading.Only(v.axes, "NTXYZP")) {
		if !lead.has(letter) || v.size(letter) != lead.size(letter) {
			return false
		}
	}
	return v.Len() > 0
}

// Usual orders of axes, in which _ stands for space. An input to a model may be one frame.
var (
	usualOrders = []string{"NT_", "NT_C", "NTC_", "N_T", "N_TC", "NCT_", "T_", "T_C", "TC_", "_T", "TN_", "_TN"}
	inputOrders = []string{"NT_C", "NT_", "N_C", "T_C", "N_", "T_", "_C", "_"}

	// An input in one of these orders is known by having the grid of the model.
	rarerInputOrders = []string{"NTC_", "N_T", "N_TC", "TC_", "C_"}
)

// candidates returns the usual orders that fit a variable and the block's coordinates.
func (b *block) candidates(v *variable, like *datasets.Layout) []string {
	if v.pattern != "" {
		candidates := completions(v, like)
		if like != nil && slices.Contains(candidates, like.Order) {
			return []string{like.Order}
		}
		return candidates
	}
	if like == nil {
		return b.fitting(v, usualOrders, nil)
	}
	onGrid := func(axes string) bool { return slices.Equal((&variable{Array: v.Array, axes: axes}).grid(), like.Grid) }
	asTrained := b.fits(&variable{Array: v.Array, axes: like.Order}, like)
	candidates := slices.DeleteFunc(b.fitting(v, slices.Concat(inputOrders, rarerInputOrders), like), func(axes string) bool { return !onGrid(axes) })
	// Write saves x before y, so on a square grid its array could be a transposed one of training.
	written := "NT" + reading.Only(like.Order, "XYZ") + "C"
	switch {
	case asTrained && onGrid(like.Order) && written != like.Order && slices.Contains(candidates, written) && b.space() == "" && strings.HasSuffix(like.Order, "XC"):
		return []string{like.Order, written}
	case asTrained && (onGrid(like.Order) || len(candidates) == 0):
		return []string{like.Order}
	case slices.Contains(candidates, written):
		return []string{written}
	case len(candidates) > 0:
		return candidates
	}
	return b.fitting(v, inputOrders, like)
}

func (b *block) fitting(v *variable, orders []string, like *datasets.Layout) []string {
	spaces := []string{"XY", "X", "XYZ"}
	if b.space() != "" || b.coordinates['P'] != nil {
		spaces = append(spaces, "YX", "ZYX", "P")
	} else if like != nil { // an array from a file like that of training
		spaces = append(spaces, strings.Trim(like.Order, "NTC1"))
	}
	var candidates, readings []string
	for _, order := range orders {
		for _, space := range spaces {
			trial := &variable{Array: v.Array, axes: strings.Replace(order, "_", space, 1)}
			if !b.fits(trial, like) || space == "P" && strings.Contains(order, "TN") { // the rows of a mesh are no trajectories
				continue
			}
			reading := strings.Map(func(letter rune) rune {
				if trial.size(byte(letter)) == 1 {
					return -1 // what an axis of length one is called changes nothing
				}
				return letter
			}, trial.axes)
			if !slices.Contains(readings, reading) {
				candidates, readings = append(candidates, trial.axes), append(readings, reading)
			}
		}
	}
	return candidates
}

// fits reports whether v's axes are plausible, and as long as the coordinates.
func (b *block) fits(v *variable, like *datasets.Layout) bool {
	space := reading.Only(v.axes, "XYZ")
	switch {
	case space == "" && !v.has('P'):
		return false
	case len(v.axes) != len(v.Shape), like == nil && v.size('C') > maxGuessedChannels:
		return false
	case like != nil && !v.has('P') && len(space) != like.Dims():
		return false
	case like != nil && (v.size('C') > like.Channels() || len(b.variables) == 1 && v.size('C') != like.Channels()):
		return false
	case v.has('P'):
		points := b.coordinates['P']
		if points != nil && (len(points.Shape) < 2 || points.Shape[len(points.Shape)-2] != v.size('P')) || points == nil && len(b.space()) < 2 {
			return false
		}
	case b.coordinates['P'] != nil, b.space() != "" && b.space() != space:
		return false
	}
	for _, letter := range []byte("TXYZ") {
		along := letter
		if v.has('P') && letter != 'T' {
			along = 'P'
		}
		if a := b.coordinates[letter]; a != nil && !spans(a, v.size('N'), v.size(along)) || letter != 'T' && v.has(letter) && v.size(letter) < 2 {
			return false
		}
	}
	return true
}
