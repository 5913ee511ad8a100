package datasets

import (
	"reflect"
	"slices"
	"testing"
)

func TestBox(t *testing.T) {
	l := Layout{Axes: []Axis{{Min: 10, Max: 14, Periodic: true}, {Max: 8}}}
	for rigid, want := range map[bool][]float32{false: {0.5, -1}, true: {0.25, -1}} {
		d := l.Domain(rigid)
		if got := d.Embed([]float32{13, 0}); !slices.Equal(got, want) {
			t.Errorf("rigid=%v: the position is %v, want %v", rigid, got, want)
		}
		if got := d.Point(d.Embed([]float32{17, 0})); !slices.Equal(got, []float32{13, 0}) {
			t.Errorf("rigid=%v: a point past the periodic end comes back as %v", rigid, got)
		}
	}
	want := [][]float64{{-0.25, -0.75}, {-0.25, -0.25}, {-0.25, 0.25}, {-0.25, 0.75}, {0.25, -0.75}, {0.25, -0.25}, {0.25, 0.25}, {0.25, 0.75}}
	if got := l.Domain(true).Anchors(8); !reflect.DeepEqual(got, want) {
		t.Errorf("the anchors are %v, want %v", got, want)
	}
	if turns := l.Domain(true).Symmetries(); turns != nil {
		t.Errorf("an oblong has the turns %v", turns)
	}
}
