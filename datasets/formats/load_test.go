package formats

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/hdf5"
	"github.com/fieldcast/fieldcast/datasets/internal/mapped"
)

// A formula gives the value at a channel, a trajectory, a frame and a grid index.
type formula func(c, n, k int, at [3]int) float64

// fixture is what testdata/make.py stores.
func fixture(c, n, k int, at [3]int) float64 {
	return float64(10000*c + 1000*n + 100*k + 10*at[0] + at[1])
}

func mustLoad(t *testing.T, o Options) *Data {
	t.Helper()
	data, err := Load(o)
	if errors.Is(err, hdf5.ErrNoLibrary) {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func checkValues(t *testing.T, set *datasets.Set, shape []int, want formula, tolerance float64) {
	t.Helper()
	if got, _ := Shape(set); !slices.Equal(got, shape) {
		t.Fatalf("shape %v, want %v", got, shape)
	}
	for n, trajectory := range set.Trajectories {
		for i, got := range trajectory.Values {
			var at [3]int
			c, rest := i%set.Channels(), i/set.Channels()
			for axis, v := range slices.Backward(set.Grid) {
				at[axis], rest = rest%v, rest/v
			}
			v := want(c, n, rest, at)
			if math.IsNaN(v) != math.IsNaN(float64(got)) || math.Abs(v-float64(got)) > tolerance {
				t.Fatalf("channel %d, trajectory %d, frame %d, point %v is %v, want %v", c, n, rest, at, got, v)
			}
		}
	}
}

func checkError(t *testing.T, err error, words ...string) {
	t.Helper()
	if errors.Is(err, hdf5.ErrNoLibrary) {
		t.Skip(err)
	}
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("got the error %v, want one with %q", err, word)
		}
	}
}

