package results

import (
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/score"
)

func benchmarkResults(t *testing.T, preset string, overrides ...string) *Results {
	t.Helper()
	c, err := config.Load(preset, overrides...)
	if err != nil {
		t.Fatal(err)
	}
	r := New(&c, nil)
	r.Rows = []score.Row{{Model: "enf-plus", Observed: 1, Split: c.Score.Splits[0], Window: "forecast", Metric: &score.Metric{Name: "error", Value: 0.5}}}
	return r
}

func TestPublishedFiguresStandOnlyBesideTheirOwnProblem(t *testing.T) {
	for command, want := range map[string]int{
		"burgers-1d": 1, "burgers-2d": 1, "kdv-1d": 1, "ks-1d": 1, "ks-2d": 1, "kolmogorov": 1, "reaction-diffusion": 4, "turbulence": 7,
		"turbulence data.history=10 data.train=256": 7,

		"turbulence data.viscosity=1e-3": 0, "turbulence data.frames=15": 0, "turbulence data.train=1001": 0,
		"turbulence score.protocol=apebench": 0, "turbulence score.splits=[train]": 0, "turbulence score.observed=[0.5]": 0,
		"ks-1d data.history=2": 0, "ks-1d data.supervised=52": 0, "ks-1d data.initial=a.npy": 0, "ks-1d data.path=a.npy": 0,
	} {
		words := strings.Fields(command)
		if got := len(benchmarkResults(t, words[0], words[1:]...).errorTable().Rows) - 1; got != want {
			t.Errorf("%s has %d published rows, want %d", command, got, want)
		}
	}
}

func TestABenchmarkIsStoredAndLabelled(t *testing.T) {
	dir := t.TempDir()
	if err := benchmarkResults(t, "turbulence", "score.trajectories=8").Save(dir); err != nil {
		t.Fatal(err)
	}
	r, err := Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	table := r.errorTable()
	if table.Title != "turbulence: error (test: 8 of 200 trajectories)" || table.Header[2] != "error test" {
		t.Errorf("got the title %q and the header %q", table.Title, table.Header)
	}
	for i, want := range map[int]string{0: "enf-plus 5.000e-01", 1: "FNO (published) 0.156", 6: "F-FNO, 24 layers (published, approximate) ~0.024"} {
		if got := table.Rows[i][0].Text + " " + table.Rows[i][2].Text; got != want {
			t.Errorf("got the row %q, want %q", got, want)
		}
	}
}
