package models

import (
	"math/rand/v2"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
)

// A turn is a rotation that takes a square or a cube onto itself: axis i goes to axis to[i], reversed if flipped[i].
type turn struct {
	to      []int
	flipped []bool
}

// randomTurn draws evenly from the 4 rotations of a square, or the 24 of a cube.
func randomTurn(r *rand.Rand, dims int) turn {
	t, mirrors := turn{to: r.Perm(dims), flipped: make([]bool, dims)}, false
	for i, to := range t.to {
		for _, later := range t.to[i+1:] {
			mirrors = mirrors != (later < to)
		}
		t.flipped[i] = mirrors // the last axis undoes any mirroring
		if i < dims-1 {
			t.flipped[i] = r.IntN(2) == 1
		}
		mirrors = mirrors != t.flipped[i]
	}
	return t
}

// canTurn reports whether a layout's axes are all alike.
func canTurn(l datasets.Layout) bool {
	for i, axis := range l.Axes {
		first := l.Axes[0]
		if l.Grid[i] != l.Grid[0] || axis.Periodic != first.Periodic || float32(axis.Max-axis.Min) != float32(first.Max-first.Min) {
			return false
		}
	}
	return true
}

// apply turns a field [cell, frame, number] together with its vectors. A frame starts with the layout's channels.
func (t turn) apply(field []float32, l datasets.Layout, frames int) {
	old, side, size := slices.Clone(field), l.Grid[0], len(field)/datasets.Size(l.Grid)
	from, sign := t.numbers(l, frames, size/frames)
	for cell := range len(field) / size {
		target := 0
		for axis, rest := len(t.to)-1, cell; axis >= 0; axis, rest = axis-1, rest/side {
			index := rest % side
			if t.flipped[axis] {
				index = side - 1 - index
			}
			target += index * datasets.Size(l.Grid[t.to[axis]+1:])
		}
		for i := range size {
			field[target*size+i] = sign[i] * old[cell*size+from[i]]
		}
	}
}

// numbers returns, for each of a turned cell's numbers, which old one it is and with what sign.
func (t turn) numbers(l datasets.Layout, frames, perFrame int) (from []int, sign []float32) {
	from, sign = indices(0, frames*perFrame), slices.Repeat([]float32{1}, frames*perFrame)
	for frame := range frames {
		first := frame * perFrame
		for _, f := range l.Fields {
			for axis := 0; f.Vector && axis < len(t.to); axis++ {
				if from[first+t.to[axis]] = first + axis; t.flipped[axis] {
					sign[first+t.to[axis]] = -1
				}
			}
			first += l.Width(f)
		}
	}
	return from, sign
}
