package batching

import (
	"slices"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
)

func TestIsotropicScale(t *testing.T) {
	l := datasets.Layout{Axes: make([]datasets.Axis, 2), Fields: []datasets.Field{{}, {Vector: true}, {Vector: true}}}
	mean, spread := []float32{9, 3, 0, 1, 2}, []float32{2, 4, 5, 0, 0}
	for range 2 { // a scale that is isotropic already, as those of version 1 are, stays as it is
		var err error
		mean, spread, err = Isotropic(l, mean, spread)
		if err != nil || !slices.Equal(mean, []float32{9, 0, 0, 1, 2}) || !slices.Equal(spread, []float32{2, 5, 5, 0, 0}) {
			t.Errorf("got the mean %v and the spread %v (%v)", mean, spread, err)
		}
	}
	l.Offsets = []float64{0, 1e9, 0, 0, 0}
	if _, _, err := Isotropic(l, mean, spread); err == nil {
		t.Error("a vector with an offset was accepted")
	}
}
