package experiments

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/score"
	"github.com/fieldcast/fieldcast/experiments/tables"
)

// Probes are what models do away from the conditions of their training, on the last split that is scored.
type Probes struct {
	Equivariance []score.Asymmetry `json:"equivariance,omitempty"`
	Finer        []score.Row       `json:"finer,omitempty"`
	Rollouts     []score.Rollout   `json:"rollouts,omitempty"`
}

// probeSources returns the finer and the longer data that a config asks for, or nil.
func (l Lab) probeSources(c *config.Config, data source) (finer, longer source, err error) {
	variant := func(change func(*config.Config)) (source, error) {
		if _, generated := data.(*solved); !generated {
			return nil, errors.New("score.refine, score.subframes and score.rollout need a solver, and this data is from a file: leave them out")
		}
		v := *c
		change(&v)
		data, err := l.openSource(&v)
		if err != nil {
			return nil, err
		}
		return data, checkParts(&v, data, []part{probedPart(&v, data)})
	}
	if refine, subframes := c.Score.Refine, c.Score.Subframes; refine > 1 || subframes > 1 {
		if c.Data.History > 1 || c.Data.Initial != "" {
			return nil, nil, errors.New("score.refine and score.subframes need data.history=1 and no data.initial: leave them out")
		}
		finer, err = variant(func(v *config.Config) {
			v.Data.Frames, v.Data.FrameTime = (v.Data.Frames-1)*subframes+1, v.Data.FrameTime/float64(subframes)
			v.Data.Grid = slices.Clone(v.Data.Grid)
			for d := range v.Data.Grid {
				v.Data.Grid[d] *= refine
			}
		})
		if err != nil {
			return nil, nil, fmt.Errorf("with score.refine=%d and score.subframes=%d, %w", refine, subframes, err)
		}
	}
	if c.Score.Rollout > 0 {
		if longer, err = variant(func(v *config.Config) { v.Data.Frames = c.Score.Rollout }); err != nil {
			return nil, nil, fmt.Errorf("with score.rollout=%d, %w", c.Score.Rollout, err)
		}
	}
	return finer, longer, nil
}

func probedPart(c *config.Config, data source) part {
	parts := scoredParts(c, data)
	return parts[len(parts)-1]
}

// head returns the first n trajectories of a set, or all if it has fewer.
func head(set *datasets.Set, n int) *datasets.Set {
	return &datasets.Set{Layout: set.Layout, Trajectories: set.Trajectories[:min(n, len(set.Trajectories))]}
}

func (l Lab) probe(ctx context.Context, c *config.Config, data source, subjects []score.Subject, equivariance int) (p Probes, err error) {
	finer, longer, err := l.probeSources(c, data)
	if err == nil && equivariance > 0 {
		p.Equivariance, err = probeEach(ctx, c, data, subjects, func(s score.Subject, set *datasets.Set) ([]score.Asymmetry, error) {
			return score.Equivariance(ctx, s, head(set, equivariance), c.Score)
		})
	}
	if err == nil && finer != nil {
		p.Finer, err = probeEach(ctx, c, finer, subjects, func(s score.Subject, set *datasets.Set) ([]score.Row, error) {
			if s.Kind.Grid {
				return nil, nil
			}
			settings := c.Score
			settings.Protocol, s.Task.Frames = "horizon", (s.Task.Frames-1)*settings.Subframes+1
			return score.Split(ctx, s, string(probedPart(c, finer).split), set, settings)
		})
	}
	if err == nil && longer != nil {
		p.Rollouts, err = probeEach(ctx, c, longer, subjects, func(s score.Subject, set *datasets.Set) ([]score.Rollout, error) {
			return score.Stability(ctx, s, set, c.Score)
		})
	}
	return p, err
}

// probeEach gathers what one probe finds of every model.
func probeEach[T any](ctx context.Context, c *config.Config, data source, subjects []score.Subject,
	probe func(score.Subject, *datasets.Set) ([]T, error),
) ([]T, error) {
	set, err := data.load(ctx, probedPart(c, data))
	if err != nil {
		return nil, err
	}
	var all []T
	for _, subject := range subjects {
		found, err := probe(subject, set)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func (r *Results) equivarianceTable() tables.Table {
	families := Distinct(r.Equivariance, func(a score.Asymmetry) string { return a.Family })
	table := tables.Table{Title: "Equivariance error: relative, of the worst trajectory", Header: append([]string{"model"}, families...)}
	for _, model := range Distinct(r.Equivariance, func(a score.Asymmetry) string { return a.Model }) {
		cells := make([]tables.Cell, len(table.Header))
		cells[0] = tables.Label(model)
		for _, a := range r.Equivariance {
			if a.Model == model {
				cells[1+slices.Index(families, a.Family)] = tables.Figure("%.1e", float64(a.Error))
			}
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}

func (r *Results) finerTable() tables.Table {
	title := fmt.Sprintf("Mean squared error with the solver %sx finer in space and %sx in time",
		r.Settings["score.refine"], r.Settings["score.subframes"])
	return pivot(title, r.Finer, nil)
}

func (r *Results) rolloutTable() tables.Table {
	table := tables.Table{
		Title:  "Mean squared error over " + r.Settings["score.rollout"] + " frames (in brackets, over the mean row's)",
		Header: []string{"model", "observed", "all trajectories", "worst trajectory"},
	}
	mean := slices.IndexFunc(r.Rollouts, func(rollout score.Rollout) bool { return rollout.Model == "mean" })
	for _, rollout := range r.Rollouts {
		cells := []tables.Cell{tables.Label(rollout.Model), Percent(rollout.Observed)}
		for _, mse := range []score.Number{rollout.MSE, rollout.Worst} {
			cell := tables.Figure("%.3e", float64(mse))
			if mean >= 0 && (mse / r.Rollouts[mean].MSE).Finite() {
				cell.Ratio = new(float64(mse / r.Rollouts[mean].MSE))
			}
			cells = append(cells, cell)
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}
