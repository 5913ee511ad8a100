package main

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/dino"
	"github.com/fieldcast/fieldcast/experiments/models/enf"
	"github.com/fieldcast/fieldcast/experiments/models/enfplus"
	"github.com/fieldcast/fieldcast/experiments/models/grid"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// noise is a source that costs nothing at any size: every trajectory is the same white noise.
func noise(_ context.Context, data config.Data) (datasets.Set, error) {
	set := datasets.Set{Layout: data.Layout()}
	t := datasets.Trajectory{Points: set.GridPoints()}
	for k := range data.Supervised {
		t.Times = append(t.Times, float64(k))
	}
	t.Values = make([]float32, len(t.Times)*kernels.Size(set.Grid)*set.Channels())
	graphs.Normal(1)(graphs.Random(0, "noise", 0), t.Values)
	for range data.Train {
		set.Trajectories = append(set.Trajectories, t)
	}
	return set, nil
}

func onNoise(tb testing.TB, model string, workers int, overrides ...string) trainee {
	tb.Helper()
	w, _ := findWorkload(model)
	t, err := w.build(tb.Context(), noise, workers, overrides...)
	if err != nil {
		tb.Fatal(err)
	}
	return t
}

// A gauge reports CPU time for each unit of work, and its ratio to that of the first shape measured.
type gauge struct{ tuned float64 }

func (g *gauge) run(b *testing.B, unit string, work int, do func() error) {
	b.Helper()
	check := func() {
		if err := do(); err != nil {
			b.Fatal(err)
		}
	}
	check() // compiles the plans
	start := cpuSeconds()
	for b.Loop() {
		check()
	}
	cost := 1e9 * (cpuSeconds() - start) / float64(b.N) / float64(work)
	if g.tuned == 0 {
		g.tuned = cost
	}
	b.ReportMetric(cost, "cpu-ns/"+unit)
	b.ReportMetric(cost/g.tuned, "x-tuned")
}

// BenchmarkShapes times training steps at sizes that nothing was tuned on, each after its preset's.
func BenchmarkShapes(b *testing.B) {
	grids := []string{"width=24", "width=50", "batch=1", "data.grid=[50,70]", "data.grid=[127,127]", "data.grid=[256,256]"}
	posed := []string{"hidden=96,ode_hidden=96", "hidden=200,ode_hidden=200", "latents=25", "latents=64", "batch=1"}
	shapes := map[string][]string{
		"enf": posed, "enf-plus": posed, "dino": {"width=96,ode_hidden=96", "width=200,ode_hidden=200", "batch=1"},
		"cresnet": grids, "cfno": grids, // a width counts multivectors: these are 96 and 200 numbers
	}
	for _, w := range workloads {
		var g gauge
		for _, shape := range append([]string{"tuned"}, shapes[w.model]...) {
			b.Run(w.model+"/"+shape, func(b *testing.B) {
				var overrides []string
				if strings.HasPrefix(shape, "data.") {
					overrides = []string{shape}
				} else if shape != "tuned" {
					overrides = strings.Split(w.model+"."+strings.ReplaceAll(shape, ",", ","+w.model+"."), ",")
				}
				t := onNoise(b, w.model, runtime.GOMAXPROCS(0), overrides...)
				g.run(b, "kMAC", t.multiplyAdds()/1000, t.stepper())
			})
		}
	}
}

// BenchmarkQueries times a forecast of ten frames at a grid's worth of points and at many more.
func BenchmarkQueries(b *testing.B) {
	for _, model := range []string{"enf", "enf-plus", "dino"} {
		var g gauge
		for _, points := range []int{4096, 100_000} {
			b.Run(fmt.Sprint(model, "/points=", points), func(b *testing.B) {
				// One step of fitting leaves a cost that is mostly the points'.
				t := onNoise(b, model, runtime.GOMAXPROCS(0), "enf.fit_steps=1", "dino.fit_steps=1")
				known := t.set.Trajectories[0]
				seen := datasets.Trajectory{Times: known.Times[:1], Points: known.Points[:2*64], Values: known.Values[:64]}
				request := models.Request{Seen: seen, Times: known.Times, Points: make([]float32, 2*points)}
				graphs.Uniform(1)(graphs.Random(0, "points", 0), request.Points)
				g.run(b, "point", points, func() error {
					_, err := t.Forecast([]models.Request{request})
					return err
				})
			})
		}
	}
}

// multiplyAdds counts the matrix products of a step's forward pass, with linear maps folded.
func (t trainee) multiplyAdds() int {
	frames, cells := t.task.Frames, t.task.Layout.Grid
	const lift, blades, pairWaves = 5, 4, 64
	switch c := t.config.Settings[t.name].(type) {
	case *enf.Settings:
		rows := c.Heads * (1 + c.Terms)
		field := frames * c.Latents * c.Hidden * (c.Points*(lift+2*rows) + 2*rows*c.Width)
		ode := (frames - 1) * c.Evaluations() * c.ODELayers * c.Latents * (c.Latents + 5) * c.ODEHidden * c.ODEHidden
		return c.Batch*(field+ode) + 2*c.Heads*c.Width*c.Hidden*c.Hidden
	case *enfplus.Settings:
		unknowns, rank := c.Latents*c.Width, min(c.Latents*c.Width, c.Many)
		basis := (c.Many + c.Points) * c.Latents * c.Hidden * (lift + c.Width)
		factor := (rank*unknowns*c.Many/2 + rank*rank*rank/6) / 3 // it has no backward pass, which costs twice the forward one
		kernels := (c.ODELayers + c.PriorLayers) * c.Latents * c.Latents * pairWaves * c.ODEHidden
		mixers := (c.Rollout*c.Evaluations()*c.ODELayers + c.PriorLayers) * c.Latents * c.ODEHidden * (3*c.ODEHidden + c.Latents)
		return basis + factor + kernels + c.Batch*(mixers+7*unknowns*c.Many+4*rank*rank+(c.Rollout+1)*unknowns*c.Points)
	case *dino.Settings:
		ode := (frames - 1) * c.Evaluations() * c.ODEHidden * (2*c.Code + (c.ODELayers-1)*c.ODEHidden)
		return c.Batch*(ode+frames*c.Points*c.Code) + c.Points*(c.Depth+1)*c.Width*(c.Width+c.Code)
	case *grid.ResNet:
		return c.Batch * kernels.Size(cells) * len(c.Dilations) * 2 * 9 * blades * c.Width * blades * c.Width
	case *grid.FNO:
		numbers, kept, padded := blades*c.Width, 2*c.Modes, func(n int) int { return n + int(c.Padding*float64(n)+0.5) }
		x, y := padded(cells[0]), padded(cells[1])
		return c.Batch * c.Blocks * numbers * (2*x*y*numbers + 2*kept*y*(x+kept) + kept*kept*numbers)
	}
	return 0
}
