package figures

import (
	"bytes"
	"image/color"
	"image/gif"
	"image/png"
	"io"
	"math"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
)

func TestTheFirstAxisRunsAcrossAndTheSecondUp(t *testing.T) {
	axis := datasets.Axis{Max: 1}
	film := Film{
		Layout: datasets.Layout{Axes: []datasets.Axis{axis, axis}, Grid: []int{2, 3}, Fields: []datasets.Field{{}}},
		Points: []float32{0, 0, 0, 0.5, 0, 1, 1, 0, 1, 0.5, 1, 1}, Times: []float64{0},
		Strips: []Strip{{Values: []float32{0, 0, 1, -1, 0, 0}}}, // high at (0, 2) and low at (1, 0)
	}
	checkCorners(t, film)
	film.Points = []float32{0, 1, 0, 0.5, 0, 0, 1, 1, 1, 0.5, 1, 0} // as a map is stored, from north to south
	film.Strips[0].Values = []float32{1, 0, 0, 0, 0, -1}
	checkCorners(t, film)
}

func checkCorners(t *testing.T, film Film) {
	t.Helper()
	var file bytes.Buffer
	if err := film.PNG(&file); err != nil {
		t.Fatal(err)
	}
	page, err := png.Decode(&file)
	if err != nil {
		t.Fatal(err)
	}
	at := func(across, down int) int {
		return color.Palette(signed).Index(page.At((nameWidth+across)*dpi/72, (heading+down)*dpi/72))
	}
	if topLeft, bottomRight := at(10, 10), at(side-10, side-10); topLeft != shades-1 || bottomRight != 0 {
		t.Errorf("the corners have the shades %d and %d", topLeft, bottomRight)
	}
}

func TestADivergedForecastCanBeDrawnInAnyLayout(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	for dims := 1; dims <= 3; dims++ {
		for _, grid := range [][]int{nil, []int{1, 1, 2}[3-dims:]} {
			layout := datasets.Layout{Grid: grid, Fields: []datasets.Field{{}}}
			for range dims {
				layout.Axes = append(layout.Axes, datasets.Axis{Max: 1, Periodic: true})
			}
			poses := []models.Pose{{Position: []float32{inf, nan, 0}[:dims], Heading: []float32{nan, inf, 0}[:dims]}}
			forecast := models.Forecast{Values: []float32{inf, nan, -inf, 1e38}, Poses: [][]models.Pose{poses, poses}}
			film := Film{Layout: layout, Points: make([]float32, 2*dims), Times: []float64{0, 1}, Strips: Compare([]float32{1, 1, nan, 1}, forecast)}
			var file bytes.Buffer
			if err := film.GIF(&file); err != nil {
				t.Fatal(err)
			}
			if animation, err := gif.DecodeAll(&file); err != nil || len(animation.Image) != 2 {
				t.Errorf("%d dimensions, grid %v: no animation of 2 frames (%v)", dims, grid, err)
			}
		}
	}
	for _, y := range [][]float64{{0, math.NaN()}, {1, 1}, {math.Inf(1), 1e-3}} {
		if err := (Chart{LogX: true, Mark: "m", MarkAt: 1, Curves: []Curve{{X: []float64{0, 1}, Y: y}}}).PNG(io.Discard); err != nil {
			t.Errorf("%v: %v", y, err)
		}
	}
}
