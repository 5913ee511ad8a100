package experiments

import (
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
)

// A change to a model's arithmetic or to its weights' names would spoil every stored checkpoint.
func TestBundledWeightsStillForecast(t *testing.T) {
	const frame = 5
	for _, c := range []struct {
		preset, model string
		bound         float64 // on the error, over that of persistence
	}{
		{"diffusion", "enf", 0.1},
		{"diffusion", "enf-plus", 0.01},
		{"diffusion", "dino", 0.2},
		{"navier-stokes", "enf", 0.25},
		{"navier-stokes", "enf-plus", 0.03},
		{"navier-stokes", "dino", 0.35},
		{"diffusion-3d", "enf-plus", 0.1},
		{"navier-stokes-lattice", "enf-plus", 0.001},
		{"turbulence", "enf-plus", 0.02},
	} {
		run, err := Open(c.preset)
		if err != nil {
			t.Fatal(err)
		}
		subject, err := run.Model(c.model)
		if err != nil {
			t.Fatal(err)
		}
		set, err := solvers.Request{Settings: run.Config.Data.Settings, Split: solvers.Validation, Count: 1, Frames: frame + 1}.Generate(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		truth := set.Trajectories[0]
		forecasts, err := subject.Model.Forecast([]models.Request{{Seen: truth.Window(0, 1), Points: truth.Points, Times: truth.Times[frame : frame+1]}})
		if err != nil {
			t.Fatal(err)
		}
		miss := func(values []float32) float64 {
			return floats.Distance(graphtest.Widen(values), graphtest.Widen(truth.Frame(frame)), 2)
		}
		if ratio := miss(forecasts[0].Values) / miss(truth.Frame(0)); !(ratio < c.bound) {
			t.Errorf("%s on %s has %.2g of persistence's error, want under %g", c.model, c.preset, ratio, c.bound)
		}
	}
}
