package formats

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRoundTrips(t *testing.T) {
	for source, o := range map[string]Options{
		"grid":      {Path: "testdata/fields.npz", Parameters: []string{"nu"}},
		"scattered": {Path: writeFile(t, "sensors.csv", readings)},
	} {
		for _, name := range []string{"out.npz", "out.csv"} {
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
