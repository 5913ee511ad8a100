package formats

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
)

// heated has a static column, a uniform one and one that is neither. Its last frame is forcing alone.
const heated = `t,x,u,height,sun,rain
0,0,1,7,10,0
0,1,2,8,10,1
1,0,3,7,20,2
1,1,4,8,20,3
2,0,,7,30,4
2,1,,,30,5
`

func TestKnownColumns(t *testing.T) {
	o := Options{Path: writeFile(t, "rod.csv", heated), Known: []string{"sun", "height", "rain"}}
	data := mustLoad(t, o)
	const known = "{[0 1 2] [0 1] [[10 20 30] [7 8] [0 1 2 3 4 5]]}"
	if got := fmt.Sprint(data.Inputs, data.Trajectories, data.Missing); got != "[{sun  false true} {height  true false} {rain  false false}] [{[0 1] [0 1] [1 2 3 4] [] "+known+"}] 0" {
		t.Errorf("read %s", got)
	}
	input := mustLoad(t, Options{Path: o.Path, Like: &data.Layout, Select: Selection{T: "0"}})
	if got := fmt.Sprint(input.Trajectories); got != "[{[0] [0 1] [1 2] [] "+known+"}]" {
		t.Errorf("the first frame, for the model, is %s", got)
	}
	single := mustLoad(t, Options{Path: writeFile(t, "now.csv", "t,x,u,height,sun,rain\n0,0,1,7,10,0\n0,1,2,8,10,0\n"), Like: &data.Layout})
	if err := single.Trajectories[0].Known.Check(data.Layout); err != nil || !slices.Equal(single.Inputs, data.Inputs) {
		t.Errorf("inputs that happen to be constant are read as %v, %v", single.Inputs, err)
	}
	for want, o := range map[string]Options{
		"needs the known input sun":  {Path: writeFile(t, "bare.csv", "x,u\n0,1\n"), Like: &data.Layout},
		"rain varies in time or in":  {Path: o.Path, Like: &data.Layout, Known: []string{"rain", "height", "sun"}},
		"name one for each":          {Path: o.Path, Like: &data.Layout, Known: []string{"sun"}},
		`there is no "wind"`:         {Path: o.Path, Known: []string{"wind"}},
		"could be NXY or":            {Path: "testdata/forced.npz", Axes: "NTXY", Known: []string{"depth"}},
		"named twice in data.fields": {Path: "testdata/fields.npz", Fields: []string{"u"}, Known: []string{"u"}},
	} {
		_, err := Load(o)
		checkError(t, err, want)
	}
}

func TestKnownArrays(t *testing.T) {
	for _, test := range []struct {
		Options
		holds  string
		inputs []datasets.Input
		last   []float32 // of each input, in the last trajectory
	}{
		{Options{Path: "testdata/record.nc"}, "sun, u", []datasets.Input{{Name: "height", Unit: "m", Static: true}}, []float32{20034}},
		{Options{Path: "testdata/record.nc", Known: []string{"none"}}, "sun, u", nil, nil},
		{
			Options{Path: "testdata/record.nc", Known: []string{"sun", "co2"}, Select: Selection{T: ":2", Y: "::3"}},
			"u", []datasets.Input{{Name: "sun"}, {Name: "co2", Uniform: true}}, []float32{11133, 410},
		},
		{Options{Path: "testdata/well.h5", Fields: []string{"velocity"}, Known: []string{"depth"}}, "velocity_x, velocity_y", []datasets.Input{{Name: "depth", Static: true}}, []float32{30}},
		{
			Options{Path: "testdata/forced.npz", Axes: "NTXY", Periodic: []string{"y"}, Domain: []string{"0:1", "0:2"}, Known: []string{"height", "co2"}},
			"u", []datasets.Input{{Name: "height", Static: true}, {Name: "co2", Uniform: true}}, []float32{20033, 410}, // the last y repeats the first
		},
	} {
		t.Run(fmt.Sprint(test.Path, test.Known), func(t *testing.T) {
			data := mustLoad(t, test.Options)
			known := data.Trajectories[1].Known
			var last []float32
			for _, values := range known.Values {
				last = append(last, values[len(values)-1])
			}
			if err := known.Check(data.Layout); err != nil || !slices.Equal(data.Inputs, test.inputs) || !slices.Equal(last, test.last) {
				t.Errorf("inputs %v end in %v (%v), want %v and %v", data.Inputs, last, err, test.inputs, test.last)
			}
			if got := strings.Join(data.ChannelNames(), ", "); got != test.holds {
				t.Errorf("the fields are %s, want %s", got, test.holds)
			}
		})
	}
}

func TestLongitudesAcrossTheMeridian(t *testing.T) {
	load := func(like *datasets.Layout, longitudes ...int) *Data {
		text := []byte("lon,u\n")
		for i, longitude := range longitudes {
			text = fmt.Appendf(text, "%d,%d\n", longitude, i)
		}
		return mustLoad(t, Options{Path: writeFile(t, "u.csv", string(text)), Like: like})
	}
	region, older := &load(nil, 350, 3, 10).Layout, &datasets.Layout{Axes: []datasets.Axis{{Name: "x", Max: 350}}, Fields: []datasets.Field{{Name: "u"}}}
	pair := datasets.Set{Layout: *region, Trajectories: []datasets.Trajectory{{Times: []float64{0}, Points: []float32{2 - 350, 358 - 350}, Values: []float32{0, 1}}}}
	arrays := filepath.Join(t.TempDir(), "u.nc")
	if err := Write(arrays, &pair); err != nil {
		t.Fatal(err)
	}
	for want, data := range map[string]*Data{
		"[4] [350 355 360 365] [2 3 0 1]": load(nil, 0, 5, 350, 355),
		"[] [350 363 370] [0 1 2]":        load(nil, 350, 3, 10),
		"[] [185 170 179] [0 1 2]":        load(nil, -175, 170, 179),
		"[] [-10 3 10] [0 1 2]":           load(nil, -10, 3, 10),
		"[] [9 100 200 300] [0 1 2 3]":    load(nil, 9, 100, 200, 300),
		"[] [361 355 369] [0 1 2]":        load(region, 1, 355, 9),
		"[] [1 2 9] [0 1 2]":              load(region, 1, 2, 9),
		"[] [350 3 10] [0 1 2]":           load(older, 350, 3, 10),
		"[] [362 358] [0 1]":              mustLoad(t, Options{Path: arrays}),
	} {
		if got := fmt.Sprint(data.Grid, coordinatesOf(data.Layout, data.Trajectories[0], 0), data.Trajectories[0].Values); got != want {
			t.Errorf("grid, points and values are %s, want %s", got, want)
		}
	}
}
