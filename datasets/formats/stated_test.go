package formats

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// account says how a file was read: its fields, times and axes, and the last trajectory's parameters.
func account(data *Data) string {
	last := data.Trajectories[len(data.Trajectories)-1]
	text := fmt.Sprintf("%d x %d of %s", len(data.Trajectories), len(last.Times), Describe(data.Layout))
	if len(last.Parameters) > 0 {
		text += fmt.Sprint(" ", last.Parameters)
	}
	if text += fmt.Sprintf("; %s; t %s", cmp.Or(data.Order, "CSV"), data.Clock.Date(last.Times[0])); len(last.Times) > 1 {
		text += fmt.Sprintf(" by %.4g", last.Times[1]-last.Times[0])
	}
	parts := []string{text}
	for a, axis := range data.Axes {
		line := coordinatesOf(data.Layout, last, a)
		part := fmt.Sprintf("%s %.4g to %.4g", cmp.Or(axis.Label, axis.Name), line[0], line[len(line)-1])
		if axis.Periodic {
			part += " round"
		}
		parts = append(parts, part)
	}
	if data.Sphere {
		parts = append(parts, "sphere")
	}
	return strings.Join(parts, "; ")
}

// inBoth runs a test on the files of testdata/stated, and on the replicas of public data that they are twins of.
func inBoth(t *testing.T, test func(t *testing.T, dir string)) {
	t.Helper()
	t.Run("twins", func(t *testing.T) { test(t, "testdata/stated") })
	t.Run("reference", func(t *testing.T) { test(t, filepath.Join(referenceFolder(t), "../faults")) })
}

// A wanted account that ends in a space is only the start of one.
func TestWhatFilesState(t *testing.T) {
	const (
		sixHourly = "t 2020-01-01 00:00:00 by 2.16e+04"
		globe     = "; lon 0 to 315 round; lat 80 to -80; sphere"
		north     = "1 x 6 of u on a grid of 12x8; TYX; " + sixHourly + "; lon 0 to 330 round; lat 70 to -70; sphere"
		rod       = "3 x 5 of u on a grid of 8; NTX; "
	)
	inBoth(t, func(t *testing.T, dir string) {
		for _, test := range []struct{ files, axes, fields, want string }{
			{"cf_auto0.nc", "", "", "1 x 5 of u on a grid of 8x6; TYX; t 2020-01-01 00:00:00 by 8.64e+04" + globe},
			{"cf_auto?.nc", "", "", "2 x 5 of u on a grid of 8x6; TYX; t 2020-01-01 00:00:00 by 4.32e+04" + globe},
			{"cf_noleap.nc", "", "", "1 x 5 of u on a grid of 8x6; TYX; t 0001-01-01 00:00:00 by 8.64e+04" + globe},
			{"north_hours.nc north_seconds.nc", "", "", north},
			{"cf_greenwich.nc", "", "", "1 x 5 of u on a grid of 6x6; TYX; " + sixHourly + "; lon 345 to 370; lat 80 to -80"},
			{"cf_rotated.nc", "", "", "1 x 5 of u on a grid of 8x6; TYX; " + sixHourly + "; rlon 0 to 31.5; rlat 8 to -8"},
			{"cf_number_square.nc", "", "", "3 x 5 of temp on a grid of 6x6; NTYX; " + sixHourly + "; lon 0 to 225; lat 80 to -80"},
			{"cf_seed.nc", "", "", "3 x 4 of u on a grid of 5, given nu [3]; NTX; t 0 by 1; x 0 to 4"},
			{"cf_mixed.nc", "", "t z", "1 x 5 of t, z on a grid of 8x6; TYX; " + sixHourly + globe},
			{"cf_mixed.nc", "TCYX", "u t", "1 x 5 of u.0, u.1, t on a grid of 8x6; TCYX; " + sixHourly + globe},
			{"cf_levels.nc", "TZYX", "", "1 x 5 of temp on a grid of 8x6x37; TZYX; " + sixHourly + "; longitude 0 to 315 round; latitude 80 to -80; level 1 to "},
			{"era5_t.csv", "", "", "1 x 5 of t, u on a grid of 8x6; CSV; t 0 by 6; longitude 0 to 315 round; latitude -80 to 80; sphere"},
			{"header_newline.csv", "", "", "1 x 1 of u on a grid of 2; CSV; t 0; x 0 to 1"},
			{"np_datetime.npz", "NTX", "", rod + sixHourly + "; x 0 to 1"},
			{"np_nocomma.npy np_nospace.npy np_v3.npy", "NTX", "", rod + "t 0 by 1; x 0.0625 to 0.9375"},
			{"h5_soft.h5", "NTX", "", rod + "t 0 by 1.75; x 0 to 9"},
			{"h5_empty.h5", "", "", rod + "t 0 by 0.25; x 0 to 1"},
			{"well_Z?.hdf5", "", "", "6 x 4 of density, velocity on a grid of 4x4x4, given Z, rho0 [1 4.45]; NTXYZC; t 0 by 1; x 0 to 1; y 0 to 1; z 0 to 1"},
			{"well_flat_tensor.hdf5", "", "", "2 x 4 of c, D.0, D.1, D.2, D.3 on a grid of 6x5; NTXYC; t 0 by 1; x 0 to 1; y 0 to 1"},
			{"well_sphere.hdf5", "", "", "2 x 4 of height, velocity on a grid of 6x8; NTXYC; t 0 by 1; theta 3 to 0.1; phi 0 to 5.498 round; sphere"},
			{"arena_ks.h5", "", "", "3 x 5 of pde_5-16 on a grid of 16, given v, period_x [1.5 70]; NTX; t 0 by 0.21; x 0 to 65.62 round"},
			{"arena_ns.h5", "", "", "2 x 14 of u, vx+vy on a grid of 6x6; NTXY; t 18 by 6; x 0 to 32; y 0 to 32"},
			{"bench_ns_incom.h5", "", "", "4 x 5 of velocity, particles, force on a grid of 8x8; NTXYC; t 0 by 0.005; x 0.0625 to 0.9375; y 0.0625 to 0.9375"},
			{"bench_vorticity.hdf5", "", "", "2 x 5 of omega_x+omega_y+omega_z on a grid of 4x4x4; NTXYZ; t 0 by 0.05; x-coordinate 0.125 to 0.875; "},
		} {
			for file := range strings.FieldsSeq(test.files) {
				o := Options{Path: filepath.Join(dir, file), Axes: test.axes, Fields: strings.Fields(test.fields)}
				if got := account(mustLoad(t, o)); got != test.want && (!strings.HasSuffix(test.want, " ") || !strings.HasPrefix(got, test.want)) {
					t.Errorf("%s is read as\n%s, want\n%s", file, got, test.want)
				}
				if _, _, err := Inspect(o.Path); err != nil {
					t.Error(err)
				}
			}
		}
	})
}

