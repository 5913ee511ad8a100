// Package probe measures what models do away from the conditions of their training: on moved
// observations, on a finer grid and over a longer time.
package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/score"
)

// Findings are what the probes found, on the last split that is scored.
type Findings struct {
	Equivariance []Asymmetry `json:"equivariance,omitempty"`
	Finer        []score.Row `json:"finer,omitempty"`
	Rollouts     []Rollout   `json:"rollouts,omitempty"`
}

// Sources returns the finer and the longer data that a config asks for, or nil.
func Sources(log progress.Log, c *config.Config, data source.Source) (finer, longer source.Source, err error) {
	variant := func(change func(*config.Config)) (source.Source, error) {
		if _, generated := data.(*source.Solver); !generated {
			return nil, errors.New("score.refine, score.subframes and score.rollout need a solver, and this data is from a file: leave them out")
		}
		v := *c
		change(&v)
		data, err := source.Open(log, &v)
		if err != nil {
			return nil, err
		}
		return data, source.CheckParts(&v, data, []source.Part{source.LastScored(&v, data)})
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

// Run applies the probes that a config asks for. It measures equivariance on that many trajectories.
func Run(ctx context.Context, log progress.Log, c *config.Config, data source.Source, subjects []score.Subject, moved int) (p Findings, err error) {
	finer, longer, err := Sources(log, c, data)
	if err == nil && moved > 0 {
		p.Equivariance, err = probeEach(ctx, c, data, subjects, func(s score.Subject, set *datasets.Set) ([]Asymmetry, error) {
			return equivariance(ctx, s, source.Head(set, moved), c.Score)
		})
	}
	if err == nil && finer != nil {
		p.Finer, err = probeEach(ctx, c, finer, subjects, func(s score.Subject, set *datasets.Set) ([]score.Row, error) {
			settings := c.Score
			settings.Protocol, s.Task.Frames = "horizon", (s.Task.Frames-1)*settings.Subframes+1
			return score.Split(ctx, s, string(source.LastScored(c, finer).Split), set, settings)
		})
	}
	if err == nil && longer != nil {
		p.Rollouts, err = probeEach(ctx, c, longer, subjects, func(s score.Subject, set *datasets.Set) ([]Rollout, error) {
			return stability(ctx, s, set, c.Score)
		})
	}
	return p, err
}

// probeEach gathers what one probe finds of every model.
func probeEach[T any](ctx context.Context, c *config.Config, data source.Source, subjects []score.Subject,
	probe func(score.Subject, *datasets.Set) ([]T, error),
) ([]T, error) {
	set, err := data.Load(ctx, source.LastScored(c, data))
	if err != nil {
		return nil, err
	}
	var all []T
	for _, subject := range subjects {
		found, err := probe(c.Score.Equip(subject), set)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}
