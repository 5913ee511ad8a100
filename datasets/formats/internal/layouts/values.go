package layouts

import (
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets/formats/internal/arrays"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/reading"
)

// values returns the selection of some variables' channels, less their offsets, as [trajectory, time,
// point, channel]. count gives the length of each axis.
func (p *plan) values(variables []*variable, channels []reading.Channel, count func(letter byte) int, offset func(channel int) float64) ([]float32, error) {
	strides, size := map[byte]int{}, len(channels)
	for _, letter := range []byte("PZYXTN") {
		strides[letter], size = size, size*count(letter)
	}
	values, err := p.Store.Take(size)
	if err != nil {
		return nil, err
	}
	type pass struct { // over a variable, for the channels that share an offset
		source int
		offset float64
	}
	passes := map[pass][]int{}
	for target, c := range channels {
		key := pass{c.Source, offset(target)}
		if passes[key] == nil {
			passes[key] = slices.Repeat([]int{arrays.Skip}, variables[c.Source].size('C'))
		}
		passes[key][c.Index] = target
	}
	for pass, targets := range passes {
		v := variables[pass.source]
		if err := p.scatter(values, v, targets, strides, pass.offset); err != nil {
			return nil, err
		}
		for _, letter := range []byte("PZYXTN") {
			if !v.has(letter) {
				broadcast(values, strides[letter], count(letter), len(channels), targets)
			}
		}
	}
	return values, nil
}

// scatter copies each channel i of a variable, less the offset, to the channel targets[i] of values.
func (p *plan) scatter(values []float32, v *variable, targets []int, strides map[byte]int, offset float64) error {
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
		if err := arrays.Scatter(dst, v.Array, placements, offset); err != nil {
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
