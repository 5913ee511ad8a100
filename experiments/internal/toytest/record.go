package toytest

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats"
)

// Temperature is the field of [WriteRecord], in kelvin: a daily cycle, and a wave that travels along x.
func Temperature(hour, x, y float64) float64 {
	return 280 + (3+y/4)*math.Sin(2*math.Pi*hour/24) + math.Sin(0.7*x-0.37*hour)
}

// WriteRecord saves hourly frames of [Temperature] on a grid of 17x16 as NetCDF. Hour 0 is 1970-01-01 00:00.
func WriteRecord(t *testing.T, firstHour, frames int) string {
	t.Helper()
	layout := datasets.Layout{
		Axes: []datasets.Axis{{Name: "x", Max: 17}, {Name: "y", Max: 16}}, Grid: []int{17, 16},
		Fields: []datasets.Field{{Name: "t2m"}}, Units: []string{"K"},
		Clock: datasets.Clock{Unit: "hours", Seconds: 3600, Calendar: "standard"},
	}
	record := datasets.Trajectory{Points: layout.GridPoints()}
	for hour := firstHour; hour < firstHour+frames; hour++ {
		record.Times = append(record.Times, float64(hour)*3600)
		for p := 0; p < len(record.Points); p += 2 {
			record.Values = append(record.Values, float32(Temperature(float64(hour), float64(record.Points[p]), float64(record.Points[p+1]))))
		}
	}
	path := filepath.Join(t.TempDir(), "record.nc")
	if err := formats.Write(path, &datasets.Set{Layout: layout, Trajectories: []datasets.Trajectory{record}}); err != nil {
		t.Fatal(err)
	}
	return path
}
