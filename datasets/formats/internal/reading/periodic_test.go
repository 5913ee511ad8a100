package reading

import (
	"math"
	"slices"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
)

func TestSeamless(t *testing.T) {
	layout := datasets.Layout{
		Axes: []datasets.Axis{{Name: "x", Max: 1}, {Name: "y", Max: 1}}, Grid: []int{24, 31}, Fields: make([]datasets.Field, 1),
	}
	points := layout.GridPoints()
	for name, wall := range map[string]func(y float64) float64{
		"a jump":    func(y float64) float64 { return math.Cos(math.Pi * y) },
		"a kink":    func(y float64) float64 { return math.Sin(math.Pi * y) },
		"flat ends": func(y float64) float64 { return math.Cos(2 * math.Pi * y) },
	} {
		var values []float32
		for point := range slices.Chunk(points, 2) {
			values = append(values, float32(math.Sin(2*math.Pi*float64(point[0])+1)*wall(float64(point[1]))))
		}
		if got := Seamless(layout, datasets.Trajectory{Values: values}); !slices.Equal(got, []string{"x"}) {
			t.Errorf("with %s along y, the seamless axes are %v, want x alone", name, got)
		}
	}
}

func TestSeamlessSuggestsAllOfThePeriodicAxes(t *testing.T) {
	for _, c := range []struct {
		y    datasets.Axis
		want []string
	}{
		{datasets.Axis{Name: "y", Max: 1}, []string{"x", "y"}},
		{datasets.Axis{Name: "y", Max: 1, Periodic: true}, nil},
		{datasets.Axis{Name: "y", Max: 1, Unit: DegreesNorth}, nil},
	} {
		layout := datasets.Layout{Axes: []datasets.Axis{{Name: "x", Max: 1, Periodic: true}, c.y}, Grid: []int{24, 31}, Fields: make([]datasets.Field, 1)}
		var values []float32
		for point := range slices.Chunk(layout.GridPoints(), 2) {
			values = append(values, float32(math.Sin(2*math.Pi*float64(point[0]+point[1]))))
		}
		if got := Seamless(layout, datasets.Trajectory{Values: values}); !slices.Equal(got, c.want) {
			t.Errorf("with the axis %+v, the suggestion is %v, want %v", c.y, got, c.want)
		}
	}
}
