package formats

import (
	"archive/zip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A member is an array of an .npz file: numbers of a shape, or one text.
type member struct {
	shape  []int
	values []float64
	text   string
}

func list(values ...float64) member { return member{shape: []int{len(values)}, values: values} }

// tabulate returns the array of a function of its indices.
func tabulate(shape []int, f func(index []int) float64) member {
	m := member{shape: shape}
	for _, index := range kernels.Indices(shape) {
		m.values = append(m.values, f(index))
	}
	return m
}

func (m member) write(w io.Writer) error {
	if m.values == nil {
		return writeText(w, nil, m.text)
	}
	return errors.Join(writeHeader(w, "<f8", m.shape), binary.Write(w, binary.LittleEndian, m.values))
}

func npyFile(t *testing.T, m member) string {
	t.Helper()
	var file strings.Builder
	if err := m.write(&file); err != nil {
		t.Fatal(err)
	}
	return writeFile(t, "u.npy", file.String())
}

func npzFile(t *testing.T, members map[string]member) string {
	t.Helper()
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if w, err := archive.Create(name + ".npy"); err != nil || members[name].write(w) != nil {
			t.Fatal("cannot write", name, err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return writeFile(t, "u.npz", file.String())
}

func rewrite(t *testing.T, set *datasets.Set, name string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := Write(path, set); err != nil {
		t.Fatal(err)
	}
	return path
}

// One field is stored in any order and direction of axes, unit of time, and offset of coordinates
// and values. It must be read as that field, and so must what is written from it.
func TestAnyTermsGiveTheSameField(t *testing.T) {
	field := func(hour, x, y float64) float64 { return hour/16 + x*x - 3*y }
	random := rand.New(rand.NewPCG(13, 0))
	pick := func(choices ...float64) float64 { return choices[random.IntN(len(choices))] }
	for range 40 {
		hours, lines := []float64{0, 6, 18}, [][]float64{{0, 0.2, 0.4, 0.6}, {0, 0.2, 0.4, 0.6, 0.8}}
		origins, offset := []float64{pick(0, -4e5, 5.4e6), pick(0, 30, 1e9)}, pick(0, 273.15, 1e9, -1e12)
		unit := random.IntN(3)
		members := map[string]member{
			"t_units": {text: []string{"hours since 2020-01-01", "days since 2019-12-31 12:00", "seconds since 1970-1-1"}[unit]},
			"t": tabulate([]int{3}, func(k []int) float64 {
				return []float64{1, 1.0 / 24, 3600}[unit]*hours[k[0]] + []float64{0, 0.5, 1577836800}[unit]
			}),
		}
		for a, line := range lines {
			if random.IntN(2) == 0 {
				slices.Reverse(line)
			}
			members["xy"[a:a+1]] = tabulate([]int{len(line)}, func(i []int) float64 { return origins[a] + line[i[0]] })
		}
		order, axes, shape := random.Perm(3), []byte("TXY"), make([]int, 3) // order has the place of each of T, X and Y
		for i, place := range order {
			axes[place], shape[place] = "TXY"[i], 3+i
		}
		members["u"] = tabulate(shape, func(i []int) float64 {
			return offset + field(hours[i[order[0]]], lines[0][i[order[1]]], lines[1][i[order[2]]])
		})

		data := mustLoad(t, Options{Path: npzFile(t, members), Axes: string(axes)})
		if (data.Offsets != nil) != (math.Abs(offset) > 1e3) || (data.Axes[0].Origin != 0) != (origins[0] != 0) || !slices.Equal(data.Lines[1], members["y"].values) {
			t.Fatalf("with the offset %v and origins %v, the layout is %+v", offset, origins, data.Layout)
		}
		for _, data := range []*Data{data, mustLoad(t, Options{Path: rewrite(t, &data.Set, "u.npz")}), mustLoad(t, Options{Path: rewrite(t, &data.Set, "u.csv")})} {
			got, base := data.Trajectories[0], append(data.Offsets, 0)[0]-offset
			for i, v := range got.Values {
				x, y := data.Axes[0].Origin-origins[0]+float64(got.Points[i%20*2]), data.Axes[1].Origin-origins[1]+float64(got.Points[i%20*2+1])
				if want := field((got.Times[i/20]-1577836800)/3600, x, y); len(got.Values) != 60 || !(math.Abs(base+float64(v)-want) < 5e-4) {
					t.Fatalf("%s, from %s with the offset %v and origins %v: value %d is %v, want %v", data.Format, axes, offset, origins, i, base+float64(v), want)
				}
			}
		}
	}
}

func TestOffsetsAreOnlyWhereNeeded(t *testing.T) {
	u := tabulate([]int{2, 3, 3}, func(i []int) float64 { return []float64{0.1, 1e9 + float64(i[1])/4, float64(i[1])}[i[2]] })
	data := mustLoad(t, Options{Path: npyFile(t, u), Axes: "TXC"})
	if got := fmt.Sprint(data.Offsets, data.Trajectories[0].Frame(1)[6:]); got != "[0 1e+09 0] [0.1 0.5 2]" {
		t.Errorf("the offsets and the last values are %s", got)
	}
	if _, values, err := LoadArray(rewrite(t, &data.Set, "u.npy")); err != nil || values[7] != 1e9+0.5 {
		t.Errorf("wrote %v, %v", values, err)
	}
	input := mustLoad(t, Options{Path: npyFile(t, member{shape: []int{3, 3}, values: slices.Repeat([]float64{1e9 + 8}, 9)}), Axes: "XC", Like: &data.Layout})
	if got := input.Trajectories[0].Values[1]; got != 8 || !slices.Equal(input.Offsets, data.Offsets) {
		t.Errorf("an input counts %v from %v, want 8 from the model's offset", got, input.Offsets)
	}
}

func TestBareArrayLandsOnTheModelsLines(t *testing.T) {
	x, y := list(5e6, 5e6+1, 5e6+3, 5e6+9), list(70, 50, 30)
	trained := mustLoad(t, Options{Path: npzFile(t, map[string]member{
		"x": x, "y": y, "t": list(0, 6), "t_units": {text: "h"}, "h": tabulate([]int{2, 3, 4}, func(i []int) float64 { return y.values[i[1]] }),
	})})
	for _, path := range []string{
		rewrite(t, &trained.Set, "converted.npy"),
		npyFile(t, tabulate([]int{2, 3, 4}, func(i []int) float64 { return y.values[i[1]] })),
		npyFile(t, tabulate([]int{3, 4}, func(i []int) float64 { return y.values[i[0]] })),
		npyFile(t, tabulate([]int{4, 3}, func(i []int) float64 { return y.values[i[1]] })),
	} {
		input := mustLoad(t, Options{Path: path, Like: &trained.Layout})
		got, want := input.Trajectories[0], trained.Trajectories[0].Window(0, len(input.Trajectories[0].Times))
		if !slices.Equal(input.Axes, trained.Axes) || fmt.Sprint(got, input.Fields, input.Assumed) != fmt.Sprint(want, " [{h false}] {true true true}") {
			t.Errorf("read %s as %v on %+v, want %v on %+v", input.Order, got, input.Layout, want, trained.Layout)
		}
	}
	finer := npyFile(t, tabulate([]int{4, 6}, func([]int) float64 { return 0 }))
	if got := mustLoad(t, Options{Path: finer, Axes: "XY", Like: &trained.Layout}).Lines[1]; !slices.Equal(got, []float64{75, 65, 55, 45, 35, 25}) {
		t.Errorf("a finer y is %v, want it to fall from 75 to 25", got)
	}
	_, err := Load(Options{Path: finer, Axes: "YX", Like: &trained.Layout})
	checkError(t, err, "along x are uneven")
}

func TestInputIsMatchedByName(t *testing.T) {
	like := &mustLoad(t, Options{Path: writeFile(t, "a.csv", "t (h),x,a,b\n0,0,1,2\n6,0,1,2\n")}).Layout
	input := mustLoad(t, Options{Path: writeFile(t, "b.csv", "t,x,b,a\n12,0,2,1\n"), Like: like}).Trajectories[0]
	if got := fmt.Sprint(input.Times, input.Values); got != "[43200] [1 2]" {
		t.Errorf("read %s, want the model's order of fields and its unit of time", got)
	}
	_, err := Load(Options{Path: writeFile(t, "c.csv", "x,d,c\n0,2,1\n"), Like: like})
	checkError(t, err, "the model needs the field a")

	like.Clock = datasets.Clock{Step: 6} // as for a model whose file's unit was never read
	if got := mustLoad(t, Options{Path: writeFile(t, "d.csv", "t (h),x,a,b\n12,0,1,2\n"), Like: like}).Trajectories[0].Times; got[0] != 12 {
		t.Errorf("the time is %v, want the file's own 12", got)
	}
}

func TestRepeatedEndOfAPeriod(t *testing.T) {
	for name, test := range map[string]struct {
		n            int
		cells, start float64 // in a period, and before the first point
		phase        float64
		want         int
	}{
		"repeated":               {17, 16, 0, 1, 16},
		"not repeated":           {16, 16, 0, 1, 16},
		"mirrored and repeated":  {17, 16, 0, 0, 16},
		"mirrored, cell centres": {16, 16, 0.5, 0, 16},
	} {
		wave := func(i []int) float64 {
			return float64(1+i[0]+i[2]) * math.Cos(2*math.Pi*(float64(i[1])+test.start)/test.cells+test.phase)
		}
		data := mustLoad(t, Options{Path: npyFile(t, tabulate([]int{2, test.n, 3}, wave)), Axes: "TXY", Periodic: []string{"x"}, Domain: []string{"0:8", "0:1"}})
		if math.Abs(data.Lines[0][1]-0.5) > 1e-9 || (len(data.Notes) > 0) != (test.n > test.want) {
			t.Errorf("%s: x is %v, with the notes %q", name, data.Lines[0], data.Notes)
		}
		checkValues(t, &data.Set, []int{1, 2, test.want, 3, 1}, func(_, _, k int, at [3]int) float64 { return wave([]int{k, at[0], at[1]}) }, 1e-6)
	}
	data := mustLoad(t, Options{Path: writeFile(t, "ring.csv", "lon,u\n0,1\n120,2\n240,3\n360,1.1\n")})
	if data.Grid[0] != 3 || data.Axes[0].Max != 360 || !data.Axes[0].Periodic {
		t.Errorf("0 to 360 degrees is %+v in %v points", data.Axes, data.Grid)
	}
}

func TestTypedDates(t *testing.T) {
	for times, want := range map[[2]float64]string{
		{20240131, 20240201}:             "2024-01-31 00:00:00 by 8.64e+04",
		{20231231.5, 20240101}:           "2023-12-31 12:00:00 by 4.32e+04",
		{2024022923, 2024030101}:         "2024-02-29 23:00:00 by 7200",
		{20240229235959, 20240301000000}: "2024-02-29 23:59:59 by 1",
		{202312, 202401}:                 "2023-12-01 00:00:00 by 2.678e+06",
		{200001, 200002}:                 "200001 by 1",
		{20000000, 20000101}:             "20000000 by 101",
	} {
		for _, path := range []string{
			writeFile(t, "u.csv", fmt.Sprintf("date,x,u\n%.1f,0,1\n%.1f,0,2\n", times[0], times[1])),
			npzFile(t, map[string]member{"t": list(times[:]...), "x": list(0, 1, 2), "u": {shape: []int{2, 3}, values: make([]float64, 6)}}),
		} {
			if got := account(mustLoad(t, Options{Path: path})); !strings.Contains(got, "t "+want+";") {
				t.Errorf("%.1f are read as %s, want %s", times, got, want)
			}
		}
	}
	_, err := Load(Options{Path: writeFile(t, "u.csv", "t,x,u\n20230228,0,1\n20230229,0,1\n")})
	checkError(t, err, "20230229 looks like a date")
}

func TestLoggersWithTheirOwnClocks(t *testing.T) {
	write := func(frames int, lag float64) string {
		text := []byte("time (s),x,u\n")
		for sensor := range 16 {
			for k := range frames {
				text = fmt.Appendf(text, "%v,%d,%d\n", 600*float64(k)+lag*float64(sensor), sensor, 100*k+10*sensor)
			}
		}
		return writeFile(t, "loggers.csv", string(text))
	}
	data := mustLoad(t, Options{Path: write(10, 2), Select: Selection{T: ":9"}})
	checkValues(t, &data.Set, []int{1, 9, 16, 1}, fixture, 0)
	if data.Clock.Step != 600 || len(data.Notes) != 1 {
		t.Errorf("the step is %v, with the notes %q", data.Clock.Step, data.Notes)
	}
	checkValues(t, &mustLoad(t, Options{Path: write(1, 2), Like: &data.Layout}).Set, []int{1, 1, 16, 1}, fixture, 0)

	_, err := Load(Options{Path: write(10, 37)})
	checkError(t, err, "94% of the 160 frames is empty")

	// Sensors on one clock that miss most frames are neither merged nor refused.
	random := rand.New(rand.NewPCG(1, 1))
	text := []byte("t,x,u\n")
	for _, i := range random.Perm(20 * 100)[:200] {
		text = fmt.Appendf(text, "%d,%d,1\n", i/100, i%100)
	}
	if frames := len(mustLoad(t, Options{Path: writeFile(t, "sparse.csv", string(text))}).Trajectories[0].Times); frames != 20 {
		t.Errorf("read %d frames, want 20", frames)
	}
}

func TestNorthStaysNorth(t *testing.T) {
	inBoth(t, func(t *testing.T, dir string) {
		trained := mustLoad(t, Options{Path: filepath.Join(dir, "north_hours.nc")})
		input := mustLoad(t, Options{Path: rewrite(t, &trained.Set, "north.npy"), Like: &trained.Layout})
		got, want := input.Trajectories[0], trained.Trajectories[0]
		if !slices.Equal(got.Points, want.Points) || !slices.Equal(got.Values, want.Values) || !slices.Equal(input.Axes, trained.Axes) || got.Times[1] != 6*3600 {
			t.Errorf("read %+v at the times %v, want %+v every six hours", input.Layout, got.Times, trained.Layout)
		}
	})
}
