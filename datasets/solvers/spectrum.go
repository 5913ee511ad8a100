package solvers

import (
	"iter"

	"github.com/fieldcast/fieldcast/datasets/solvers/internal/simd"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A band is the largest wavenumber kept along x and along y.
type band [2]int

func (b band) widest() int { return max(b[0], b[1]) }

// width returns the number of modes in a row.
func (b band) width() int { return 2*b[1] + 1 }

func (b band) wavenumber(index int) (kx, ky int) { return index / b.width(), index%b.width() - b[1] }

// index returns the place of a mode with kx >= 0, and whether the band has it.
func (b band) index(kx, ky int) (int, bool) {
	return kx*b.width() + ky + b[1], kx <= b[0] && max(ky, -ky) <= b[1]
}

// A spectrum holds one real periodic field in each lane, Σ mode(k)·exp(2πi k·x), by its modes with
// kx >= 0. The others are their conjugates.
type spectrum struct {
	band
	modes []simd.Complex // [kx, ky]
}

func newSpectrum(b band) spectrum { return spectrum{b, make([]simd.Complex, (b[0]+1)*b.width())} }

// set sets a mode and its conjugate, if they are in the band.
func (s spectrum) set(kx, ky, lane int, z complex128) {
	if i, ok := s.index(kx, ky); ok {
		s.modes[i].Set(lane, complex64(z))
		if kx == 0 {
			s.modes[i-2*ky].Set(lane, complex(float32(real(z)), float32(-imag(z))))
		}
	}
}

// makeReal makes the modes with kx = 0 conjugates of each other. Rounding errors that break this
// are invisible in the field, so nothing else would stop an unstable equation from growing them.
func (s spectrum) makeReal() {
	for ky := 1; ky <= s.band[1]; ky++ {
		from, to := &s.modes[s.band[1]+ky], &s.modes[s.band[1]-ky]
		to.Re = from.Re
		kernels.Scale(to.Im[:], from.Im[:], -1)
	}
}

// copyFrom copies the modes that both bands have and clears the rest.
func (s spectrum) copyFrom(other spectrum) {
	for i := range s.modes {
		if j, ok := other.index(s.wavenumber(i)); ok {
			s.modes[i] = other.modes[j]
		} else {
			s.modes[i] = simd.Complex{}
		}
	}
}

// halfPlane lists one of each pair of wavenumbers ±k but zero, in squares of growing size.
func halfPlane(cutoff int) iter.Seq2[int, int] {
	return func(yield func(kx, ky int) bool) {
		for size := 1; size <= cutoff; size++ {
			for i := range 2 * size {
				kx, ky := i-size+1, size // along the top edge, folded onto kx >= 0
				if kx < 0 {
					kx, ky = -kx, -ky
				}
				if !yield(size, i-size) || !yield(kx, ky) {
					return
				}
			}
		}
	}
}
