package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/experiments"
	"github.com/fieldcast/fieldcast/experiments/internal/toytest"
)

func TestPredict(t *testing.T) {
	dir := t.TempDir()
	fieldcast(t, "compare", "custom", "data.path="+toytest.WriteReadings(t, 3), "data.parameters=nu", "models=persistence", "--out", dir)
	run, err := experiments.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	today := toytest.WriteText(t, "today.csv", "t,x,y,u\n7,0,0,-1\n7,3,1,-1\n8,0,0,1\n8,3,1,2\n")
	sites := toytest.WriteText(t, "sites.csv", "name,x,y\nfar,2.9,2\n")
	for settings, want := range map[string]string{
		"":                        "[8 8.5 9] [0 0 3 1] [1 2 1 2 1 2] [4]",
		"times=0:0.3:0.1,5":       "[8 8.1 8.2 8.3 13] [0 0 3 1] [1 2 1 2 1 2 1 2 1 2] [4]",
		"times=1 grid=2x1":        "[9] [0.5 1 2.5 1] [1 2] [4]",
		"times=1 data.select.t=0": "[8] [0 0 3 1] [-1 -1] [4]",
		"times=1 points=SITES":    "[9] [2.9 2] [2] [4]",
		"times=2,1":               "give rising times",
		"times=0:1e12:1":          "past the limit",
		"grid=8":                  "as in grid=64x64",
		"grid=9999999x9999999":    "of memory",
		"parameters=mu:1":         "the model takes [nu]",
		"parameters=nu:40":        "nu is 40, and in training about 0 to 2",
		"times=2024-01-01":        "has no dates",
		"extrapolate=maybe":       "true or false",
		"times=1 parameters=nu:40 extrapolate=true": "[9] [0 0 3 1] [1 2] [40]",
		"model=fno":    "holds no trained fno",
		"data.train=3": "no bearing on reading a file",
		"time=3":       "predict takes times",
	} {
		words := append([]string{"parameters=nu:4"}, strings.Fields(settings)...)
		for i := range words {
			words[i] = strings.Replace(words[i], "SITES", sites, 1)
		}
		q, err := parseQuery(today, words...)
		got := ""
		if err == nil {
			if forecast, failure := (experiments.Lab{}).Predict(t.Context(), run, q); failure == nil {
				f := forecast.Trajectories[0]
				got = fmt.Sprint(f.Times, f.Points, f.Values, f.Parameters)
			} else {
				err = failure
			}
		}
		if err != nil {
			toytest.WantError(t, err, want)
		} else if got != want {
			t.Errorf("%s: got %s, want %s", settings, got, want)
		}
	}
	_, err = experiments.Lab{}.Predict(t.Context(), run, experiments.Query{Input: formats.Options{Path: today}})
	toytest.WantError(t, err, "parameters=nu:VALUE")
}
