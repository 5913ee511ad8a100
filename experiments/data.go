package experiments

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/graphs"
)

// A source is where a config's trajectories come from.
type source interface {
	// outline describes the trajectories without producing them.
	outline() (layout datasets.Layout, frames int)

	// count returns the number of trajectories in a split.
	count(split solvers.Split) int

	// check reports, before any work, why the parts cannot be had.
	check(parts []part) error

	load(ctx context.Context, p part) (*datasets.Set, error)
}

// A part is the first so many frames of the first so many trajectories of a split.
type part struct {
	split         solvers.Split
	count, frames int
}

func (l Lab) openSource(c *config.Config) (source, error) {
	if c.Data.Name == "" {
		return l.newStored(c)
	}
	return l.newSolved(c.Data)
}

// trainingPart returns all that a model may learn from.
func trainingPart(c *config.Config, data source) part {
	_, frames := data.outline()
	return part{solvers.Train, data.count(solvers.Train), c.Data.SupervisedFrames(frames)}
}

// scoredTrain is how many training trajectories are scored, unless the config says otherwise.
const scoredTrain = 128

// scoredParts returns the trajectories that a config scores.
func scoredParts(c *config.Config, data source) []part {
	var parts []part
	_, frames := data.outline()
	for _, name := range c.Score.Splits {
		split := solvers.Split(name)
		limit := data.count(split)
		if split == solvers.Train {
			limit = scoredTrain
		}
		parts = append(parts, part{split, min(data.count(split), cmp.Or(c.Score.Trajectories, limit)), frames})
	}
	return parts
}

// checkParts reports, before any work, why a run cannot use the parts.
func checkParts(c *config.Config, data source, parts []part) error {
	for _, p := range parts {
		if p.count == 0 {
			return fmt.Errorf("data.%s is 0, but the run needs that split: give it at least 1 trajectory", p.split)
		}
		if p.frames <= c.Data.History {
			return fmt.Errorf("data.history=%d leaves none of %d frames to forecast: lower it, or raise data.frames and data.supervised",
				c.Data.History, p.frames)
		}
	}
	return data.check(parts)
}

// solved is the source of trajectories that a PDE solver generates.
type solved struct {
	lab Lab
	config.Data
	initial [][]float32 // the test split's first frames, if they are given
}

func (l Lab) newSolved(data config.Data) (*solved, error) {
	s := &solved{lab: l, Data: data}
	if data.Initial == "" {
		return s, nil
	}
	shape, values, err := formats.LoadNPY(data.Initial)
	if err != nil {
		return nil, fmt.Errorf("data.initial: %w", err)
	}
	dims, channels := len(data.Grid), data.Layout().Channels()
	if len(shape) == dims+3 && shape[1] == 1 { // our own arrays, of one frame
		shape = slices.Delete(shape, 1, 2)
	}
	if len(shape) <= dims || len(values) == 0 || graphs.Size(shape[1+dims:]) != channels {
		return nil, fmt.Errorf("data.initial: %s has shape %v: give first frames as [trajectory, %d axes of space, %d channels]",
			data.Initial, shape, dims, channels)
	}
	s.Grid, s.Test = shape[1:1+dims], shape[0]
	s.initial = slices.Collect(slices.Chunk(values, len(values)/shape[0]))
	return s, nil
}

func (s *solved) outline() (datasets.Layout, int) { return s.Layout(), s.Frames }

func (s *solved) count(split solvers.Split) int {
	return map[solvers.Split]int{solvers.Train: s.Train, solvers.Validation: s.Validation, solvers.Test: s.Test}[split]
}

func (s *solved) request(p part) solvers.Request {
	r := solvers.Request{Settings: s.Settings, Split: p.split, Seed: s.Seed, Count: p.count, Frames: p.frames}
	if p.split == solvers.Test {
		r.Seed = s.TestSeed
		if s.initial != nil {
			r.Initial = s.initial[:p.count]
		}
	}
	return r
}

const lessData = "lower data.train, data.test, data.frames or data.grid"

func (s *solved) check(parts []part) error {
	var cached, held float64
	for _, p := range parts {
		r := s.request(p)
		if err := r.Validate(); err != nil {
			return err
		}
		if r.Initial != nil {
			held += float64(r.Bytes())
		} else if !r.Cached() {
			cached += float64(r.Bytes())
		}
	}
	dir, err := solvers.CacheDir()
	if err != nil {
		return err
	}
	return cmp.Or(checkMemory("evolving data.initial", held, lessData),
		checkDisk(dir, cached, lessData+", or point FIELDCAST_CACHE at a larger disk"))
}

func (s *solved) load(ctx context.Context, p part) (*datasets.Set, error) {
	r := s.request(p)
	if !r.Cached() {
		s.lab.Logf("%s: generating %d %s trajectories", s.Name, p.count, p.split)
	}
	bar := s.lab.progress(s.Name, 0, p.count)
	defer bar.close()
	r.Progress = func(done, _ int) { bar.update(done, "") }
	set, err := r.Load(ctx)
	return &set, err
}
