// Package source gives a run its trajectories, from a solver or from files, divided into splits.
package source

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
)

// A Source is where a config's trajectories come from.
type Source interface {
	// Outline describes the trajectories without producing them.
	Outline() (layout datasets.Layout, frames int)

	// Count returns the number of trajectories in a split.
	Count(split solvers.Split) int

	// Check reports, before any work, why the parts cannot be had.
	Check(parts []Part) error

	// Load returns a part, which stays valid until Close.
	Load(ctx context.Context, p Part) (*datasets.Set, error)

	io.Closer
}

// A Part is the first Frames frames of the first Count trajectories of a split.
type Part struct {
	Split         solvers.Split
	Count, Frames int
}

// Open returns the source that a config names, and fills in what the config leaves to its files.
func Open(log progress.Log, c *config.Config) (Source, error) {
	if c.Data.Name == "" {
		return openFiles(log, c, reading{})
	}
	return NewSolver(log, c.Data)
}

// Whole returns all of a split.
func Whole(data Source, split solvers.Split) Part {
	_, frames := data.Outline()
	if s, ok := data.(*files); ok {
		frames = longest(s.splits[split])
	}
	return Part{split, data.Count(split), frames}
}

// ScoredTrain is how many trajectories or starts of the training split are scored, unless the config says otherwise.
const ScoredTrain = 128

// Scored returns the trajectories that a config scores.
func Scored(c *config.Config, data Source) []Part {
	var parts []Part
	for _, name := range c.Score.Splits {
		part := Whole(data, solvers.Split(name))
		limit := part.Count
		if part.Split == solvers.Train {
			limit = ScoredTrain
		}
		part.Count = min(part.Count, cmp.Or(c.Score.Trajectories, limit))
		parts = append(parts, part)
	}
	return parts
}

// CheckParts reports, before any work, why a run cannot use the parts.
func CheckParts(c *config.Config, data Source, parts []Part) error {
	for _, p := range parts {
		if p.Count == 0 {
			return fmt.Errorf("data.%s is 0, but the run needs that split: give it at least 1 trajectory", p.Split)
		}
		if p.Frames <= c.Data.History {
			return fmt.Errorf("data.history=%d leaves none of %d frames to forecast: lower it, or raise data.frames and data.supervised",
				c.Data.History, p.Frames)
		}
	}
	_, frames := data.Outline()
	return cmp.Or(c.Score.Check(frames, c.Data.History), data.Check(parts))
}

// LastScored returns the last of the scored parts, which probes and pictures use.
func LastScored(c *config.Config, data Source) Part {
	parts := Scored(c, data)
	return parts[len(parts)-1]
}

// Head returns the first n trajectories of a set, or all if it has fewer.
func Head(set *datasets.Set, n int) *datasets.Set {
	return &datasets.Set{Layout: set.Layout, Trajectories: set.Trajectories[:min(n, len(set.Trajectories))]}
}

// Supervised returns the length of t_in, for trajectories of the given length.
func Supervised(d *config.Data, frames int) int {
	return min(frames, cmp.Or(d.Supervised, (frames+1)/2))
}
