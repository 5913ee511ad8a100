package formats

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
)

// maxChannels bounds the values at one point.
const maxChannels = 1024

// A channel is one value at each point and time: a column, or a slice of an array.
type channel struct {
	name   string
	group  string // the name that selects it along with its neighbours
	path   string // the whole name of its array, which selects them too
	vector bool   // whether its group is a vector
	source int    // the variable or the column that holds it
	index  int    // its place among the channels of that variable
}

// ChannelNames returns a name for each channel: u for a scalar, vx and vy for the vector vx+vy,
// and velocity_x and velocity_y for the vector velocity.
func ChannelNames(layout datasets.Layout) []string {
	var names []string
	for _, field := range layout.Fields {
		switch parts := components(field.Name); {
		case !field.Vector:
			names = append(names, field.Name)
		case len(parts) == layout.Dims():
			names = append(names, parts...)
		default:
			for _, axis := range layout.Axes {
				names = append(names, field.Name+"_"+axis.Name)
			}
		}
	}
	return names
}

// components splits a vector such as vx+vy.
func components(term string) []string {
	parts := strings.Split(term, "+")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	return parts
}

// wanted returns the fields asked for, or else those of the model that the file is an input to.
func (o Options) wanted() []string {
	if len(o.Fields) > 0 || o.Like == nil {
		return o.Fields
	}
	return fieldNames(o.Like.Fields)
}

func fieldNames(fields []datasets.Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}

// chooseFields picks the wanted channels, in order, and groups them into fields. If the file gives
// its channels no names, the wanted fields may name them instead.
func chooseFields(all []channel, axes []datasets.Axis, o Options, unnamed bool) (fields []datasets.Field, chosen []channel, err error) {
	terms := o.wanted()
	known := func(term string) bool { return len(find(all, term))+len(find(all, components(term)[0])) > 0 }
	switch words := components(strings.Join(terms, "+")); {
	case len(terms) == 0:
		for _, c := range all {
			terms = append(terms, c.group)
		}
		terms = slices.Compact(terms)
	case len(o.Fields) == 0 && len(all) == o.Like.Channels() && (unnamed || !slices.ContainsFunc(terms, known)):
		return o.Like.Fields, all, nil
	case unnamed && len(words) == len(all) && !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, ".") }):
		for i, word := range words {
			all[i] = channel{name: word, group: word, source: all[i].source, index: all[i].index}
		}
	}
	for _, term := range terms {
		channels, vector, err := findField(all, term, len(axes))
		if missing, ok := errors.AsType[*missingFieldError](err); ok && len(o.Fields) == 0 {
			return nil, nil, fmt.Errorf("the model needs the field %s, and the file has %s: add it, or name a stand-in for each of %s with data.fields",
				missing.name, strings.Join(missing.available, ", "), strings.Join(terms, ", "))
		} else if err != nil {
			return nil, nil, err
		}
		for _, c := range channels {
			if slices.Contains(chosen, c) {
				return nil, nil, fmt.Errorf("data.fields has %s twice: name it once", c.name)
			}
			if chosen = append(chosen, c); !vector {
				fields = append(fields, datasets.Field{Name: c.name})
			}
		}
		if vector {
			fields = append(fields, datasets.Field{Name: term, Vector: true})
		}
	}
	return pairVectors(fields, axes), chosen, nil
}

// find returns the channel or the group that a word names. An exact name beats one in another case.
func find(all []channel, word string) []channel {
	for _, equal := range []func(channel) bool{
		func(c channel) bool { return word == c.name || word == c.group },
		func(c channel) bool { return matches(word, c.name) || matches(word, c.group) || matches(word, c.path) },
	} {
		if found := slices.DeleteFunc(slices.Clone(all), func(c channel) bool { return !equal(c) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

func findField(all []channel, term string, dims int) (channels []channel, vector bool, err error) {
	if channels = find(all, term); channels != nil {
		return channels, channels[0].vector && len(channels) == dims, nil
	}
	for _, word := range components(term) {
		found := find(all, word)
		if found == nil {
			return nil, false, &missingFieldError{word, channelList(all)}
		}
		channels = append(channels, found...)
	}
	if len(channels) != dims {
		return nil, false, fmt.Errorf("data.fields has the vector %s, of %d components, in %d dimensions: give one for each axis", term, len(channels), dims)
	}
	return channels, true, nil
}

type missingFieldError struct {
	name      string
	available []string
}

func (e *missingFieldError) Error() string {
	return fmt.Sprintf("there is no field %q: set data.fields to some of %s", e.name, strings.Join(e.available[:min(len(e.available), 30)], ", "))
}

func channelList(channels []channel) []string {
	names := make([]string, len(channels))
	for i, c := range channels {
		names[i] = c.name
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
