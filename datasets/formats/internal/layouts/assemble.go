// Package layouts turns the arrays of a file into trajectories. It finds which are fields,
// coordinates and parameters, and what each axis stands for.
package layouts

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/arrays"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/reading"
)

// A plan is the way from a block's arrays to trajectories.
type plan struct {
	*reading.Loader
	block     *block
	variables []*variable
	lead      *variable
	known     []*variable // those of the known inputs

	layout   datasets.Layout
	channels []reading.Channel
	inputs   []reading.Channel
	space    string  // the letters of the axes in layout
	lines    []table // their coordinates, before the selection
}

// Read adds the selected trajectories of a file.
func Read(l *reading.Loader, file *arrays.File) error {
	for _, b := range findBlocks(file, l.Request) {
		if err := readBlock(l, b); err != nil {
			return err
		}
	}
	return nil
}

func readBlock(l *reading.Loader, b *block) error {
	p := &plan{Loader: l, block: b}
	var err error
	if p.variables, p.lead, err = b.settle(l.Request); err != nil {
		return err
	}
	defer l.Pass(p.lead.size('N'))
	if p.count('N') == 0 {
		return nil
	}
	if err := l.CheckCount(p.count('N')); err != nil {
		return err
	}
	for _, letter := range []byte("TXYZP") {
		if err := l.CheckSelection(letter, p.lead.size(letter), p.lead.has(letter) || letter == 'T'); err != nil {
			return err
		}
	}
	if err := p.planSpace(); err != nil {
		return err
	}
	if err := p.planFields(); err != nil {
		return err
	}
	if err := p.planInputs(); err != nil {
		return err
	}
	part, err := p.read()
	if err != nil {
		return err
	}
	l.NoteUnread(p.unread())
	return l.Add(part)
}

// unread returns the names of the arrays of several numbers that play no part.
func (p *plan) unread() (names []string) {
	for _, v := range p.block.variables {
		used := slices.Contains(p.variables, v) || slices.Contains(p.known, v) || p.block.isTaken(v.Array) || slices.Contains(p.lead.Dims, v.Name) ||
			slices.Contains(p.layout.Parameters, path.Base(v.name)) || v.Array == p.block.steps
		if !used && v.Numeric() && v.Len() > 1 && v.Target == "" {
			names = append(names, v.name)
		}
	}
	return names
}

// count returns how much of an axis is selected.
func (p *plan) count(letter byte) int { return p.Spans[letter].Count(p.lead.size(letter)) }

func (p *plan) planSpace() (err error) {
	if p.lead.has('P') {
		if p.space, p.lines, err = p.block.scatteredLines(p.lead); err == nil {
			p.layout.Axes, err = p.NewAxes(p.space, p.block.periodic)
		}
		for i := 0; i < len(p.layout.Axes) && p.block.coordinates['P'] == nil; i++ {
			reading.Label(&p.layout.Axes[i], p.block.coordinates[p.space[i]].Name, p.block.unit(p.space[i]))
		}
		return err
	}
	for _, letter := range []byte(reading.Only(p.lead.axes, "XYZ")) {
		if p.count(letter) > 1 { // one plane of a volume is a 2D field
			p.space, p.layout.Grid = p.space+string(letter), append(p.layout.Grid, p.count(letter))
		}
	}
	if p.space == "" {
		return fmt.Errorf("%s, of shape %v, has one point in the order %s: correct data.axes or data.select", p.lead.name, p.lead.Shape, p.lead.axes)
	}
	if p.layout.Axes, err = p.NewAxes(p.space, p.block.periodic); err == nil {
		p.lines, err = p.gridLines()
	}
	return err
}

func (p *plan) planFields() (err error) {
	var all []reading.Channel
	for source, v := range p.variables {
		channels, err := p.block.channels(v, source, len(all))
		if err != nil {
			return err
		}
		all = append(all, channels...)
	}
	stated, units := p.block.file.Groups[""]["channels"].Text, p.block.file.Groups[""]["units"].Text
	for i := 0; len(p.variables) == 1 && len(stated) == len(all) && i < len(all); i++ {
		c := reading.NamedChannel(stated[i], 0, i)
		if c.Path, c.Unit = all[i].Path, all[i].Unit; len(units) == len(stated) {
			c.Unit = units[i]
		}
		all[i] = c
	}
	unnamed := len(p.variables) == 1 && stated == nil && !p.lead.vector && (len(all) > 1 || p.block.file.Unnamed || p.lead.Name == "arr_0")
	p.channels, err = p.ChooseFields(&p.layout, all, unnamed)
	if missing, ok := errors.AsType[*reading.MissingFieldError](err); ok {
		for _, v := range p.block.variables {
			if !slices.Contains(p.variables, v) && !isList(v.Array) {
				missing.Available = append(missing.Available, v.name)
			}
		}
	}
	return err
}

