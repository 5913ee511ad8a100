package datasets

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func cube(dims int, periodic bool, fields ...Field) Layout {
	return Layout{Axes: slices.Repeat([]Axis{{Min: 2, Max: 6, Periodic: periodic}}, dims), Fields: fields}
}

func TestSymmetryMovesPointsAndValues(t *testing.T) {
	l := cube(2, true, Field{Name: "w"}, Field{Name: "v", Vector: true}, Field{Name: "p"})
	for _, c := range []struct {
		name          string
		s             Symmetry
		point, values []float32
	}{
		{"nothing", Symmetry{}, []float32{5.5, 3}, []float32{1, 2, 3, 4}},
		{"quarter turn", l.Domain(false).Symmetries()[0], []float32{5, 5.5}, []float32{1, -3, 2, 4}},
		{"glide", Symmetry{Flip: []bool{true, false}, Shift: []float64{0.25, 0.25}, Negate: []string{"w"}}, []float32{3.5, 4}, []float32{-1, -2, 3, 4}},
		{"swap", Symmetry{From: []int{1, 0}, Shift: []float64{0, 0.5}}, []float32{3, 3.5}, []float32{1, 3, 2, 4}},
	} {
		point, values := []float32{5.5, 3}, []float32{1, 2, 3, 4}
		c.s.MovePoints(l, point)
		c.s.MoveValues(l, values)
		if err := c.s.Check(l); err != nil || !slices.Equal(point, c.point) || !slices.Equal(values, c.values) {
			t.Errorf("%s: got %v and %v (%v), want %v and %v", c.name, point, values, err, c.point, c.values)
		}
	}
}

func TestSymmetryMustKeepTheDomain(t *testing.T) {
	l := Layout{Axes: []Axis{{Max: 1}, {Max: 2}}}
	for _, s := range []Symmetry{{From: []int{0}}, {From: []int{0, 0}}, {From: []int{0, 2}}, {From: []int{1, 0}}, {Shift: []float64{0, 0.5}}, {Negate: []string{"w"}}} {
		if s.Check(l) == nil {
			t.Errorf("%+v was accepted", s)
		}
	}
}

func TestRandomTurnsAreEven(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for dims, want := range map[int]int{1: 1, 2: 4, 3: 24} {
		l, counts := cube(dims, false), map[string]int{}
		for range 200 * want {
			point := []float32{2.5, 3, 3.5}[:dims]
			RandomSymmetry(r, l, l.Domain(false).Symmetries()).MovePoints(l, point)
			counts[fmt.Sprint(point)]++
		}
		for point, count := range counts {
			if len(counts) != want || count < 150 || count > 250 {
				t.Errorf("%d axes: %s is drawn %d times as one of %d, want 200 times as one of %d", dims, point, count, len(counts), want)
			}
		}
	}
}

// The forcing sin 2π(x+y) + cos 2π(x+y) has these generators, so every draw must leave it as it is.
func TestRandomSymmetryStaysInItsGroup(t *testing.T) {
	l := Layout{Axes: []Axis{{Max: 1, Periodic: true}, {Max: 1, Periodic: true}}, Fields: []Field{{Name: "w"}}}
	generators := []Symmetry{
		{Shift: []float64{1, -1}, Continuous: true},
		{From: []int{1, 0}, Shift: []float64{0.5, 0}, Negate: []string{"w"}},
		{Flip: []bool{true, true}, Shift: []float64{0.125, 0.125}},
	}
	forcing := func(p []float32) float32 {
		sin, cos := math.Sincos(2 * math.Pi * float64(p[0]+p[1]))
		return float32(sin + cos)
	}
	r, places := rand.New(rand.NewPCG(3, 4)), map[float32]bool{}
	for range 50 {
		s, point := RandomSymmetry(r, l, generators), []float32{0.1, 0.7}
		value := []float32{forcing(point)}
		s.MovePoints(l, point)
		s.MoveValues(l, value)
		if places[point[0]] = true; math.Abs(float64(value[0]-forcing(point))) > 1e-5 {
			t.Errorf("%+v changes the forcing from %g to %g", s, forcing(point), value[0])
		}
	}
	if len(places) != 50 {
		t.Errorf("50 draws reach %d places", len(places))
	}
}

func TestMoveGridAgreesWithMovingItsPoints(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, c := range []struct {
		periodic bool
		lines    [][]float32
		more     []Symmetry
	}{
		{true, [][]float32{{2, 3, 4, 5}, {2, 3, 4, 5}}, []Symmetry{{Shift: []float64{0.25, 0.5}, Negate: []string{"w"}}}},
		{true, [][]float32{{5.5, 4.5, 3.5, 2.5}, {2.5, 3.5, 4.5, 5.5}}, []Symmetry{{Shift: []float64{0, 0.25}}}},
		{false, [][]float32{{2, 4, 6}, {6, 4, 2}, {2, 4, 6}}, []Symmetry{{Flip: []bool{true, false, false}}}},
	} {
		l, points := cube(len(c.lines), c.periodic, Field{Name: "w"}, Field{Name: "v", Vector: true}), [][]float32{nil}
		for _, line := range c.lines {
			var longer [][]float32
			for _, point := range points {
				for _, x := range line {
					longer = append(longer, append(slices.Clone(point), x))
				}
			}
			l.Grid, points = append(l.Grid, len(line)), longer
		}
		field := Trajectory{Times: []float64{0, 1}, Points: slices.Concat(points...)}
		for range 2 * len(points) * l.Channels() {
			field.Values = append(field.Values, r.Float32())
		}
		for range 30 {
			s := RandomSymmetry(r, l, append(l.Domain(false).Symmetries(), c.more...))
			got := s.MoveGrid(l, field).Frame(1)
			for p, point := range points {
				point, want := slices.Clone(point), slices.Clone(field.Frame(1)[p*l.Channels():][:l.Channels()])
				s.MovePoints(l, point)
				s.MoveValues(l, want)
				to := slices.IndexFunc(points, func(q []float32) bool { return slices.Equal(q, point) })
				if !slices.Equal(got[to*len(want):][:len(want)], want) {
					t.Fatalf("%+v on %v: point %d does not arrive at %v", s, c.lines, p, point)
				}
			}
		}
	}
}