func writeFile(t *testing.T, name, contents string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLayouts(t *testing.T) {
	well := func(c, n, k int, at [3]int) float64 {
		if c == 6 {
			return fixture(0, 0, 0, [3]int{at[0]})
		}
		return fixture(c, n, k, at)
	}
	packed := func(c, n, k int, at [3]int) float64 {
		if v := fixture(c, n, k, at); v != 1234 {
			return v
		}
		return math.NaN()
	}
	for _, test := range []struct {
		file, axes, holds string
		want              formula
		timed, placed     bool
	}{
		{"fortran.npy", "ntxy", "u on a grid of 4x5", fixture, false, false},
		{"channels_first.npy", "N,T,C,X,Y", "u.0, u.1, u.2 on a grid of 4x5", fixture, false, false},
		{"fields.npz", "", "u, vx+vy on a grid of 4x5", fixture, true, true},
		{"fields.pt", "", "u, vx+vy on a grid of 4x5", fixture, true, true},
		{"tensor.pt", "NTXY", "u on a grid of 4x5", fixture, false, false},
		{"list.pt", "TXY", "u on a grid of 4x5", fixture, false, false},
		{"lone_record.nc", "", "u on a grid of 4x5", fixture, false, false},
		{"fno.mat", "", "u on a grid of 4x5", fixture, true, false},
		{"fno_zlib.mat", "NXYT", "u on a grid of 4x5", fixture, true, false},
		{"fno_v73.mat", "", "u on a grid of 4x5", fixture, true, false},
		{"pdebench_groups.h5", "", "data.0, data.1 on a grid of 4x5", fixture, true, true},
		{"pdebench_cfd.h5", "", "density, Vx+Vy, pressure on a grid of 4x5", fixture, true, true},
		{"pdearena.h5", "", "u, vx+vy on a grid of 4x5, given buo_y", fixture, true, true},
		{"well.h5", "", "velocity, stress.0, stress.1, stress.2, stress.3, depth on a grid of 4x5, given nu", well, true, true},
		{"xarray.nc", "", "u on a grid of 4x5", packed, true, true},
	} {
		t.Run(test.file, func(t *testing.T) {
			data := mustLoad(t, Options{Path: "testdata/" + test.file, Axes: test.axes})
			if got := Describe(data.Layout); got != test.holds {
				t.Errorf("holds %s, want %s", got, test.holds)
			}
			checkValues(t, &data.Set, []int{2, 3, 4, 5, data.Channels()}, test.want, 0)
			times, corner := []float64{0, 1, 2}, []float32{0.7, 0.9}
			if test.timed {
				times = []float64{0, 0.5, 2}
			}
			if test.placed {
				corner = []float32{0.75, 2}
			}
			last := data.Trajectories[1]
			if !slices.Equal(last.Times, times) || !slices.Equal(last.Points[38:], corner) {
				t.Errorf("times %v and last point %v, want %v and %v", last.Times, last.Points[38:], times, corner)
			}
			if len(data.Parameters) > 0 && !slices.Equal(last.Parameters, []float32{0.5}) {
				t.Errorf("parameters %v, want 0.5", last.Parameters)
			}
		})
	}
}

func TestDomain(t *testing.T) {
	data := mustLoad(t, Options{Path: "testdata/well.h5"})
	want := []datasets.Axis{{Name: "x", Label: "r", Min: -0.125, Max: 0.875}, {Name: "y", Label: "s", Max: 2.5, Periodic: true}}
	if !slices.Equal(data.Axes, want) || !data.Fields[0].Vector {
		t.Errorf("axes %v and fields %v, want %v and a vector first", data.Axes, data.Fields, want)
	}
	if got := data.GridPoints(); !slices.Equal(got, data.Trajectories[0].Points) {
		t.Errorf("the even grid over the domain is %v, not the file's points", got)
	}

	data = mustLoad(t, Options{Path: "testdata/fortran.npy", Axes: "NTXY", Periodic: []string{"x"}, Domain: []string{"0:8", "-5:5"}, Step: 0.25})
	if first := data.Trajectories[0]; !slices.Equal(first.Points[38:], []float32{6, 4}) || first.Times[2] != 0.5 {
		t.Errorf("last point %v and times %v, want [6 4] and steps of 0.25", first.Points[38:], first.Times)
	}
}

func TestSelection(t *testing.T) {
	for _, file := range []string{"fields.npz", "pdearena.h5", "channels_first.npy"} {
		t.Run(file, func(t *testing.T) {
			o := Options{Path: "testdata/" + file, Fields: []string{"vy", "U"}, Select: Selection{N: "1", T: "::2", X: "1:", Y: "1:4:2"}}
			if strings.HasSuffix(file, ".npy") {
				o.Axes, o.Fields = "NTCXY", []string{"u.2", "u.0"}
			}
			data := mustLoad(t, o)
			checkValues(t, &data.Set, []int{1, 2, 3, 2, 2}, func(c, _, k int, at [3]int) float64 {
				return fixture(2-2*c, 1, 2*k, [3]int{1 + at[0], 1 + 2*at[1]})
			}, 0)
			if data.Stored != 2 {
				t.Errorf("%d trajectories are stored, want 2", data.Stored)
			}
		})
	}
}

func TestOnePlaneLosesItsAxis(t *testing.T) {
	data := mustLoad(t, Options{Path: "testdata/fields.npz", Select: Selection{X: "2"}})
	checkValues(t, &data.Set, []int{2, 3, 5, 3}, func(c, n, k int, at [3]int) float64 { return fixture(c, n, k, [3]int{2, at[0]}) }, 0)
}

func TestFieldsNameStackedChannels(t *testing.T) {
	data := mustLoad(t, Options{Path: "testdata/channels_first.npy", Axes: "NTCXY", Fields: []string{"h", "a+b"}})
	if want := []datasets.Field{{Name: "h"}, {Name: "a+b", Vector: true}}; !slices.Equal(data.Fields, want) {
		t.Errorf("fields %v, want %v", data.Fields, want)
	}
}

// The files are counted in the order of their numbers, and the values go to a scratch file.
func TestPatternOffTheHeap(t *testing.T) {
	dir, cache := t.TempDir(), t.TempDir()
	t.Setenv("FIELDCAST_CACHE", cache)
	all := mustLoad(t, Options{Path: "testdata/fields.npz"})
	for n, name := range []string{"run2.npz", "run10.npz", "run11.npz"} {
		one := datasets.Set{Layout: all.Layout, Trajectories: all.Trajectories[n/2:][:1]}
		if err := Write(filepath.Join(dir, name), &one); err != nil {
			t.Fatal(err)
		}
	}
	data, err := load(Options{Path: filepath.Join(dir, "run*.npz"), Select: Selection{N: "::2"}}, 0)
	if err != nil {
		t.Fatal(err)
	}
	checkValues(t, &data.Set, []int{2, 3, 4, 5, 3}, fixture, 0)
}

func TestSetOutlivesItsFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "u.npy")
	if err := Write(path, &mustLoad(t, Options{Path: "testdata/fields.npz"}).Set); err != nil {
		t.Fatal(err)
	}
	data := mustLoad(t, Options{Path: path, Axes: "NTXYC"})
	if err := os.Truncate(path, 0); err != nil {
		t.Fatal(err)
	}
	checkValues(t, &data.Set, []int{2, 3, 4, 5, 3}, fixture, 0)
}

