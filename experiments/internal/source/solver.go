package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/disk"
	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/machine"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A Solver is the source of trajectories that a PDE solver generates.
type Solver struct {
	log progress.Log
	config.Data
	layout  datasets.Layout
	initial [][]float32 // the test split's first frames, if they are given
}

// NewSolver returns the source of a generated dataset.
func NewSolver(log progress.Log, data config.Data) (*Solver, error) {
	pde, err := data.PDE()
	s := &Solver{log: log, Data: data, layout: pde.Layout}
	if err != nil || data.Initial == "" {
		return s, err
	}
	shape, values, err := formats.LoadArray(data.Initial)
	if err != nil {
		return nil, fmt.Errorf("data.initial: %w", err)
	}
	dims, channels := len(data.Grid), pde.Channels()
	if len(shape) == dims+3 && shape[1] == 1 { // our own arrays, of one frame
		shape = slices.Delete(shape, 1, 2)
	}
	if len(shape) <= dims || len(values) == 0 || kernels.Size(shape[1+dims:]) != channels {
		return nil, fmt.Errorf("data.initial: %s has shape %v: give first frames as [trajectory, %d axes of space, %d channels]",
			data.Initial, shape, dims, channels)
	}
	s.Grid, s.Test = shape[1:1+dims], shape[0]
	for frame := range slices.Chunk(values, len(values)/shape[0]) {
		narrow := make([]float32, len(frame))
		for i, v := range frame {
			narrow[i] = float32(v)
		}
		s.initial = append(s.initial, narrow)
	}
	pde, err = s.PDE()
	s.layout = pde.Layout
	return s, err
}

// Outline implements [Source].
func (s *Solver) Outline() (datasets.Layout, int) { return s.layout, s.Frames }

// Count implements [Source].
func (s *Solver) Count(split solvers.Split) int {
	return map[solvers.Split]int{solvers.Train: s.Train, solvers.Validation: s.Validation, solvers.Test: s.Test}[split]
}

// Request asks the solver for a part.
func (s *Solver) Request(p Part) solvers.Request {
	r := solvers.Request{Settings: s.Settings, Split: p.Split, Seed: s.Seed, Count: p.Count, Frames: p.Frames}
	if p.Split == solvers.Test {
		r.Seed = s.TestSeed
		if s.initial != nil {
			r.Initial = s.initial[:p.Count]
		}
	}
	return r
}

// LessData is the remedy for a dataset that is too large.
const LessData = "lower data.train, data.test, data.frames or data.grid"

// Check implements [Source].
func (s *Solver) Check(parts []Part) error {
	var cached, held float64
	for _, p := range parts {
		r := s.Request(p)
		size, isCached, err := r.Size()
		if err != nil {
			return err
		}
		if r.Initial != nil {
			held += float64(size)
		} else if !isCached {
			cached += float64(size)
		}
	}
	dir, err := disk.CacheDir()
	if err != nil {
		return err
	}
	return cmp.Or(machine.CheckMemory("evolving data.initial", held, LessData),
		machine.CheckDisk(dir, cached, LessData+", or point FIELDCAST_CACHE at a larger disk"))
}

// Load implements [Source].
func (s *Solver) Load(ctx context.Context, p Part) (*datasets.Set, error) {
	r := s.Request(p)
	if _, cached, err := r.Size(); err == nil && !cached {
		s.log.Printf("%s: generating %d %s trajectories", s.Name, p.Count, p.Split)
	}
	bar := s.log.Bar(s.Name, 0, p.Count)
	defer bar.Close()
	r.Progress = func(done, _ int) { bar.Update(done, "") }
	set, err := r.Load(ctx)
	return &set, err
}

// Close implements [Source].
func (s *Solver) Close() error { return nil }
