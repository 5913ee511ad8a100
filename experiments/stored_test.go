package experiments

import (
	"fmt"
	"image/gif"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/config"
)

// writeReadings saves trajectories of 6 frames on a grid of 4x3, whose u is 100 n + k + x.
func writeReadings(t *testing.T, trajectories int) string {
	t.Helper()
	var text strings.Builder
	text.WriteString("run,t,x,y,u,nu\n")
	for i := range trajectories * 6 * 12 {
		n, k, x, y := i/72, i/12%6, i/3%4, i%3
		fmt.Fprintf(&text, "%d,%g,%d,%d,%d,%d\n", n, float64(k)/2, x, y, 100*n+k+x, n)
	}
	return writeText(t, "readings.csv", text.String())
}

func writeText(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := WriteFile(path, []byte(text)); err != nil {
		t.Fatal(err)
	}
	return path
}

func custom(t *testing.T, path string, overrides ...string) config.Config {
	t.Helper()
	c, err := config.Load("custom", append([]string{"data.path=" + path, "data.parameters=nu", "models=persistence"}, overrides...)...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestSplitsAreByTrajectory(t *testing.T) {
	path := writeReadings(t, 11)
	starts := func(overrides ...string) (splits [3][]float32, err error) {
		c := custom(t, path, overrides...)
		data, err := Lab{}.newStored(&c)
		for i, split := range []solvers.Split{solvers.Train, solvers.Validation, solvers.Test} {
			for n := 0; err == nil && n < data.count(split); n++ {
				splits[i] = append(splits[i], data.splits[split][n].Values[0])
			}
		}
		return splits, err
	}
	for want, overrides := range map[string][]string{
		"[[0 100 200 300 400 500 600 700 800] [900] [1000]]":  nil,
		"[[0 100] [200] [800 900 1000]]":                      {"data.train=2", "data.test=3"},
		"[[0 100 200 300 400 500 600 700 800] [] [900 1000]]": {"data.train=9", "data.test=2"},
		"[[0 2] [] [4]]": {"data.select.n=0", "data.cut=2"},
	} {
		if got, err := starts(overrides...); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%v: got %v, %v, want %s", overrides, got, err, want)
		}
	}
	shuffled, err := starts("data.seed=3")
	all := slices.Concat(shuffled[:]...)
	if err != nil || slices.IsSorted(all) || len(slices.Compact(slices.Sorted(slices.Values(all)))) != 11 {
		t.Errorf("shuffled into %v, %v, want each trajectory once", shuffled, err)
	}
	for want, override := range map[string]string{"more than the 11": "data.train=11", "data.cut=20": "data.select.n=0", "too few frames": "data.frames=1"} {
		_, err := starts(override)
		wantError(t, err, want)
	}
}

func TestKeysOfFilesAndSolversDoNotMix(t *testing.T) {
	_, err := config.Load("diffusion", "data.axes=NTXY")
	wantError(t, err, "data.axes applies to data from a file")
	_, err = config.Load("diffusion", "data.path=u.npy", "data.diffusivity=1")
	wantError(t, err, "data.diffusivity applies to a generated dataset")
}

func trainOnReadings(t *testing.T) (*Run, *Results) {
	t.Helper()
	dir := t.TempDir()
	results, err := Lab{}.Compare(t.Context(), custom(t, writeReadings(t, 3)), dir)
	if err != nil {
		t.Fatal(err)
	}
	run, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return run, results
}

func TestScaleAndScoresOfAFile(t *testing.T) {
	run, results := trainOnReadings(t)
	// The first three frames of the first two trajectories have the mean 50 + 1 + 1.5.
	if mean := run.checkpoints["mean"].Task.Scale.Mean; mean[0] != 52.5 {
		t.Errorf("the mean is %v, want 52.5", mean)
	}
	row, _ := Line{"persistence", 1}.Find(results.Rows, "t_in test")
	if row.MSE != 5.0/3 || len(row.Channels) != 1 || row.Channels[0].Name != "u" {
		t.Errorf("persistence scores %+v, want an MSE of 5/3 in the channel u", row)
	}
	other := writeText(t, "other.csv", "run,t,x,u,nu\n0,0,0,1,1\n0,1,0,1,1\n1,0,0,1,1\n1,1,0,1,1\n2,0,0,1,1\n2,1,0,1,1\n")
	_, err := Lab{}.Evaluate(t.Context(), run, "", "data.path="+other)
	wantError(t, err, "the model was trained on u on a grid of 4x3")
}

func TestPredict(t *testing.T) {
	run, _ := trainOnReadings(t)
	today := writeText(t, "today.csv", "t,x,y,u\n7,0,0,-1\n7,3,1,-1\n8,0,0,1\n8,3,1,2\n")
	sites := writeText(t, "sites.csv", "name,x,y\nfar,2.9,2\n")
	for settings, want := range map[string]string{
		"":                        "[{[8 8.5 9] [0 0 3 1] [1 2 1 2 1 2] [4]}]",
		"times=0:0.3:0.1,5":       "[{[8 8.1 8.2 8.3 13] [0 0 3 1] [1 2 1 2 1 2 1 2 1 2] [4]}]",
		"times=1 grid=2x1":        "[{[9] [0.5 1 2.5 1] [1 2] [4]}]",
		"times=1 data.select.t=0": "[{[8] [0 0 3 1] [-1 -1] [4]}]",
		"times=1 points=SITES":    "[{[9] [2.9 2] [2] [4]}]",
		"times=2,1":               "give rising times",
		"times=0:1e12:1":          "past the limit",
		"grid=8":                  "as in grid=64x64",
		"grid=9999999x9999999":    "of memory",
		"parameters=mu:1":         "the model takes [nu]",
		"model=fno":               "holds no trained fno",
		"data.train=3":            "no bearing on reading a file",
		"time=3":                  "predict takes times",
	} {
		words := append([]string{"parameters=nu:4"}, strings.Fields(settings)...)
		for i := range words {
			words[i] = strings.Replace(words[i], "SITES", sites, 1)
		}
		q, err := ParseQuery(today, words...)
		got := ""
		if err == nil {
			if forecast, failure := (Lab{}).Predict(t.Context(), run, q); failure == nil {
				got = fmt.Sprint(forecast.Trajectories)
			} else {
				err = failure
			}
		}
		if err != nil {
			wantError(t, err, want)
		} else if got != want {
			t.Errorf("%s: got %s, want %s", settings, got, want)
		}
	}
	_, err := Lab{}.Predict(t.Context(), run, Query{Input: formats.Options{Path: today}})
	wantError(t, err, "parameters=nu:VALUE")
}

func TestConvert(t *testing.T) {
	file, dir := formats.Options{Path: writeReadings(t, 2), Fields: []string{"u"}}, t.TempDir()
	convert := func(name string) *os.File {
		path := filepath.Join(dir, "new", name)
		if err := (Lab{}).Convert(file, Output{Path: path}); err != nil {
			t.Fatal(err)
		}
		written, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { written.Close() })
		return written
	}
	if shape, values, err := formats.LoadNPY(convert("u.NPY").Name()); err != nil || fmt.Sprint(shape, values[len(values)-1]) != "[2 6 4 3 1] 108" {
		t.Errorf("wrote the shape %v, %v", shape, err)
	}
	if _, err := png.Decode(convert("u.png")); err != nil {
		t.Error(err)
	}
	if film, err := gif.DecodeAll(convert("u.gif")); err != nil || len(film.Image) != 6 {
		t.Errorf("the animation does not have 6 frames: %v", err)
	}
	wantError(t, Lab{}.Convert(file, Output{Path: file.Path}), "would replace the input")
	wantError(t, Lab{}.Convert(file, Output{Path: filepath.Join(dir, "u.h5")}), "names no format")
}

func TestInspectPrintsAConfigThatLoads(t *testing.T) {
	for name, want := range map[string][]string{
		"fields.npz":  {"[2 3 4 5]", "11234", "0 to 2 in 3 frames, uneven", "fields: [u, vx+vy]"},
		"fortran.npy": {"float64", "NXYT", "if NTXY is right"},
	} {
		var text strings.Builder
		if err := (Lab{}).Inspect(&text, formats.Options{Path: "../datasets/formats/testdata/" + name}, Output{}); err != nil {
			t.Fatal(err)
		}
		for _, part := range want {
			if !strings.Contains(text.String(), part) {
				t.Errorf("no %q in\n%s", part, &text)
			}
		}
		_, suggested, _ := strings.Cut(text.String(), "\n\n# A config")
		c, err := config.Load(writeText(t, "flow.yaml", "#"+suggested))
		if err == nil {
			err = Lab{}.Check(c)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
