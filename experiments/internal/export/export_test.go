package export

import (
	"fmt"
	"image/gif"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
	"github.com/fieldcast/fieldcast/experiments/internal/toytest"
)

func TestConvert(t *testing.T) {
	file, dir := formats.Options{Path: toytest.WriteReadings(t, 2), Fields: []string{"u"}}, t.TempDir()
	convert := func(name string) *os.File {
		path := filepath.Join(dir, "new", name)
		if err := (File{Path: path}).Convert(progress.Log{}, file); err != nil {
			t.Fatal(err)
		}
		written, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { written.Close() })
		return written
	}
	if shape, values, err := formats.LoadArray(convert("u.NPY").Name()); err != nil || fmt.Sprint(shape, values[len(values)-1]) != "[2 6 4 3 1] 108" {
		t.Errorf("wrote the shape %v, %v", shape, err)
	}
	if data, err := formats.Load(formats.Options{Path: convert("u.nc").Name()}); err != nil || formats.Describe(data.Layout) != "u on a grid of 4x3" {
		t.Errorf("the NetCDF file reads as %v, %v", data, err)
	}
	if _, err := png.Decode(convert("u.png")); err != nil {
		t.Error(err)
	}
	if film, err := gif.DecodeAll(convert("u.gif")); err != nil || len(film.Image) != 6 {
		t.Errorf("the animation does not have 6 frames: %v", err)
	}
	toytest.WantError(t, (File{Path: file.Path}).Convert(progress.Log{}, file), "would replace the input")
	toytest.WantError(t, (File{Path: filepath.Join(dir, "u.h5")}).Convert(progress.Log{}, file), "names no format")
}
