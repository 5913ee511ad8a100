package reading

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
)

// MaxChannels bounds the values at one point.
const MaxChannels = 1024

// A Channel is one value at each point and time: a column, or a slice of an array.
type Channel struct {
	Name   string
	Group  string // the name that selects it along with its neighbours
	Path   string // the whole name of its array, which selects them too
	Vector bool   // whether its group is a vector
	Unit   string
	Source int // the variable or the column that holds it
	Index  int // its place among the channels of that variable
}

// Components splits a vector such as vx+vy.
func Components(term string) []string {
	parts := strings.Split(term, "+")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	return parts
}

// Wanted returns the fields asked for, or else those of the model that the file is an input to.
func (r Request) Wanted() []string {
	if len(r.Fields) > 0 || r.Like == nil {
		return r.Fields
	}
	return fieldNames(r.Like.Fields)
}

func fieldNames(fields []datasets.Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}

// ChooseFields picks the wanted channels, in order, and gives the layout their fields and units.
// If the file gives its channels no names, the wanted fields may name them instead.
func (r Request) ChooseFields(layout *datasets.Layout, all []Channel, unnamed bool) (chosen []Channel, err error) {
	layout.Assumed.Names = unnamed
	switch words := Components(strings.Join(r.Fields, "+")); {
	case len(r.Fields) == 0 && r.Like != nil && len(all) == r.Like.Channels() && (unnamed || r.Like.Assumed.Names && len(all) == 1):
		layout.Fields, chosen = r.Like.Fields, all
	case len(r.Fields) > 0 && unnamed && len(words) == len(all) && !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, ".") }):
		for i, word := range words {
			layout.Assumed.Names = layout.Assumed.Names && word == all[i].Name
			all[i] = Channel{Name: word, Group: word, Unit: all[i].Unit, Source: all[i].Source, Index: all[i].Index}
		}
		fallthrough
	default:
		layout.Fields, chosen, err = r.findFields(all, layout.Axes)
	}
	if slices.ContainsFunc(chosen, func(c Channel) bool { return c.Unit != "" }) {
		for _, c := range chosen {
			layout.Units = append(layout.Units, c.Unit)
		}
	}
	return chosen, err
}

// findFields returns the wanted fields, or else all, and their channels.
func (r Request) findFields(all []Channel, axes []datasets.Axis) (fields []datasets.Field, chosen []Channel, err error) {
	terms := r.Wanted()
	if len(terms) == 0 {
		for _, c := range all {
			terms = append(terms, c.Group)
		}
		terms = slices.Compact(terms)
	}
	for _, term := range terms {
		channels, vector, err := findField(all, term, len(axes))
		if missing, ok := errors.AsType[*MissingFieldError](err); ok && len(r.Fields) == 0 {
			return nil, nil, fmt.Errorf("the model needs the field %s, and the file has %s: add it, or name a stand-in for each of %s with data.fields",
				missing.name, strings.Join(missing.Available, ", "), strings.Join(terms, ", "))
		} else if err != nil {
			return nil, nil, err
		}
		for _, c := range channels {
			if slices.Contains(chosen, c) {
				return nil, nil, fmt.Errorf("data.fields has %s twice: name it once", c.Name)
			}
			if chosen = append(chosen, c); !vector {
				fields = append(fields, datasets.Field{Name: c.Name})
			}
		}
		if vector {
			fields = append(fields, datasets.Field{Name: term, Vector: true})
		}
	}
	return pairVectors(fields, axes), chosen, nil
}

// find returns the channel or the group that a word names. An exact name beats one in another case.
func find(all []Channel, word string) []Channel {
	for _, equal := range []func(Channel) bool{
		func(c Channel) bool { return word == c.Name || word == c.Group },
		func(c Channel) bool { return Matches(word, c.Name) || Matches(word, c.Group) || Matches(word, c.Path) },
		func(c Channel) bool { return Matches(word, NamedChannel(c.Name, 0, 0).Path) }, // velocity, for velocity_x
	} {
		if found := slices.DeleteFunc(slices.Clone(all), func(c Channel) bool { return !equal(c) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

func findField(all []Channel, term string, dims int) (channels []Channel, vector bool, err error) {
	if channels = find(all, term); channels != nil {
		return channels, channels[0].Vector && len(channels) == dims, nil
	}
	for _, word := range Components(term) {
		found := find(all, word)
		if found == nil {
			return nil, false, &MissingFieldError{word, channelList(all)}
		}
		channels = append(channels, found...)
	}
	if len(channels) != dims {
		return nil, false, fmt.Errorf("data.fields has the vector %s, of %d components, in %d dimensions: give one for each axis", term, len(channels), dims)
	}
	return channels, true, nil
}

// A MissingFieldError reports a field that the file lacks.
type MissingFieldError struct {
	name      string
	Available []string
}

func (e *MissingFieldError) Error() string {
	return fmt.Sprintf("there is no field %q: set data.fields to some of %s", e.name, strings.Join(e.Available[:min(len(e.Available), 30)], ", "))
}

func channelList(channels []Channel) []string {
	names := make([]string, len(channels))
	for i, c := range channels {
		names[i] = c.Name
	}
	return names
}

// pairVectors joins neighbouring scalars such as vx and vy, whose names differ in the axis alone.
func pairVectors(fields []datasets.Field, axes []datasets.Axis) []datasets.Field {
	for i := 0; len(axes) > 1 && i+len(axes) <= len(fields); i++ {
		run := fields[i : i+len(axes)]
		stem, paired := strings.CutSuffix(strings.ToLower(run[0].Name), axes[0].Name)
		for a, field := range run {
			paired = paired && stem != "" && !field.Vector && strings.EqualFold(field.Name, stem+axes[a].Name)
		}
		if paired {
			fields = slices.Replace(fields, i, i+len(axes), datasets.Field{Name: strings.Join(fieldNames(run), "+"), Vector: true})
		}
	}
	return fields
}

// NamedChannel returns a channel that has a name of its own. velocity_x belongs to the vector velocity.
func NamedChannel(name string, source, index int) Channel {
	c := Channel{Name: name, Group: name, Source: source, Index: index}
	if i := len(name) - 2; i > 0 && name[i] == '_' && strings.ContainsAny(name[i+1:], "xyz") {
		c.Path = name[:i]
	}
	return c
}
