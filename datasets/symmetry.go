package datasets

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A Symmetry is a motion that takes solutions of a PDE to solutions. About the centre of the domain it
// exchanges axes, then reverses some, and then shifts. With u as a share of each axis's length,
//
//	moved u[i] - 1/2 = ±(u[From[i]] - 1/2) + Shift[i]
//
// Vectors turn with the axes. A nil slice leaves its part out, so the zero Symmetry moves nothing.
// In the plane, {From: [1, 0], Flip: [true, false]} is the quarter turn (x, y) → (-y, x).
type Symmetry struct {
	From       []int     `json:"from,omitempty"`       // [axis]: the axis that moves to this one
	Flip       []bool    `json:"flip,omitempty"`       // [axis]: whether it is then reversed
	Shift      []float64 `json:"shift,omitempty"`      // [axis]: 0 unless the axis is periodic
	Continuous bool      `json:"continuous,omitempty"` // every multiple of Shift is a symmetry too
	Negate     []string  `json:"negate,omitempty"`     // the fields that change sign, as vorticity does in a mirror
}

// axis returns the source, sign and shift of a moved axis.
func (s Symmetry) axis(i int) (from int, sign, shift float64) {
	from, sign = i, 1
	if s.From != nil {
		from = s.From[i]
	}
	if s.Flip != nil && s.Flip[i] {
		sign = -1
	}
	if s.Shift != nil {
		shift = s.Shift[i]
	}
	return from, sign, shift
}

// Check reports whether s takes the layout's domain onto itself. The other methods assume that it does.
func (s Symmetry) Check(l Layout) error {
	dims := l.Dims()
	if s.From != nil && len(s.From) != dims || s.Flip != nil && len(s.Flip) != dims || s.Shift != nil && len(s.Shift) != dims {
		return fmt.Errorf("the symmetry %+v needs an entry for each of the %d axes", s, dims)
	}
	for i, axis := range l.Axes {
		switch from, _, shift := s.axis(i); {
		case from < 0 || from >= dims || slices.Contains(s.From[:min(i, len(s.From))], from):
			return fmt.Errorf("the symmetry %+v must take each axis from 0 to %d once", s, dims-1)
		case !alike(axis, l.Axes[from]):
			return fmt.Errorf("the symmetry %+v exchanges axes that differ in length or in their boundaries", s)
		case shift != 0 && !axis.Periodic:
			return fmt.Errorf("the symmetry %+v shifts along axis %d, which is not periodic", s, i)
		}
	}
	for _, name := range s.Negate {
		if !slices.ContainsFunc(l.Fields, func(f Field) bool { return f.Name == name }) {
			return fmt.Errorf("the symmetry %+v negates %q, which is not a field", s, name)
		}
	}
	return nil
}

// alike reports whether a motion may exchange two axes.
func alike(a, b Axis) bool {
	return a.Periodic == b.Periodic && float32(a.Max-a.Min) == float32(b.Max-b.Min)
}

// MovePoints moves points [point, axis] in place. They wrap around periodic axes.
func (s Symmetry) MovePoints(l Layout, points []float32) {
	old := slices.Clone(points)
	for i, to := range l.Axes {
		from, sign, shift := s.axis(i)
		centre, length := (l.Axes[from].Min+l.Axes[from].Max)/2, l.Axes[from].Max-l.Axes[from].Min
		for p := 0; p < len(points); p += len(l.Axes) {
			u := sign*(float64(old[p+from])-centre)/length + 0.5 + shift
			if to.Periodic {
				u -= math.Floor(u)
			}
			points[p+i] = float32(to.Min + u*(to.Max-to.Min))
		}
	}
}

// MoveValues turns the vectors and changes the signs of values [..., channel], in place.
func (s Symmetry) MoveValues(l Layout, values []float32) {
	old, channels, first := slices.Clone(values), l.Channels(), 0
	for _, f := range l.Fields {
		for i := range l.Width(f) {
			from, sign := 0, 1.0
			if f.Vector {
				from, sign, _ = s.axis(i)
			}
			if slices.Contains(s.Negate, f.Name) {
				sign = -sign
			}
			for p := first; p < len(values); p += channels {
				values[p+i] = float32(sign) * old[p+from]
			}
		}
		first += l.Width(f)
	}
}

// MoveGrid returns the moved field of a trajectory on the layout's grid, at the same points. The grid must be
// evenly spaced, with as many points along any axes that s exchanges. A shift is rounded to whole cells.
func (s Symmetry) MoveGrid(l Layout, t Trajectory) Trajectory {
	dims, channels := l.Dims(), l.Channels()
	corner := slices.Clone(t.Points[:dims])
	s.MovePoints(l, corner)
	spacing := func(axis int) float64 { // negative where the coordinates fall
		n := l.Grid[axis]
		return float64(t.Points[(n-1)*kernels.Size(l.Grid[axis+1:])*dims+axis]-t.Points[axis]) / float64(max(1, n-1))
	}
	sources := []int{0} // for each cell, the one that moves there
	for i, n := range l.Grid {
		from, sign, _ := s.axis(i)
		step, start := 1, 0 // index j along the source axis moves to start + step*j
		if sign*spacing(from)*spacing(i) < 0 {
			step, start = -1, n-1
		}
		if l.Axes[i].Periodic && n > 1 {
			start = int(math.Round(float64(corner[i]-t.Points[i]) / spacing(i)))
		}
		longer, stride := make([]int, 0, len(sources)*n), kernels.Size(l.Grid[from+1:])
		for _, source := range sources {
			for index := range n {
				longer = append(longer, source+(step*(index-start)%n+n)%n*stride)
			}
		}
		sources = longer
	}
	moved := make([]float32, 0, len(t.Values))
	for frame := range slices.Chunk(t.Values, len(sources)*channels) {
		for _, source := range sources {
			moved = append(moved, frame[source*channels:][:channels]...)
		}
	}
	s.MoveValues(l, moved)
	t.Values = moved
	return t
}

// RandomSymmetry draws a motion of the group that the generators make, by a random walk through it.
func RandomSymmetry(r *rand.Rand, l Layout, generators []Symmetry) Symmetry {
	const rounds = 24 // the turns of a square or a cube are then equally likely, to within 0.1%
	var s Symmetry
	for range rounds {
		for _, g := range generators {
			if g.Continuous {
				s = s.then(l, g, r.Float64())
			} else if r.IntN(2) == 1 {
				s = s.then(l, g, 1)
			}
		}
	}
	return s
}

// then returns s followed by g, with the shift of g multiplied by stretch.
func (s Symmetry) then(l Layout, g Symmetry, stretch float64) Symmetry {
	both := Symmetry{From: make([]int, l.Dims()), Flip: make([]bool, l.Dims()), Shift: make([]float64, l.Dims())}
	for i := range l.Axes {
		via, outer, last := g.axis(i)
		from, inner, first := s.axis(via)
		shift := outer*first + stretch*last
		both.From[i], both.Flip[i], both.Shift[i] = from, outer != inner, shift-math.Floor(shift)
	}
	for _, f := range l.Fields {
		if slices.Contains(s.Negate, f.Name) != slices.Contains(g.Negate, f.Name) {
			both.Negate = append(both.Negate, f.Name)
		}
	}
	return both
}
