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

// A plan is a valid request, with its defaults filled in.
type plan struct {
	Request
	pde PDE
}

func (r Request) plan() (plan, error) {
	r.Frames = cmp.Or(r.Frames, r.Settings.Frames)
	r.Settings.Frames = r.Frames
	if r.Initial != nil {
		r.Count, r.Split = len(r.Initial), Test
	}
	pde, err := r.Settings.PDE()
	p := plan{r, pde}
	switch {
	case err != nil:
		return p, err
	case !slices.Contains([]Split{Train, Validation, Test}, r.Split):
		return p, fmt.Errorf("unknown split %q: choose train, validation or test", r.Split)
	case r.Count < 0 || r.Count > maxCount:
		return p, fmt.Errorf("data.%s is %d: choose from 0 to %d", r.Split, r.Count, maxCount)
	case p.trajectoryBytes() > maxTrajectoryBytes:
		return p, fmt.Errorf("one trajectory would take over %d GiB: lower data.frames or data.grid", maxTrajectoryBytes>>30)
	}
	for i, frame := range r.Initial {
		if len(frame) != pde.frameSize() {
			return p, fmt.Errorf("data.initial: frame %d has %d values: %s needs a grid of %v with %d channels",
				i, len(frame), r.Settings.Name, pde.Grid, pde.Channels())
		}
		if !finite(frame) {
			return p, fmt.Errorf("data.initial: frame %d holds NaN or infinity: a solver needs a value at every point", i)
		}
	}
	return p, nil
}

func (p plan) trajectoryBytes() int64 { return 4 * int64(p.Frames) * int64(p.pde.frameSize()) }
func (p plan) bytes() int64           { return int64(p.Count) * p.trajectoryBytes() }

// Generate returns the trajectories in memory.
func (r Request) Generate(ctx context.Context) (datasets.Set, error) {
	p, err := r.plan()
	if err != nil {
		return datasets.Set{}, err
	}
	all := make([]float32, p.bytes()/4)
	err = r.Stream(ctx, func(index int, values []float32) error {
		copy(all[index*len(values):], values)
		return nil
	})
	if err != nil {
		return datasets.Set{}, err
	}
	return p.set(all), nil
}

// Stream solves on all cores and hands each trajectory to emit as [frame, point, channel].
// Calls of emit may overlap and come in any order; values are valid during the call only.
func (r Request) Stream(ctx context.Context, emit func(index int, values []float32) error) error {
	p, err := r.plan()
	if err != nil {
		return err
	}
	// A batch takes as long half empty as full, so only a lack of memory makes it smaller.
	cores := runtime.GOMAXPROCS(0)
	batch := max(1, min(p.pde.Batch, p.Count, int(maxTrajectoryBytes/p.trajectoryBytes())/cores))
	var (
		taken    atomic.Int64
		progress sync.Mutex
		done     int
	)
	group, ctx := errgroup.WithContext(ctx)
	for range min(cores, (p.Count+batch-1)/batch) {
		group.Go(func() error {
			values := make([]float32, int64(batch)*p.trajectoryBytes()/4)
			for {
				first := int(taken.Add(int64(batch))) - batch
				if first >= p.Count {
					return nil
				}
				count := min(batch, p.Count-first)
				if err := p.solve(ctx, first, count, values, emit); err != nil {
					return err
				}
				progress.Lock()
				if done += count; r.Progress != nil {
					r.Progress(done, p.Count)
				}
				progress.Unlock()
			}
		})
	}
	return group.Wait()
}

// solve solves one batch of trajectories in the scratch memory values, and emits them.
func (p plan) solve(ctx context.Context, first, count int, values []float32, emit func(int, []float32) error) error {
	trajectories := slices.Collect(slices.Chunk(values, int(p.trajectoryBytes()/4)))
	clear(values)
	batch := make([]Job, count)
	for i := range batch {
		batch[i] = Job{Split: p.Split, Frames: slices.Collect(slices.Chunk(trajectories[i], p.pde.frameSize()))}
		if p.Initial != nil {
			copy(batch[i].Frames[0], p.Initial[first+i])
		} else {
			batch[i].Random = rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "%d/%s/%d", p.Seed, p.Split, first+i))))
		}
	}
	if err := cmp.Or(p.pde.Solve(ctx, batch), ctx.Err()); err != nil {
		return err
	}
	for i, job := range batch {
		if !finite(job.Frames[p.Frames-1]) {
			return fmt.Errorf("%s, trajectory %d: %w", p.Settings.Name, first+i, errBlewUp)
		}
		if err := emit(first+i, trajectories[i]); err != nil {
			return err
		}
	}
	return nil
}

// set cuts values, [trajectory, frame, point, channel], into trajectories. Frame 0 is at time 0.
func (p plan) set(values []float32) datasets.Set {
	times := make([]float64, p.Frames)
	for k := range times {
		times[k] = float64(k) * p.Settings.FrameTime
	}
	points := p.pde.points()
	set := datasets.Set{Layout: p.pde.Layout}
	for chunk := range slices.Chunk(values, int(p.trajectoryBytes()/4)) {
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
