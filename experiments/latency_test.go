package experiments

import (
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs"
)

// BenchmarkLatency times one forecast of 20 frames by the bundled enf-plus, from 205 observed points:
// to the latent states alone, and to the 64x64 grid. The solver starts from the whole first frame.
func BenchmarkLatency(b *testing.B) {
	for _, preset := range []string{"diffusion", "navier-stokes"} {
		run, err := Open(preset)
		if err != nil {
			b.Fatal(err)
		}
		subject, err := run.Model("enf-plus")
		if err != nil {
			b.Fatal(err)
		}
		solver := solvers.Request{Settings: run.Config.Data.Settings, Split: solvers.Validation, Count: 1}
		set, err := solver.Generate(b.Context())
		if err != nil {
			b.Fatal(err)
		}
		truth := set.Trajectories[0]
		var seen [2]datasets.Trajectory // taken in turn, since a model reuses its work on points that it has just seen
		for i := range seen {
			s := &seen[i]
			s.Times = truth.Times[:1]
			for _, p := range graphs.Random(0, "seen", i).Perm(4096)[:205] {
				s.Points, s.Values = append(s.Points, truth.Points[2*p:][:2]...), append(s.Values, truth.Values[p])
			}
		}
		forecast := func(points []float32) func() error {
			return func() error {
				seen[0], seen[1] = seen[1], seen[0]
				_, err := subject.Model.Forecast([]models.Request{{Seen: seen[0], Points: points, Times: truth.Times}})
				return err
			}
		}
		solver.Initial = [][]float32{truth.Frame(0)}
		b.Run(preset+"/latents", repeat(forecast(nil)))
		b.Run(preset+"/grid", repeat(forecast(truth.Points)))
		b.Run(preset+"/solver", repeat(func() error { _, err := solver.Generate(b.Context()); return err }))
	}
}

// repeat times all calls of f but the first, which may compile plans.
func repeat(f func() error) func(b *testing.B) {
	return func(b *testing.B) {
		err := f()
		for err == nil && b.Loop() {
			err = f()
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
