package grid

import (
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// place takes values [field, point] to [field, cell], given the cell of each point, and fills in the gaps.
func (l *lattice) place(values []float32, cells []int) []float32 {
	size := kernels.Size(l.grid)
	fields := slices.Repeat([]float32{float32(math.NaN())}, len(values)/len(cells)*size)
	for f := range len(values) / len(cells) {
		field, row := batching.Slot(fields, f, size), batching.Slot(values, f, len(cells))
		for p, cell := range cells {
			field[cell] = row[p]
		}
		if slices.ContainsFunc(field, batching.Missing) {
			l.fill(field)
		}
	}
	return fields
}

// resample takes fields [field, cell] to the cells of a lattice, which may be l itself.
func (l *lattice) resample(fields []float32, to *lattice) []float32 {
	if to == l {
		return fields
	}
	return to.place(l.interpolate(fields, 1, to.points), to.cells)
}

// interpolate takes fields [frame, cell, channel] to [frame, point, channel], by cubics along each axis.
func (l *lattice) interpolate(fields []float32, channels int, points []float32) []float32 {
	cells, count := kernels.Size(l.grid), len(points)/len(l.axes)
	out := make([]float32, len(fields)/cells*count)
	var taps, longer []tap
	for p := range count {
		taps = append(taps[:0], tap{0, 1})
		for axis, n := range l.grid {
			longer = longer[:0]
			for _, along := range l.stencil(axis, l.share(points[p*len(l.axes):], axis)) {
				for _, t := range taps {
					longer = append(longer, tap{t.index*n + along.index, t.weight * along.weight})
				}
			}
			taps, longer = longer, taps
		}
		for frame := range len(fields) / (cells * channels) {
			for c := range channels {
				var sum float64
				for _, t := range taps {
					sum += t.weight * float64(fields[(frame*cells+t.index)*channels+c])
				}
				out[(frame*count+p)*channels+c] = float32(sum)
			}
		}
	}
	return out
}

type tap struct {
	index  int
	weight float64
}

// stencil returns Lagrange's weights for the four lines around a share of an axis. It extrapolates as far as a wall.
func (l *lattice) stencil(axis int, share float64) []tap {
	line, n := l.lines[axis], l.grid[axis]
	taps := make([]tap, min(4, n))
	above, _ := slices.BinarySearch(line, share)
	first := above - len(taps)/2
	if !l.axes[axis].Periodic {
		first, share = min(max(first, 0), n-len(taps)), min(max(share, 0), 1)
	}
	at := func(i int) float64 { return line[(first+i+n)%n] + float64((first+i+n)/n-1) }
	for i := range taps {
		taps[i] = tap{(first + i + n) % n, 1}
		for j := range taps {
			if j != i {
				taps[i].weight *= (share - at(j)) / (at(i) - at(j))
			}
		}
	}
	return taps
}