func TestFileThatShrinksWhileItIsRead(t *testing.T) {
	path := writeFile(t, "u.csv", strings.Repeat("1", 1<<17))
	err := whileUnchanged(path, func() error {
		text, err := mapped.File(path)
		if err != nil {
			return err
		}
		defer text.Unmap() //nolint:errcheck // nothing was written
		if err := os.Truncate(path, 0); err != nil {
			t.Skip(err) // Windows protects a mapped file
		}
		return fmt.Errorf("read %c", text[len(text)-1])
	})
	checkError(t, err, "changed while it was read")
}

func TestAmbiguousAxes(t *testing.T) {
	_, err := Load(Options{Path: "testdata/fortran.npy"})
	ambiguous, ok := errors.AsType[interface {
		error
		Candidates() []string
	}](err)
	if !ok || ambiguous.Candidates()[0] != "NTXY" || !slices.Contains(ambiguous.Candidates(), "NXYT") {
		t.Fatalf("got %v, want NTXY and NXYT among the candidates", err)
	}
}

func TestInputTakesAfterTheModel(t *testing.T) {
	trained := mustLoad(t, Options{Path: "testdata/fields.npz"})
	path := filepath.Join(t.TempDir(), "today.npy")
	if err := Write(path, &trained.Set); err != nil {
		t.Fatal(err)
	}
	trained.Clock.Step = 3
	data := mustLoad(t, Options{Path: path, Like: &trained.Layout})
	checkValues(t, &data.Set, []int{2, 3, 4, 5, 3}, fixture, 0)
	first := data.Trajectories[0]
	if !slices.Equal(data.Fields, trained.Fields) || !slices.Equal(first.Points, trained.Trajectories[0].Points) || first.Times[1] != 3 {
		t.Errorf("fields %v, times %v and points %v are not the model's", data.Fields, first.Times, first.Points)
	}
}

func TestInputIsKnownByTheModelsGrid(t *testing.T) {
	like := &mustLoad(t, Options{Path: "testdata/fields.npz"}).Layout
	like.Clock.Step = 1
	data := mustLoad(t, Options{Path: "testdata/channels_first.npy", Like: like})
	checkValues(t, &data.Set, []int{2, 3, 4, 5, 3}, fixture, 0)

	_, err := Load(Options{Path: writeFile(t, "sensors.csv", readings), Like: like})
	checkError(t, err, "the model needs the field vx")
}

