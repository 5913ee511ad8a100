package solvers

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// small returns a cheap request on a grid of odd and unequal sizes.
func small(t *testing.T, name string) Request {
	t.Helper()
	s := defaults(t, name)
	s.Grid, s.Frames = []int{13, 10, 9}[:len(s.Grid)], 3
	s.WarmUp = min(s.WarmUp, 10*s.FrameTime)
	setConstants(t, s, `{"cutoff": 8}`)
	return Request{Settings: s, Split: Train, Seed: 7, Count: 19}
}

func TestTrajectoryDependsOnlyOnItsSeed(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, name := range names() {
		r := small(t, name)
		runtime.GOMAXPROCS(1)
		long := generate(t, r).Trajectories
		runtime.GOMAXPROCS(3)
		r.Count, r.Frames = 5, 2
		for i, short := range generate(t, r).Trajectories {
			if !slices.Equal(short.Values, long[i].Window(0, 2).Values) {
				t.Errorf("%s: trajectory %d changes with the count, the frames or the cores", name, i)
			}
		}
		r.Count = 1
		otherSeed, otherSplit := r, r
		otherSeed.Seed, otherSplit.Split = r.Seed+1, Validation
		for _, other := range []Request{otherSeed, otherSplit} {
			first := generate(t, other).Trajectories[0].Frame(0)
			for i := range long {
				if slices.Equal(first, long[i].Frame(0)) {
					t.Errorf("%s: seed %d, split %s repeats trajectory %d", name, other.Seed, other.Split, i)
				}
			}
		}
	}
}

// Tripling a grid keeps its points, whether they lie at the cells' corners or at their centres.
func TestFinerSamplingGivesTheSameTrajectory(t *testing.T) {
	for _, c := range []struct {
		name      string
		warmUp    float64
		tolerance float64
	}{
		{"diffusion", 2.5, 5e-3},
		{"diffusion-3d", 2.5, 3e-2},
		{"navier-stokes", 28.5, 1e-5},
		{"smoke", 0, 3e-2}, // it soon forms filaments that no grid resolves
		{"shallow-water", 0.5, 1e-2},
		{"maxwell", 50, 5e-2}, // the Yee grid slows short waves
	} {
		s := defaults(t, c.name)
		s.Frames, s.WarmUp = 2, c.warmUp
		fine := s
		fine.Grid, fine.Frames, fine.FrameTime = slices.Clone(s.Grid), 3, s.FrameTime/2
		last := len(s.Grid) - 1
		fine.Grid[last] *= 3
		var got []float32
		channels := describe(s).Channels()
		for three := range slices.Chunk(drawn(t, fine)[2], 3*channels) {
			got = append(got, three[int(2*describe(s).Offset)*channels:][:channels]...)
		}
		expectClose(t, c.name, got, drawn(t, s)[1], c.tolerance)
	}
}

// These PDEs are solved up to their cutoff, even if the grid is too coarse to hold it.
func TestGridOnlySamplesTheBenchmarks(t *testing.T) {
	for _, name := range []string{"turbulence", "burgers-2d", "ks-1d", "kolmogorov"} {
		coarse := small(t, name).Settings
		fine := coarse
		fine.Grid = slices.Clone(coarse.Grid)
		fine.Grid[0] *= 3
		var got []float32
		row := describe(coarse).frameSize() / coarse.Grid[0]
		for three := range slices.Chunk(drawn(t, fine)[2], 3*row) {
			got = append(got, three[:row]...)
		}
		expectClose(t, name, got, drawn(t, coarse)[2], 1e-6)
	}
}

func TestProgressAndCancellation(t *testing.T) {
	for _, name := range names() {
		r := small(t, name)
		var seen []int
		r.Progress = func(done, _ int) { seen = append(seen, done) }
		generate(t, r)
		if !slices.IsSorted(seen) || seen[len(seen)-1] != r.Count {
			t.Errorf("%s: progress went %v", name, seen)
		}
		ctx, cancel := context.WithCancel(t.Context())
		r.Count, r.Progress = maxCount, func(int, int) { cancel() }
		if err := r.Stream(ctx, func(int, []float32) error { return nil }); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: cancelling gave %v", name, err)
		}
	}
}

func TestBadRequestsNameTheirKey(t *testing.T) {
	huge := slices.Repeat([]float32{1e30, -1e30, 0}, 130)
	for _, c := range []struct {
		name, want string
		change     func(r *Request)
	}{
		{"diffusion", "data.name", func(r *Request) { r.Settings.Name = "heat" }},
		{"diffusion", "data.grid", func(r *Request) { r.Settings.Grid = nil }},
		{"diffusion", "data.grid", func(r *Request) { r.Settings.Grid = []int{64, 1 << 30} }},
		{"maxwell", "data.grid", func(r *Request) { r.Settings.Grid = []int{16, 16} }},
		{"diffusion", "data.frames", func(r *Request) { r.Frames = -1 }},
		{"diffusion", "data.frames", func(r *Request) { r.Settings.Grid, r.Frames = []int{2048, 2048}, 9999 }},
		{"diffusion", "data.frame_time", func(r *Request) { r.Settings.FrameTime = math.NaN() }},
		{"diffusion", "constants are not those", func(r *Request) { r.Settings.Constants = &smokeConstants{} }},
		{"smoke", "data.viscosity", func(r *Request) { constants[smokeConstants](r.Settings).Viscosity = -1 }},
		{"ks-1d", "data.cutoff", func(r *Request) { constants[apeConstants](r.Settings).Cutoff = 0 }},
		{"ks-1d", "blew up", func(r *Request) { constants[apeConstants](r.Settings).Diffusivity, r.Settings.WarmUp = -100, 100 }},
		{"turbulence", "data.initial", func(r *Request) { r.Initial = [][]float32{huge[:130]} }},
		{"kolmogorov", "data.initial", func(r *Request) { r.Initial = [][]float32{huge[:130]} }},
		{"reaction-diffusion", "data.initial", func(r *Request) { r.Initial = [][]float32{huge[:260]} }},
		{"diffusion", "data.train", func(r *Request) { r.Count = -1 }},
		{"diffusion", "split", func(r *Request) { r.Split = "" }},
		{"diffusion", "data.initial", func(r *Request) { r.Initial = [][]float32{{1}} }},
		{"diffusion", "NaN", func(r *Request) { r.Initial = [][]float32{slices.Repeat([]float32{float32(math.NaN())}, 130)} }},
		{"navier-stokes", "data.initial", func(r *Request) { r.Initial = [][]float32{huge[:130]} }},
		{"smoke", "data.initial", func(r *Request) { r.Initial = [][]float32{huge} }},
		{"shallow-water", "data.initial", func(r *Request) { r.Initial = [][]float32{huge} }},
	} {
		r := small(t, c.name)
		c.change(&r)
		if _, err := r.Generate(t.Context()); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want an error about %s", c.name, err, c.want)
		}
	}
}
