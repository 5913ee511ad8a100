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
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A plan is the way from a block's arrays to trajectories.
type plan struct {
	*reading.Loader
	block     *block
	variables []*variable
	lead      *variable

	layout   datasets.Layout
	channels []reading.Channel
	space    string  // the letters of the axes in layout
	lines    []table // their coordinates, before the selection
}

// Read adds the selected trajectories of a file.
func Read(l *reading.Loader, file *arrays.File) error {
	for _, b := range findBlocks(file) {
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
	trajectories, err := p.trajectories()
	if err != nil {
		return err
	}
	p.layout.Order = p.lead.axes
	return l.Add(reading.Part{Set: datasets.Set{Layout: p.layout, Trajectories: trajectories}, Format: b.file.Format, Convention: b.layout})
}

// count returns how much of an axis is selected.
func (p *plan) count(letter byte) int { return p.Spans[letter].Count(p.lead.size(letter)) }

func (p *plan) planSpace() (err error) {
	if p.lead.has('P') {
		if p.space, p.lines, err = p.block.scatteredLines(p.lead); err == nil {
			p.layout.Axes, err = p.NewAxes(p.space, "")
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
		p.lines, err = p.block.gridLines(p.space, p.layout.Axes, p.lead, p.Request)
	}
	return err
}

func (p *plan) planFields() (err error) {
	var all []reading.Channel
	stated := p.block.file.Groups[""]["channels"].Text
	for source, v := range p.variables {
		if len(all)+v.size('C') > reading.MaxChannels {
			return fmt.Errorf("%s has %d channels in the order %s, past the limit of %d in all: correct data.axes or data.fields", v.name, v.size('C'), v.axes, reading.MaxChannels)
		}
		group := p.block.shortName(v)
		for i := range v.size('C') {
			c := reading.Channel{Name: group, Group: group, Path: v.Name, Vector: v.vector, Source: source, Index: i}
			if len(p.variables) == 1 && len(stated) == v.size('C') {
				c = reading.NamedChannel(stated[i], source, i)
				c.Path = v.Name
			} else if v.size('C') > 1 {
				c.Name = fmt.Sprint(group, ".", i)
			}
			all = append(all, c)
		}
	}
	unnamed := len(p.variables) == 1 && stated == nil && !p.lead.vector && (len(all) > 1 || p.block.file.Format == arrays.NPY)
	p.layout.Fields, p.channels, err = reading.ChooseFields(all, p.layout.Axes, p.Request, unnamed)
	if missing, ok := errors.AsType[*reading.MissingFieldError](err); ok {
		for _, v := range p.block.variables {
			if !slices.Contains(p.variables, v) && !isList(v.Array) {
				missing.Available = append(missing.Available, v.name)
			}
		}
	}
	return err
}

// shortName returns a variable's name without its groups, if that is enough to find it.
func (b *block) shortName(v *variable) string {
	base := path.Base(v.name)
	if slices.ContainsFunc(b.variables, func(other *variable) bool { return other != v && path.Base(other.name) == base }) {
		return v.name
	}
	return base
}

func (p *plan) trajectories() ([]datasets.Trajectory, error) {
	times, err := p.block.times(p.lead, p.Request)
	if err != nil {
		return nil, err
	}
	parameters, err := p.parameters()
	if err != nil {
		return nil, err
	}
	values, err := p.values()
	if err != nil {
		return nil, err
	}
	trajectories := make([]datasets.Trajectory, p.count('N'))
	size := len(values) / len(trajectories)
	var points []float32
	for i := range trajectories {
		n := p.Spans['N'].Start + i*p.Spans['N'].Step
		if i == 0 || slices.ContainsFunc(p.lines, func(t table) bool { return !slices.Equal(t.row(n), t.row(n-p.Spans['N'].Step)) }) {
			if points, err = p.points(n); err != nil {
				return nil, err
			}
		}
		t := datasets.Trajectory{Times: unpadded(reading.Keep(times.row(n), p.Spans['T'])), Points: points, Values: values[i*size : (i+1)*size]}
		if len(t.Times) == 0 {
			return nil, fmt.Errorf("data.select.t keeps no frame of trajectory %d: select earlier frames", n)
		}
		t.Values = dropPadding(t.Values, size/p.count('T'), len(t.Times), len(points)/len(p.space)*len(p.channels))
		for _, column := range parameters {
			t.Parameters = append(t.Parameters, float32(column[min(n, len(column)-1)]))
		}
		trajectories[i] = t
	}
	return trajectories, nil
}

// dropPadding keeps the first values of the first frames, each of which starts stride after the last.
func dropPadding(values []float32, stride, frames, size int) []float32 {
	for k := 1; size < stride && k < frames; k++ {
		copy(values[k*size:(k+1)*size], values[k*stride:])
	}
	return values[:frames*size]
}

// points returns the selected points of trajectory n, and widens the domain to hold them.
func (p *plan) points(n int) ([]float32, error) {
	lines := make([][]float64, len(p.space))
	for i, letter := range []byte(p.space) {
		if p.layout.Grid == nil {
			letter = 'P'
		}
		lines[i] = unpadded(reading.Keep(p.lines[i].row(n), p.Spans[letter]))
	}
	return p.Place(&p.layout, lines)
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

// values returns the selection as [trajectory, time, point, channel].
func (p *plan) values() ([]float32, error) {
	if mapped := p.mapped(); mapped != nil {
		return mapped, nil
	}
	strides, size := map[byte]int{}, len(p.channels)
	for _, letter := range []byte("PZYXTN") {
		strides[letter], size = size, size*p.count(letter)
	}
	values, err := p.Store.Take(size)
	if err != nil {
		return nil, err
	}
	for source, v := range p.variables {
		targets := slices.Repeat([]int{arrays.Skip}, v.size('C'))
		for target, c := range p.channels {
			if c.Source == source {
				targets[c.Index] = target
			}
		}
		if err := p.scatter(values, v, targets, strides); err != nil {
			return nil, err
		}
		for _, letter := range []byte("PZYXTN") {
			if !v.has(letter) {
				broadcast(values, strides[letter], p.count(letter), len(p.channels), targets)
			}
		}
	}
	return values, nil
}

// scatter copies each channel i of a variable to the channel targets[i] of values.
func (p *plan) scatter(values []float32, v *variable, targets []int, strides map[byte]int) error {
	last := strings.LastIndexByte(v.axes, 'C')
	width := 1
	if last >= 0 {
		width = v.Shape[last]
	}
	for row := range len(targets) / width { // a tensor takes a pass for each of its rows
		placements := make([]arrays.Placement, len(v.axes))
		for axis, letter := range []byte(v.axes) {
			kept, stride := p.Spans[letter], strides[letter]
			switch letter {
			case '1':
				kept = reading.Span{Start: 0, Stop: 1, Step: 1}
			case 'C':
				kept = reading.Span{Start: row, Stop: row + 1, Step: 1}
			}
			placements[axis] = func(i int) int {
				if position, ok := kept.Position(i); ok {
					return position * stride
				}
				return arrays.Skip
			}
		}
		dst := values
		switch {
		case last >= 0:
			placements[last] = func(i int) int { return targets[row*width+i] }
		case targets[0] == arrays.Skip:
			return nil
		default:
			dst = values[targets[0]:]
		}
		if err := arrays.Scatter(dst, v.Array, placements); err != nil {
			return err
		}
	}
	return nil
}

// broadcast repeats the target channels of the first index of an axis along the rest of it.
func broadcast(values []float32, stride, count, channels int, targets []int) {
	for run := range slices.Chunk(values, stride*count) {
		for i := stride; i < len(run); i += channels {
			for _, c := range targets {
				if c != arrays.Skip {
					run[i+c] = run[i+c-stride]
				}
			}
		}
	}
}

// mapped returns the selection where it lies in the file, if the file holds the canonical array.
func (p *plan) mapped() []float32 {
	v, kept := p.variables[0], p.Spans['N']
	if len(p.variables) > 1 || v.axes != reading.Only(v.axes, "NTXYZC") || len(p.channels) != v.size('C') || kept.Step > 1 ||
		!slices.IsSortedFunc(p.channels, func(a, b reading.Channel) int { return a.Index - b.Index }) {
		return nil
	}
	size := len(p.channels) * p.count('T') * kernels.Size(p.layout.Grid)
	if size*v.size('N') != v.Len() {
		return nil
	}
	if values := v.Mapped(); values != nil {
		return values[kept.Start*size:][:p.count('N')*size]
	}
	return nil
}
