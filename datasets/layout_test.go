package datasets

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestGridPoints(t *testing.T) {
	layout := Layout{
		Axes:  []Axis{{Max: 4, Periodic: true}, {Max: 6, Origin: 5e9}},
		Grid:  []int{2, 2},
		Lines: [][]float64{{1, 3}, {5e9 + 4, 5e9 + 1}},
	}
	if got, want := layout.GridPoints(), []float32{1, 4, 1, 1, 3, 4, 3, 1}; !slices.Equal(got, want) {
		t.Errorf("the grid on its own lines is %v, want %v", got, want)
	}
	layout.Grid = []int{1, 3}
	if got, want := layout.GridPoints(), []float32{0, 5, 0, 3, 0, 1}; !slices.Equal(got, want) {
		t.Errorf("another grid is %v, want %v", got, want)
	}
}

// Checkpoints store a Layout, and the first had no more than this.
func TestPlainLayoutAsJSON(t *testing.T) {
	const stored = `{"axes":[{"name":"x","min":0,"max":1,"periodic":true}],"grid":[4],"fields":[{"name":"u","vector":false}],"parameters":null}`
	var layout Layout
	if err := json.Unmarshal([]byte(stored), &layout); err != nil {
		t.Fatal(err)
	}
	if got, err := json.Marshal(layout); err != nil || string(got) != stored {
		t.Errorf("got %s, %v, want %s", got, err, stored)
	}
}
