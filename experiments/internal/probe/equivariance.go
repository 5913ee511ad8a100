package probe

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/internal/forecast"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/score"
)

// An Asymmetry says how far a model is from commuting with one family of motions g. Its error is the
// largest, over the trajectories, of |forecast(g·seen) - g·forecast(seen)| / |forecast(seen)|.
type Asymmetry struct {
	Model  string       `json:"model"`
	Family string       `json:"family"`
	Error  score.Number `json:"error"`
}

// families lists the kinds of motion. Each draws one at random, or returns nil if the domain has none.
var families = []struct {
	name   string
	onGrid bool // maps a grid to itself
	draw   func(datasets.Layout, *rand.Rand) motion
}{
	{"quarter turn", true, quarterTurn},
	{"half shift", true, halfShift},
	{"any rotation", false, anyRotation},
	{"any shift", false, anyShift},
}

// equivariance moves what a model sees, at the sparsest rate that is scored, and measures how well its
// whole forecast moves along. Grid models are tried only with motions that keep the grid.
func equivariance(ctx context.Context, subject score.Subject, set *datasets.Set, settings score.Settings) ([]Asymmetry, error) {
	if set, _ = subject.Startable(set); len(set.Trajectories) == 0 {
		return nil, nil
	}
	requests, still := make([]models.Request, len(set.Trajectories)), make([][]float32, len(set.Trajectories))
	for i, t := range set.Trajectories {
		requests[i] = subject.Request(t, slices.Min(subject.Shares(settings.Observed)), settings.Seed, i)
	}
	err := subject.Each(ctx, len(requests), func(i int) models.Request { return requests[i] },
		func(i int, f models.Forecast) { still[i] = slices.Clone(f.Values) })
	moved := func(move func(datasets.Layout, []float32), array []float32) []float32 {
		array = slices.Clone(array)
		move(set.Layout, array)
		return array
	}
	var found []Asymmetry
	for stream, family := range families {
		random, motions := rand.New(rand.NewPCG(settings.Seed, uint64(stream))), make([]motion, len(requests))
		for i := range motions {
			motions[i] = family.draw(set.Layout, random)
		}
		if err != nil || motions[0] == nil || subject.Kind.Grid && !family.onGrid {
			continue
		}
		worst := 0.0
		err = subject.Each(ctx, len(requests), func(i int) models.Request {
			r, g := requests[i], motions[i]
			r.Seen.Points, r.Points = moved(g.MovePoints, r.Seen.Points), moved(g.MovePoints, r.Points)
			r.Seen.Values = moved(g.MoveValues, r.Seen.Values)
			r.Seen.Known.Points = moved(g.MovePoints, r.Seen.Known.Points)
			if r.Window != nil {
				r.Window = &models.Window{Earlier: slices.Clone(r.Window.Earlier), Noise: r.Window.Noise}
				for k, t := range r.Window.Earlier {
					r.Window.Earlier[k].Points, r.Window.Earlier[k].Values = moved(g.MovePoints, t.Points), moved(g.MoveValues, t.Values)
				}
			}
			return r
		}, func(i int, f models.Forecast) {
			var t forecast.Tally
			if t.Add(moved(motions[i].MoveValues, still[i]), f.Values); t.Errors != 0 || t.Count == 0 {
				worst = max(worst, math.Sqrt(t.NMSE()))
			}
		})
		found = append(found, Asymmetry{subject.Kind.Name, family.name, score.Number(worst)})
	}
	return found, err
}
