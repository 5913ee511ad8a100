package solvers

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/fieldcast/fieldcast/datasets"
)

// A Split names one of three independent streams of trajectories.
type Split string

// The splits. Validation is drawn like Train; Test may come from another distribution.
const (
	Train      Split = "train"
	Validation Split = "validation"
	Test       Split = "test"
)

const (
	maxCount           = 10_000_000
	maxTrajectoryBytes = 4 << 30
)

// A Request asks for the first Count trajectories of a split.
type Request struct {
	Settings Settings
	Split    Split
	Seed     uint64
	Count    int
	Frames   int // the first so many frames; 0 means Settings.Frames

	// Initial, if set, holds first frames as [point, channel] to evolve without a warm-up.
	// It takes the place of Split, Seed and Count.
	Initial [][]float32

	// Progress, if set, is told how many trajectories are finished. Calls do not overlap.
	Progress func(done, total int)
}

// resolved returns r with its defaults filled in.
func (r Request) resolved() Request {
	r.Frames = cmp.Or(r.Frames, r.Settings.Frames)
	r.Settings.Frames = r.Frames
	if r.Initial != nil {
		r.Count, r.Split = len(r.Initial), Test
	}
	return r
}

// Validate reports why r cannot be served.
func (r Request) Validate() error {
	r = r.resolved()
	if err := r.Settings.Validate(); err != nil {
		return err
	}
	switch {
	case !slices.Contains([]Split{Train, Validation, Test}, r.Split):
		return fmt.Errorf("unknown split %q: choose train, validation or test", r.Split)
	case r.Count < 0 || r.Count > maxCount:
		return fmt.Errorf("data.%s is %d: choose from 0 to %d", r.Split, r.Count, maxCount)
	case r.trajectoryBytes() > maxTrajectoryBytes:
		return fmt.Errorf("one trajectory would take over %d GiB: lower data.frames or data.grid", maxTrajectoryBytes>>30)
	}
	for i, frame := range r.Initial {
		if len(frame) != r.Settings.frameSize() {
			return fmt.Errorf("data.initial: frame %d has %d values: %s needs a grid of %v with %d channels",
				i, len(frame), r.Settings.Name, r.Settings.Grid, r.Settings.Layout().Channels())
		}
		if !finite(frame) {
			return fmt.Errorf("data.initial: frame %d holds NaN or infinity: a solver needs a value at every point", i)
		}
	}
	return nil
}

// Bytes returns the size of a valid request's values, in memory or in the cache.
func (r Request) Bytes() int64 {
	r = r.resolved()
	return int64(r.Count) * r.trajectoryBytes()
}

func (r Request) trajectoryBytes() int64 { return 4 * int64(r.Frames) * int64(r.Settings.frameSize()) }

// Generate returns the trajectories in memory.
func (r Request) Generate(ctx context.Context) (datasets.Set, error) {
	if err := r.Validate(); err != nil {
		return datasets.Set{}, err
	}
	all := make([]float32, r.Bytes()/4)
	err := r.Stream(ctx, func(index int, values []float32) error {
		copy(all[index*len(values):], values)
		return nil
	})
	if err != nil {
		return datasets.Set{}, err
	}
	return r.resolved().set(all), nil
}

// Stream solves on all cores and hands each trajectory to emit as [frame, point, channel].
// Calls of emit may overlap and come in any order; values are valid during the call only.
func (r Request) Stream(ctx context.Context, emit func(index int, values []float32) error) error {
	if err := r.Validate(); err != nil {
		return err
	}
	r = r.resolved()
	// A batch takes as long half empty as full, so only a lack of memory makes it smaller.
	cores := runtime.GOMAXPROCS(0)
	batch := max(1, min(r.Settings.pde().batch, r.Count, int(maxTrajectoryBytes/r.trajectoryBytes())/cores))
	var (
		taken    atomic.Int64
		progress sync.Mutex
		done     int
	)
	group, ctx := errgroup.WithContext(ctx)
	for range min(cores, (r.Count+batch-1)/batch) {
		group.Go(func() error {
			w := newWorker(r, batch)
			for {
				first := int(taken.Add(int64(batch))) - batch
				if first >= r.Count {
					return nil
				}
				count := min(batch, r.Count-first)
				if err := w.solve(ctx, first, count, emit); err != nil {
					return err
				}
				progress.Lock()
				if done += count; r.Progress != nil {
					r.Progress(done, r.Count)
				}
				progress.Unlock()
			}
		})
	}
	return group.Wait()
}

// A worker holds one goroutine's solver and the values of one batch.
type worker struct {
	Request
	solver solver
	values [][]float32 // [job][frame, point, channel]
}

func newWorker(r Request, batch int) worker {
	w := worker{Request: r, solver: r.Settings.pde().newSolver(r.Settings)}
	for range batch {
		w.values = append(w.values, make([]float32, r.trajectoryBytes()/4))
	}
	return w
}

func (w worker) solve(ctx context.Context, first, count int, emit func(int, []float32) error) error {
	batch := make([]job, count)
	for i := range batch {
		batch[i] = job{split: w.Split, frames: slices.Collect(slices.Chunk(w.values[i], w.Settings.frameSize()))}
		if w.Initial != nil {
			copy(batch[i].frames[0], w.Initial[first+i])
		} else {
			batch[i].random = rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "%d/%s/%d", w.Seed, w.Split, first+i))))
		}
	}
	if err := w.solver.solve(ctx, batch); err != nil {
		return err
	}
	for i, job := range batch {
		if !finite(job.frames[w.Frames-1]) {
			return fmt.Errorf("%s blew up in trajectory %d: raise data.viscosity, or weaken the forces or data.initial", w.Settings.Name, first+i)
		}
		if err := emit(first+i, w.values[i]); err != nil {
			return err
		}
	}
	return nil
}

// set cuts values, [trajectory, frame, point, channel], into trajectories. Frame 0 is at time 0.
func (r Request) set(values []float32) datasets.Set {
	times := make([]float64, r.Frames)
	for k := range times {
		times[k] = float64(k) * r.Settings.FrameTime
	}
	points := r.Settings.pde().points(r.Settings.Grid)
	set := datasets.Set{Layout: r.Settings.Layout()}
	for chunk := range slices.Chunk(values, int(r.trajectoryBytes()/4)) {
		set.Trajectories = append(set.Trajectories, datasets.Trajectory{Times: times, Points: points, Values: chunk})
	}
	return set
}

func finite(values []float32) bool {
	for _, v := range values {
		if !(v >= -math.MaxFloat32 && v <= math.MaxFloat32) {
			return false
		}
	}
	return true
}
