package solvers

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
)

func defaults(tb testing.TB, name string) Settings {
	tb.Helper()
	s, err := Defaults(name)
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

// describe returns the PDE of settings that are known to be valid.
func describe(s Settings) PDE {
	p, err := s.PDE()
	if err != nil {
		panic(err)
	}
	return p
}

// constants returns the constants of s, to read or change.
func constants[C any](s Settings) *C {
	c, _ := s.Constants.(*C)
	return c
}

// setConstants sets those of the keys in a JSON object that the PDE has.
func setConstants(tb testing.TB, s Settings, object string) {
	tb.Helper()
	if err := json.Unmarshal([]byte(object), s.Constants); err != nil {
		tb.Fatal(err)
	}
}

func names() []string { return slices.Sorted(maps.Keys(registry)) }

func cached(r Request) bool {
	_, cached, err := r.Size()
	return err == nil && cached
}

func generate(tb testing.TB, r Request) datasets.Set {
	tb.Helper()
	set, err := r.Generate(tb.Context())
	if err != nil {
		tb.Fatal(err)
	}
	return set
}

// meanSquare returns the mean square of a - b, or of a if b is nil.
func meanSquare(a, b []float32) (sum float64) {
	for i, v := range a {
		if b != nil {
			v -= b[i]
		}
		sum += float64(v) * float64(v)
	}
	return sum / float64(len(a))
}

// sample evaluates f, which returns a point's channels, on the grid of s.
func sample(s Settings, f func(x []float64) []float64) (frame []float32) {
	for point := range slices.Chunk(describe(s).points(), len(s.Grid)) {
		var x []float64
		for _, c := range point {
			x = append(x, float64(c))
		}
		for _, v := range f(x) {
			frame = append(frame, float32(v))
		}
	}
	return frame
}

func evolve(tb testing.TB, s Settings, first []float32) (frames [][]float32) {
	tb.Helper()
	set := generate(tb, Request{Settings: s, Initial: [][]float32{first}})
	return slices.Collect(slices.Chunk(set.Trajectories[0].Values, len(first)))
}

// expectClose checks the rms error relative to the rms of want.
func expectClose(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	relative := math.Sqrt(meanSquare(got, want) / meanSquare(want, nil))
	t.Logf("%s: relative error %.2g", what, relative)
	if len(got) != len(want) || !(relative <= tolerance) {
		t.Errorf("%s: relative error %.2g, want at most %g", what, relative, tolerance)
	}
}

// total sums f over the points of a frame with the given number of channels.
func total(frame []float32, channels int, f func(v []float32) float32) (sum float64) {
	for point := range slices.Chunk(frame, channels) {
		sum += float64(f(point))
	}
	return sum
}

func firstChannel(v []float32) float32 { return v[0] }

// expectConserved checks that a quantity keeps the value that it has in the first frame.
func expectConserved(t *testing.T, what string, frames [][]float32, tolerance float64, quantity func(frame []float32) float64) {
	t.Helper()
	var got, want []float32
	for _, frame := range frames[1:] {
		got, want = append(got, float32(quantity(frame))), append(want, float32(quantity(frames[0])))
	}
	expectClose(t, what, got, want, tolerance)
}

// drawn returns the frames of the first training trajectory.
func drawn(tb testing.TB, s Settings) [][]float32 {
	tb.Helper()
	set := generate(tb, Request{Settings: s, Split: Train, Count: 1})
	return slices.Collect(slices.Chunk(set.Trajectories[0].Values, describe(s).frameSize()))
}