// channels returns those of a variable, which come after so many others.
func (b *block) channels(v *variable, source, others int) ([]reading.Channel, error) {
	if others+v.size('C') > reading.MaxChannels {
		return nil, fmt.Errorf("%s has %d channels in the order %s, past the limit of %d in all: correct data.axes or data.fields", v.name, v.size('C'), v.axes, reading.MaxChannels)
	}
	group, channels := b.shortName(v), make([]reading.Channel, v.size('C'))
	for i := range channels {
		channels[i] = reading.Channel{Name: group, Group: group, Path: v.Name, Vector: v.vector, Unit: v.Text("units"), Source: source, Index: i}
		if len(channels) > 1 {
			channels[i].Name = fmt.Sprint(group, ".", i)
		}
	}
	return channels, nil
}

// shortName returns a variable's name without its groups, if that is enough to find it.
func (b *block) shortName(v *variable) string {
	base := path.Base(v.name)
	if slices.ContainsFunc(b.variables, func(other *variable) bool {
		return other != v && other.Target == "" && v.Target == "" && path.Base(other.name) == base
	}) {
		return v.name
	}
	return base
}

// read returns the selected trajectories.
func (p *plan) read() (part reading.Part, err error) {
	times, err := p.times()
	if err != nil {
		return part, err
	}
	parameters, err := p.parameters()
	if err != nil {
		return part, err
	}
	values, err := p.values(p.variables, p.channels, p.count, p.Offset)
	if err != nil {
		return part, err
	}
	p.layout.Order, p.layout.Sphere = p.lead.axes, p.block.sphere
	p.label()
	part = reading.Part{Set: datasets.Set{Layout: p.layout}, Format: p.block.file.Format, Convention: p.block.layout}
	part.Rounded = slices.ContainsFunc(p.variables, func(v *variable) bool { return v.Rounded() })
	size := len(values) / p.count('N')
	var coordinates reading.Coordinates
	for i := range p.count('N') {
		n := p.Spans['N'].Start + i*p.Spans['N'].Step
		if i == 0 || slices.ContainsFunc(p.lines, func(t table) bool { return len(t) > 1 && !slices.Equal(t[n], t[n-p.Spans['N'].Step]) }) {
			coordinates = p.coordinates(n)
		}
		t := datasets.Trajectory{Times: unpadded(reading.Keep(times.row(n), p.Spans['T'])), Values: values[i*size : (i+1)*size]}
		if len(t.Times) == 0 {
			return part, fmt.Errorf("data.select.t keeps no frame of trajectory %d: select earlier frames", n)
		}
		stored := size / p.count('T')
		if p.layout.Grid == nil {
			t.Values = dropPadding(t.Values, stored, len(t.Times), len(coordinates[0])*len(p.channels))
		} else {
			t.Values = t.Values[:len(t.Times)*stored]
		}
		for _, column := range parameters {
			t.Parameters = append(t.Parameters, float32(column[min(n, len(column)-1)]))
		}
		part.Trajectories, part.Coordinates = append(part.Trajectories, t), append(part.Coordinates, coordinates)
	}
	return part, p.addInputs(part.Trajectories, part.Coordinates)
}

// label records what the file calls its trajectories, times and points.
func (p *plan) label() {
	name := func(letter byte) string {
		dimension := p.lead.dimension(letter)
		return dimension[strings.LastIndexByte(dimension, '/')+1:]
	}
	labels := &p.layout.Labels
	labels.Trajectory, labels.Time, labels.Point = name('N'), name('T'), name('P')
	if times := p.block.coordinates['T']; times != nil && p.lead.Dims != nil {
		labels.Time = path.Base(times.Name)
	}
}

// dropPadding keeps the first values of the first frames, each of which starts stride after the last.
func dropPadding(values []float32, stride, frames, size int) []float32 {
	for k := 1; size < stride && k < frames; k++ {
		copy(values[k*size:(k+1)*size], values[k*stride:])
	}
	return values[:frames*size]
}

// coordinates returns the selected places of trajectory n.
func (p *plan) coordinates(n int) reading.Coordinates {
	lines := make([][]float64, len(p.space))
	for i, letter := range []byte(p.space) {
		if p.layout.Grid == nil {
			letter = 'P'
		}
		lines[i] = unpadded(reading.Keep(p.lines[i].row(n), p.Spans[letter]))
	}
	return lines
}

// parameters returns the values of each parameter: one, or one for each trajectory.
func (p *plan) parameters() (columns [][]float64, err error) {
	var names []string
	for _, s := range p.block.scalars {
		names = append(names, s.name)
	}
	chosen, err := p.ChooseParameters(names, func(i int) bool { return p.block.scalars[i].standard })
	if err != nil {
		return nil, err
	}
	for _, i := range chosen {
		values, err := p.block.scalars[i].values()
		if err != nil {
			return nil, err
		}
		if len(values) != 1 && len(values) != p.lead.size('N') {
			return nil, fmt.Errorf("the parameter %s has %d values for %d trajectories: choose others with data.parameters", names[i], len(values), p.lead.size('N'))
		}
		columns, p.layout.Parameters = append(columns, values), append(p.layout.Parameters, path.Base(names[i]))
	}
	return columns, nil
}