func TestRefusals(t *testing.T) {
	for _, test := range []struct {
		Options
		want string
	}{
		{Options{}, "data.path is empty"},
		{Options{Path: "testdata/absent*.h5"}, "check the name"},
		{Options{Path: "testdata"}, "this is a folder"},
		{Options{Path: "testdata/f*.np?", Axes: "NTXY"}, "but what came before holds u, vx+vy"},
		{Options{Path: "testdata/terabytes.h5"}, "claim 4e+03 GB"},
		{Options{Path: "testdata/fortran.npy", Axes: "NTX"}, "a letter for each axis"},
		{Options{Path: "testdata/fortran.npy", Axes: "NTXX"}, "name each axis once"},
		{Options{Path: "testdata/fields.npz", Axes: "NTYX"}, "x has the shape [4]"},
		{Options{Path: "testdata/fields.npz", Fields: []string{"w"}}, "some of u, vx, vy"},
		{Options{Path: "testdata/fields.npz", Fields: []string{"u", "u"}}, "twice"},
		{Options{Path: "testdata/fields.npz", Fields: []string{"u+vx+vy"}}, "one for each axis"},
		{Options{Path: "testdata/fields.npz", Parameters: []string{"mu"}}, "some of [nu]"},
		{Options{Path: "testdata/fields.npz", Periodic: []string{"z"}}, "choose from x, y"},
		{Options{Path: "testdata/fields.npz", Domain: []string{"0:1", "5:6"}}, "the points span"},
		{Options{Path: "testdata/fields.npz", Select: Selection{T: "-1"}}, "data.select.t=-1"},
		{Options{Path: "testdata/fields.npz", Select: Selection{N: "2:"}}, "none of the 2 trajectories"},
		{Options{Path: "testdata/fields.npz", Select: Selection{Z: "::2"}}, "does not have"},
		{Options{Path: "testdata/fno.mat", Fields: []string{"note"}}, "not real numbers"},
		{Options{Path: writeFile(t, "empty.npy", "")}, "the file is empty"},
		{Options{Path: writeFile(t, "old.nc", "CDF\x02\x00\x00")}, "cut short"},
		{Options{Path: writeFile(t, "era5.grib", "GRIB\x00\x0c\xe2\x01")}, "engine='cfgrib'"},
		{Options{Path: writeFile(t, "gfs.grb2", "HTXA50 KWBC 010000\r\r\nGRIB\xff\xff\x00\x02")}, "engine='cfgrib'"},
		{Options{Path: writeFile(t, "old.pt", "\x80\x02\x8a\x0a")}, "before PyTorch 1.6"},
		{Options{Path: "testdata/object.pt"}, "pickled code is never run"},
		{Options{Path: "testdata/call.pt"}, "u holds pickled objects"},
		{Options{Path: "testdata/loop.pt"}, "within themselves"},
		{Options{Path: "testdata/expanded.pt"}, "past the limit of 200 to 1"},
		{Options{Path: filepath.Dir(writeFile(t, "zarr.json", "{"))}, "cut short"},
	} {
		t.Run(test.want, func(t *testing.T) {
			_, err := Load(test.Options)
			checkError(t, err, test.want)
		})
	}
}

func TestFileFromHDF5Version2(t *testing.T) {
	data, err := Load(Options{Path: "testdata/hdf5_2.h5", Axes: "NTXY"})
	if err != nil {
		checkError(t, err, "too new for the installed libhdf5 1.")
		return
	}
	checkValues(t, &data.Set, []int{2, 3, 4, 5, 1}, fixture, 0)
}

func TestTruncatedFiles(t *testing.T) {
	for _, name := range []string{"fortran.npy", "fields.npz", "fno.mat", "fno_zlib.mat", "fno_v73.mat", "well.h5", "record.nc", "record_classic.nc", "record_cdf5.nc", "fields.pt"} {
		t.Run(name, func(t *testing.T) {
			whole, err := os.ReadFile("testdata/" + name)
			if err != nil {
				t.Fatal(err)
			}
			for _, size := range []int{9, 100, len(whole) / 2, len(whole) - 1} {
				_, err := Load(Options{Path: writeFile(t, name, string(whole[:size]))})
				checkError(t, err, "cut short")
			}
		})
	}
}

func TestInspect(t *testing.T) {
	for path, want := range map[string]string{
		"testdata/pdebench_groups.h5":                   "HDF5 [array shape type min max missing] [*/data [3 4 5 2] float32 0 11234 0]",
		writeFile(t, "u.csv", "u,x\n-1,0\n,1\n2.5,2\n"): "CSV [column shape type min max missing] [u [3] number -1 2.5 1]",
	} {
		t.Run(want, func(t *testing.T) {
			title, rows, err := Inspect(path)
			if checkError(t, err); err != nil || fmt.Sprintf("%s %v %v", title, rows[0], rows[1]) != path+": "+want {
				t.Errorf("got %s %v, %v", title, rows, err)
			}
		})
	}
}
