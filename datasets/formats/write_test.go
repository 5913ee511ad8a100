package formats

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
)

func TestSaveNPY(t *testing.T) {
	want := []float32{1, 2, 3, 4, 5, 6}
	set := &datasets.Set{
		Layout:       datasets.Layout{Axes: make([]datasets.Axis, 1), Grid: []int{3}, Fields: make([]datasets.Field, 1)},
		Trajectories: []datasets.Trajectory{{Times: []float64{0, 1}, Values: want}},
	}
	path := filepath.Join(t.TempDir(), "u.npy")
	if err := SaveNPY(path, set); err != nil {
		t.Fatal(err)
	}
	shape, got, err := LoadNPY(path)
	if err != nil || !slices.Equal(shape, []int{1, 2, 3, 1}) || !slices.Equal(got, want) {
		t.Fatalf("read %v %v, %v", shape, got, err)
	}
}
