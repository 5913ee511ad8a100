package formats

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// readings has uneven times, sensors that differ between trajectories, and a missing reading.
const readings = `trajectory,t,x,y,u
b,0.5,0.25,1,-1.5
b,0.5,0.75,3,2
b,0,0.25,1,3
a,0,0.5,2,4
`

const readingsRead = "[{[0 0.5] [0.25 1 0.75 3] [3 NaN -1.5 2] []} {[0] [0.5 2] [4] []}]"

// contents prints the trajectories of a set that has no known inputs.
func contents(data *Data) string {
	return strings.ReplaceAll(fmt.Sprint(data.Trajectories), " {[] [] []}", "")
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(readings) }
	for name, text := range map[string]string{
		"clean":          readings,
		"windows":        "\ufeff" + replace("\n", "\r\n"),
		"old mac":        replace("\n", "\r"),
		"utf-16":         "\xff\xfe" + strings.Join(strings.Split(readings, ""), "\x00") + "\x00",
		"tabs":           replace(",", "\t"),
		"decimal comma":  replace(",", ";", ".", ","),
		"spaces":         replace(",", " , "),
		"title":          "Tank 3, \"north\n\n" + readings,
		"savetxt":        "# " + readings,
		"names":          replace("trajectory,t,x,y,u", "Run,Time (s),X [m],Y [m],u"),
		"units":          replace("y,u\n", "y,u\n-,s,m,m,K\n"),
		"empty rows":     replace("2\n", "2\n  \n,,,,\n# calibrated\n"),
		"remarks":        replace("y,u\n", "y,u,remark,sensor,\n", "\n", ",fine,7,\n"),
		"text columns":   replace("y,u\n", "y,u,note,note,clock,pipe\n", "\n", ",3rd floor,#4,12:00,5\" pipe\n"),
		"setting":        "lon,4.9\n" + readings,
		"minus sign":     replace("-", "−"),
		"repeated row":   readings + "a,0,0.5,2,4\n",
		"stated absence": readings + "b,0,0.75,3,n/a\n",
	} {
		t.Run(name, func(t *testing.T) {
			data := mustLoad(t, Options{Path: writeFile(t, "sensors.csv", text)})
			if got := contents(data); got != readingsRead || data.Missing != 1 || Describe(data.Layout) != "u at scattered points in 2D" {
				t.Errorf("read %s: %s", Describe(data.Layout), got)
			}
		})
	}
}

func TestCSVColumns(t *testing.T) {
	text := "timestamp,x,T,nu\n2024-01-01 00:01:00,1,21,0.5\n2024-01-01,1,11,0.5\n2024-01-01T01:00:00+01:00,0,10,0.5\n"
	data := mustLoad(t, Options{Path: writeFile(t, "rod.csv", text), Parameters: []string{"nu"}})
	const want = "T on a grid of 2, given nu [{[1.7040672e+09 1.70406726e+09] [0 1] [10 11 NaN 21] [0.5]}]"
	if got := fmt.Sprint(Describe(data.Layout), " ", contents(data)); got != want {
		t.Errorf("read %s, want %s", got, want)
	}
}

// A column t or z is a field if the rows show that it is no coordinate.
func TestCSVFieldsNamedLikeAxes(t *testing.T) {
	for text, want := range map[string]string{
		"time,x,t,z\n0,0,280,5\n0,1,281,6\n1,0,282,7\n1,1,283,8\n":                "t, z on a grid of 2",
		"timestamp,t,x,u\n2024-01-01,0,0,1\n2024-01-01,0,1,2\n2024-01-02,9,0,3\n": "u on a grid of 2",
		"date,t,x,u\n2024-01-01,0,0,1\n2024-01-01,1,0,2\n":                        "u at scattered points in 1D",
		"t,x,z,u\n0,0,5,1\n0,1,6,2\n1,0,5,3\n1,1,6,4\n":                           "u at scattered points in 2D",
		"x,z,u\n0,0,1\n0,1,2\n1,0,3\n1,1,4\n":                                     "u on a grid of 2x2",
	} {
		if got := Describe(mustLoad(t, Options{Path: writeFile(t, "u.csv", text)}).Layout); got != want {
			t.Errorf("%q holds %s, want %s", text, got, want)
		}
	}
}

