package solvers

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

func TestMaxwellPlaneWave(t *testing.T) {
	s := defaults(t, "maxwell")
	s.Grid, s.Frames = []int{31, 40, 36}, 2
	k := r3.Scale(2*math.Pi/cubeLength, r3.Vec{X: 1, Y: -1, Z: 1})
	frequency, e := r3.Norm(k)/math.Sqrt(constants[maxwellConstants](s).Permittivity), r3.Vec{X: 1, Y: 3, Z: 2}
	h := r3.Scale(1/frequency, r3.Cross(k, e))
	exact := func(time float64) []float32 {
		return sample(s, func(p []float64) []float64 {
			c := math.Cos(k.X*p[0] + k.Y*p[1] + k.Z*p[2] - frequency*time)
			return []float64{c * e.X, c * e.Y, c * e.Z, c * h.X, c * h.Y, c * h.Z}
		})
	}
	expectClose(t, "wave", evolve(t, s, exact(0))[1], exact(s.FrameTime), 5e-3)
}

// driven returns a box after its warm-up.
func driven(t *testing.T) *maxwell {
	t.Helper()
	m := &maxwell{saved: []int{16, 11, 20}, permittivity: 10}
	m.draw(rand.New(rand.NewPCG(1, 1)))
	if err := m.advance(t.Context(), 125); err != nil {
		t.Fatal(err)
	}
	return m
}

func TestMaxwellHasNoChargeInTheSavedCube(t *testing.T) {
	m := driven(t)
	for at, vector := range map[side][]field{toLowFace: m.e, toCentre: m.h} {
		divergence, frame := m.newField(), make([]float32, kernels.Size(m.saved))
		for axis, component := range vector {
			m.addDifference(divergence, 1, component, axis, at)
		}
		m.export(frame, 0, m.saved, vector[0])
		scale := meanSquare(frame, nil)
		m.export(frame, 0, m.saved, divergence)
		if got := math.Sqrt(meanSquare(frame, nil) / scale); !(got < 1e-5) {
			t.Errorf("the divergence is %g of the field", got)
		}
	}
}

func TestMaxwellConservesEnergyWithoutCurrents(t *testing.T) {
	m := driven(t)
	m.antennas = nil
	frames := make([][]float32, 4)
	for k := range frames {
		frames[k] = make([]float32, 6*kernels.Size(m.grid))
		for axis := range 3 {
			m.export(frames[k], axis, m.grid, m.e[axis])
			m.export(frames[k], 3+axis, m.grid, m.h[axis])
		}
		if err := m.advance(t.Context(), 40); err != nil {
			t.Fatal(err)
		}
	}
	expectConserved(t, "energy", frames, 1e-3, func(frame []float32) float64 {
		return total(frame, 6, func(v []float32) float32 {
			return 10*(v[0]*v[0]+v[1]*v[1]+v[2]*v[2]) + v[3]*v[3] + v[4]*v[4] + v[5]*v[5]
		})
	})
}
