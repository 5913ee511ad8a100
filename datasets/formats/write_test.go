package formats

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
)

func TestRoundTrips(t *testing.T) {
	for source, o := range map[string]Options{
		"grid":      {Path: "testdata/fields.npz", Parameters: []string{"nu"}},
		"scattered": {Path: writeFile(t, "sensors.csv", readings)},
	} {
		for _, name := range []string{"out.npz", "out.csv", "out.nc"} {
			t.Run(source+" "+name, func(t *testing.T) {
				want, path := mustLoad(t, o).Set, filepath.Join(t.TempDir(), name)
				if err := Write(path, &want); err != nil {
					t.Fatal(err)
				}
				if got := mustLoad(t, Options{Path: path, Parameters: o.Parameters}).Set; fmt.Sprint(got.Fields, got.Axes, got.Trajectories) != fmt.Sprint(want.Fields, want.Axes, want.Trajectories) {
					t.Errorf("read back %v, want %v", got, want)
				}
			})
		}
	}
}

// A NetCDF file reads back as what was written, in the same terms, both afresh and as the input of a model.
func TestNetCDFKeepsTheFilesTerms(t *testing.T) {
	for _, o := range []Options{
		{Path: "record.nc"}, {Path: "record.nc", Known: []string{"co2", "sun"}}, {Path: "well.h5"},
		{Path: "stated/cf_noleap.nc"}, {Path: "stated/cf_utm.nc"}, {Path: "stated/arena_ks.h5"}, {Path: "stated/north_hours.nc"},
	} {
		t.Run(o.Path, func(t *testing.T) {
			o.Path = "testdata/" + o.Path
			want, path := mustLoad(t, o), filepath.Join(t.TempDir(), "out.nc")
			if err := Write(path, &want.Set); err != nil {
				t.Fatal(err)
			}
			got := mustLoad(t, Options{Path: path, Like: &want.Layout})
			terms := func(d *Data) string { return fmt.Sprint(d.ChannelNames(), d.Units, d.Inputs, d.Clock, d.Trajectories) }
			if terms(got) != terms(want) {
				t.Errorf("read back %s\nwant %s", terms(got), terms(want))
			}
			afresh := mustLoad(t, Options{Path: path})
			if !slices.Equal(afresh.Axes, want.Axes) || want.Labels.Time != "" && afresh.Labels != want.Labels {
				t.Errorf("axes %v and labels %v, want %v and %v", afresh.Axes, afresh.Labels, want.Axes, want.Labels)
			}
		})
	}
}

func TestNetCDFTimesAndOffsets(t *testing.T) {
	layout := datasets.Layout{Axes: []datasets.Axis{{Name: "x"}}, Fields: []datasets.Field{{Name: "a/b"}}, Offsets: []float64{1e9}}
	for want, clock := range map[string]datasets.Clock{
		"hours [0 3600]":             {Unit: "days", Seconds: 86400, Calendar: "360_day"},
		"days [0 3600]":              {Unit: "days", Seconds: 86400},
		"months since 2000 [0 3600]": {Unit: "months since 2000"},
	} {
		layout.Clock = clock
		set := datasets.Set{Layout: layout, Trajectories: []datasets.Trajectory{{Times: []float64{0, 3600}, Points: []float32{0, 1}, Values: []float32{0, 0.25, 0.5, 1}}}}
		path := filepath.Join(t.TempDir(), "out.nc")
		if err := Write(path, &set); err != nil {
			t.Fatal(err)
		}
		data := mustLoad(t, Options{Path: path})
		first := data.Trajectories[0]
		if got := fmt.Sprint(data.Clock.Unit, " ", first.Times); got != want || data.Fields[0].Name != "a_b" || data.Offsets[0]+float64(first.Values[1]) != 1e9+0.25 {
			t.Errorf("read %s of %v: %v from %v, want %s", got, data.Fields, first.Values, data.Offsets, want)
		}
	}
}

func TestSaveNPYPadsShortTrajectories(t *testing.T) {
	path := filepath.Join(t.TempDir(), "u.npy")
	if err := Write(path, &mustLoad(t, Options{Path: writeFile(t, "sensors.csv", readings)}).Set); err != nil {
		t.Fatal(err)
	}
	shape, values, err := LoadArray(path)
	if got := fmt.Sprint(shape, values); err != nil || got != "[2 2 2 1] [3 NaN -1.5 2 4 NaN NaN NaN]" {
		t.Errorf("read %s, %v", got, err)
	}
}

func TestSaveCSVKeepsNamesAsText(t *testing.T) {
	data, path := mustLoad(t, Options{Path: writeFile(t, "in.csv", "x,=1*2\n0,1\n")}), filepath.Join(t.TempDir(), "out.csv")
	if err := Write(path, &data.Set); err != nil {
		t.Fatal(err)
	}
	if text, err := os.ReadFile(path); err != nil || !strings.HasPrefix(string(text), "trajectory,t,x,'=1*2\n") {
		t.Errorf("wrote %s, %v", text, err)
	}
}