func TestCSVSpellings(t *testing.T) {
	for _, date := range []string{"2024-01-31 06:30", "2024/1/31 6:30", "31.01.2024 06:30:00", "31-Jan-2024 06:30", "31 January 2024 07:30+01:00"} {
		data := mustLoad(t, Options{Path: writeFile(t, "u.csv", "date;x;u (Pa)\n"+date+";0;101\u202f325,5\n"+date+";1;-1 200\n")})
		if got := fmt.Sprint(data.Clock.Date(data.Trajectories[0].Times[0]), data.Trajectories[0].Values, data.Units); got != "2024-01-31 06:30:00[101325.5 -1200] [Pa]" {
			t.Errorf("with %s, read %s", date, got)
		}
	}
}

func TestCSVRefusals(t *testing.T) {
	var drifting strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&drifting, "%d,%d.%[1]d,1\n", i, i)
	}
	for want, text := range map[string]string{
		"no column x":                       "1,2,3\n4,5,6\n",
		"both dates and numbers":            "t,x,u\n2024-01-01,0,1\n5,0,1\n",
		"a date that exists":                "t,x,u\n2023-02-29,0,1\n",
		`column v, has "1,234.5"`:           "t,x,u,v\n0,0,1,\"1,234.5\"\n",
		"no readings":                       "t,x,u\n",
		"holds readings":                    "t,x\n0,1\n",
		"two columns are called u":          "t,x,u,u\n0,1,2,3\n",
		`line 3, column u, has "about 2"`:   "t,x,u\n0,0,1\n0,1,about 2\n",
		`line 2, column u, has "1e99"`:      "t,x,u\n0,0,1e99\n",
		`line 4, column t, has ""`:          "title\nt,x,u\n0,0,1\n,1,2\n",
		"or a date":                         "t,x,u\n01/02/2024,0,1\n",
		"line 3 has 2 cells":                "t,x,u\n0,0,1\n0,1",
		"line 2 has 4 cells":                "t,x,u\n0,0,1,5\n",
		"both 1.234 and 0,5":                "t;x;u\n0;0,5;1.234\n",
		"an earlier line has 1":             "t,x,u\n0,0,1\n0,0,2\n",
		"correct the quotes":                "t,x,u\n0,0,\"1\n0,1,2\n",
		"a row is longer":                   "t,x,u\n0,0,\"" + strings.Repeat("1\n", 1<<20),
		"round t so that sensors share":     "t,x,u\n" + drifting.String(),
		"name the trajectory on every line": "run,x,u\n,0,1\n",
	} {
		t.Run(want, func(t *testing.T) {
			_, err := Load(Options{Path: writeFile(t, "sensors.csv", text)})
			checkError(t, err, want)
		})
	}
}

func FuzzCSV(f *testing.F) {
	f.Add(readings)
	f.Add("t;x;vx;vy;y\n0,5;0;1;2;0\n0,5;1;1;2;0\n0,5;0;1;2;1\n0,5;1;1;2;1\n")
	f.Fuzz(func(t *testing.T, text string) {
		data, err := Load(Options{Path: writeFile(t, "file.csv", text)})
		if err != nil {
			return
		}
		for _, trajectory := range data.Trajectories {
			if !slices.IsSorted(trajectory.Times) || len(trajectory.Values)*data.Dims() != len(trajectory.Times)*len(trajectory.Points)*data.Channels() {
				t.Errorf("read %v as %s", trajectory, Describe(data.Layout))
			}
		}
	})
}
