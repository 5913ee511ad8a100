package solvers

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"codeberg.org/sbinet/npyio"
)

func readArray(t *testing.T, path ...string) (values []float32) {
	t.Helper()
	file, err := os.Open(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close() //nolint:errcheck // nothing was written
	if err := npyio.Read(file, &values); err != nil {
		t.Fatal(err)
	}
	return values
}

// reference reads an array from the folder of full-size references, or skips the test.
func reference(t *testing.T, path string) []float32 {
	t.Helper()
	dir := os.Getenv("FIELDCAST_REFERENCE")
	if dir == "" {
		t.Skip("FIELDCAST_REFERENCE is not set")
	}
	return readArray(t, dir, "reference", path)
}

// expectReproduced evolves the first frame of a trajectory, and compares each later one.
func expectReproduced(t *testing.T, s Settings, trajectory []float32, tolerance float64) {
	t.Helper()
	want := slices.Collect(slices.Chunk(trajectory, describe(s).frameSize()))
	s.Frames = len(want)
	for k, frame := range evolve(t, s, want[0])[1:] {
		expectClose(t, s.Name, frame, want[k+1], tolerance)
	}
}

// The fixtures come from testdata/generate.py, an independent implementation in float64.
func TestFixtures(t *testing.T) {
	for _, name := range []string{
		"navier-stokes", "turbulence", "reaction-diffusion", "burgers-1d", "burgers-2d", "kdv-1d", "ks-1d", "ks-2d", "kolmogorov",
	} {
		s, tolerance := defaults(t, name), 2e-5
		if name == "turbulence" {
			tolerance = 1e-4 // so low a cutoff makes for long steps
		}
		if len(s.Grid) == 2 {
			s.Grid = []int{25, 28}
			setConstants(t, s, `{"cutoff": 8}`)
		}
		expectReproduced(t, s, readArray(t, "testdata", name+".npy"), tolerance)
	}
}

func TestReferences(t *testing.T) {
	expectReproduced(t, defaults(t, "navier-stokes"), reference(t, "solvers/navier_stokes.npy"), 1e-4)
	for _, name := range []string{"burgers-1d", "burgers-2d", "kdv-1d", "ks-1d", "ks-2d", "kolmogorov", "reaction-diffusion"} {
		expectReproduced(t, defaults(t, name), reference(t, "benchmarks/"+name+".npy"), 1e-4)
	}
}

// The reference starts on 256x256 at t = 0, and keeps every fourth point from t = 1.
func TestTurbulenceReference(t *testing.T) {
	s, want := defaults(t, "turbulence"), reference(t, "benchmarks/turbulence.npy")
	s.Grid, s.Frames = []int{256, 256}, 21
	for k, frame := range evolve(t, s, reference(t, "benchmarks/turbulence-start.npy"))[1:] {
		coarse := make([]float32, 64*64)
		for i := range coarse {
			coarse[i] = frame[i/64*4*256+i%64*4]
		}
		expectClose(t, s.Name, coarse, want[k*len(coarse):][:len(coarse)], 1e-3)
	}
}