func TestStatedValuesAndPlaces(t *testing.T) {
	inBoth(t, func(t *testing.T, dir string) {
		load := func(name string) *Data { return mustLoad(t, Options{Path: filepath.Join(dir, name)}) }
		for name, want := range map[string]string{
			"cf_unsigned.nc": "[1 300 400 600]", "cf_valid_range.nc": "[280 290 NaN 300]", "cf_short_fill.nc": "[NaN NaN NaN NaN]",
		} {
			if got := fmt.Sprint(load(name).Trajectories[0].Frame(2)); got != want {
				t.Errorf("the last frame of %s is %s, want %s", name, got, want)
			}
		}
		utm := load("cf_utm.nc")
		for k := range 8 {
			if got := utm.Axes[1].Origin + float64(utm.Trajectories[0].Points[2*k+1]); math.Abs(got-5.3e6-0.2*float64(k)) > 1e-6 {
				t.Errorf("y is %f at index %d, want 5.3e6 + 0.2k", got, k)
			}
		}
		if got, want := load("np_datetime.npz").Trajectories[0].Times[3], 1577836800+48*3600.0; got != want {
			t.Errorf("the fourth time is %v, want %v", got, want)
		}
		if noleap := load("cf_noleap.nc"); noleap.Clock.Date(noleap.Clock.Epoch+(3*365+59)*86400) != "0004-03-01 00:00:00" {
			t.Errorf("the clock %+v has leap years", noleap.Clock)
		}
		if ks := load("arena_ks.h5"); ks.Trajectories[0].Parameters[1] != 58 || ks.Axes[0].Max != 1 || ks.Lines == nil {
			t.Errorf("the first period is %v on %+v, want 58 on one grid of length 1", ks.Trajectories[0].Parameters[1], ks.Axes)
		}
		if fields := load("bench_ns_incom.h5").Fields; !fields[0].Vector || fields[1].Vector || !fields[2].Vector {
			t.Errorf("the fields are %v, want a scalar between two vectors", fields)
		}
		_, err := Load(Options{Path: filepath.Join(dir, "cf_levels.nc")})
		checkError(t, err, "could be TZYX, TCYX (")
	})
}

