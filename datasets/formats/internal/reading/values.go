package reading

import (
	"fmt"
	"math"
	"slices"
)

// scanValues refuses the values and parameters of a part that are infinite, and notes the range of each channel.
func (l *Loader) scanValues(part Part) error {
	names := part.ChannelNames()
	if l.ranges == nil {
		l.ranges = slices.Repeat([][2]float32{{math.MaxFloat32, -math.MaxFloat32}}, len(names))
	}
	for n, t := range part.Trajectories {
		missing, c := 0, 0
		for i, v := range t.Values {
			switch r := &l.ranges[c]; {
			case v >= r[0] && v <= r[1]:
			case math.IsNaN(float64(v)):
				missing++
			case math.IsInf(float64(v), 0):
				return fmt.Errorf("%s is infinite, or too large for float32, at time %s: write NaN for a missing value, or leave the frame out with data.select",
					names[c], part.Clock.Date(t.Times[i/len(t.Frame(0))]))
			default:
				r[0], r[1] = min(r[0], v), max(r[1], v)
			}
			if c++; c == len(names) {
				c = 0
			}
		}
		sensors := part.Grid == nil || part.Order == "" // and not an array with gaps
		if l.Missing += missing; sensors && !l.Staggered && missing > len(t.Values)/2 {
			if err := checkSimultaneous(t, len(names)); err != nil {
				return fmt.Errorf("in trajectory %d %w", n, err)
			}
		}
		if i := slices.IndexFunc(t.Parameters, func(v float32) bool { return !Finite(float64(v)) }); i >= 0 {
			return fmt.Errorf("the parameter %s is %g: correct it, or choose others with data.parameters", part.Parameters[i], t.Parameters[i])
		}
	}
	return nil
}

// Offset returns what a reader subtracts from the values of channel c, before it rounds them to float32.
func (r Request) Offset(c int) float64 {
	if c >= len(r.Offsets) {
		return 0
	}
	return r.Offsets[c]
}

// NeededOffsets returns the Offsets with which to read the files again, if rounding to float32 left
// the range of some channel fewer than half of its 24 bits. Otherwise it returns nil.
func (l *Loader) NeededOffsets() (offsets []float64) {
	for c, r := range l.ranges {
		if middle := r[0]/2 + r[1]/2; l.All.Rounded && r[0] <= r[1] && float64(r[1]-r[0]) < math.Abs(float64(middle))/(1<<12) {
			if offsets == nil {
				offsets = make([]float64, len(l.ranges))
			}
			offsets[c] = float64(middle)
		}
	}
	return offsets
}

// settleOffsets records the offsets. A channel that proved constant had no need of one, and gets it back.
func (l *Loader) settleOffsets() {
	all := &l.All
	offsets := make([]float64, all.Channels())
	for c, r := range l.ranges {
		if offsets[c] = l.Offset(c); offsets[c] == 0 || r[0] < r[1] || l.Like != nil {
			continue
		}
		for _, t := range all.Trajectories {
			for i := c; i < len(t.Values); i += len(offsets) {
				t.Values[i] += float32(offsets[c])
			}
		}
		offsets[c] = 0
	}
	if slices.ContainsFunc(offsets, func(offset float64) bool { return offset != 0 }) {
		all.Offsets = offsets
	}
}