func TestOtherStatements(t *testing.T) {
	for _, test := range []struct {
		Options
		want, note string
	}{
		{Options{Path: "unknown_names.nc"}, "2 x 2 of u on a grid of 3, given nu [0.5]; NTX; t 2020-01-01 00:00:00 by 120; east 0 to 2", "them: flag"},
		{Options{Path: "mesh.npz"}, "1 x 4 of u on a grid of 3x2; TYX; t 0 by 1; x 1 to 4; y 9 to 8", ""},
		{Options{Path: "pair.npz", Axes: "NTX"}, "3 x 5 of y on a grid of 8; NTX; t 0 by 1; x 0.0625 to 0.9375", "them: x"},
		{Options{Path: "well_Z2.hdf5"}, "2 x 4 of density", "rho0 is 4.45 in every trajectory"},
		{Options{Path: "curvilinear.nc"}, "could be TYX, TXY", ""},
		{Options{Path: "curvilinear.nc", Axes: "TYX"}, "lon has the shape [2 3]", ""},
		{Options{Path: "h5_external.h5", Axes: "NTX"}, "x holds a link out of the file", ""},
		{Options{Path: "text_times.npz", Axes: "NTX"}, "t holds text", ""},
		{Options{Path: "cf_[an][uo][tl]*.nc"}, "its times are dates of the noleap calendar, but those before are dates", ""},
	} {
		t.Run(test.Path, func(t *testing.T) {
			test.Path = "testdata/stated/" + test.Path
			if data, err := Load(test.Options); err != nil {
				checkError(t, err, test.want)
			} else if got := account(data); !strings.HasPrefix(got, test.want) || !strings.Contains(fmt.Sprint(data.Notes), test.note) {
				t.Errorf("read %s with the notes %q, want %s with %q", got, data.Notes, test.want, test.note)
			}
		})
	}
	data := mustLoad(t, Options{Path: "testdata/stated/unpacked_range.nc"})
	if got := fmt.Sprint(data.Trajectories[0].Frame(0), data.Units); got != "[280 290 NaN 300] [K]" {
		t.Errorf("with a range of unpacked values, read %s", got)
	}
}

func TestReferenceRecords(t *testing.T) {
	dir := filepath.Join(referenceFolder(t), "../records")
	for name, want := range map[string]string{
		"era5_uk.nc":           "1 x 744 of t2m on a grid of 49x33; TYX; t 2019-03-01 00:00:00 by 3600; longitude -10 to 2; latitude 58 to 50",
		"A1B_north_america.nc": "1 x 240 of air_temperature on a grid of 49x37; TYX; t 1860-06-01 00:00:00 by 3.11e+07; longitude 225 to 315; latitude 15 to 60",
		"KS.mat":               "1 x 201 of uu on a grid of 513; XT; t 0 by 0.005; x -1 to 1",
		"goes_cloud_top.nc":    "1 x 1 of HT on a grid of 500x300; YX; t 2017-10-25 20:53:38.980285; x -0.0749 to 0.06482; y 0.1264 to 0.0427",
	} {
		if got := account(mustLoad(t, Options{Path: filepath.Join(dir, name)})); got != want {
			t.Errorf("%s is read as\n%s, want\n%s", name, got, want)
		}
	}
	heights := mustLoad(t, Options{Path: filepath.Join(dir, "goes_cloud_top.nc")}).Trajectories[0].Values
	heights = slices.DeleteFunc(heights, func(v float32) bool { return math.IsNaN(float64(v)) })
	if low, high := slices.Min(heights), slices.Max(heights); low != 0 || int(high) != 15430 {
		t.Errorf("the clouds reach from %v to %v, want 0 to 15430", low, high)
	}
	if ks := mustLoad(t, Options{Path: filepath.Join(dir, "KS.mat"), Periodic: []string{"x"}}); ks.Grid[0] != 512 || ks.Axes[0].Max != 1 {
		t.Errorf("the period of KS.mat is %+v in %v points, want -1 to 1 in 512", ks.Axes, ks.Grid)
	}
}
