package solvers

import (
	"iter"
	"math"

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
	modes []kernels.Complex // [kx, ky]
}

func newSpectrum(b band) spectrum { return spectrum{b, make([]kernels.Complex, (b[0]+1)*b.width())} }

// set sets a mode and its conjugate, if they are in the band.
func (s spectrum) set(kx, ky, lane int, z complex128) {
	if i, ok := s.index(kx, ky); ok {
		s.modes[i].Set(lane, complex64(z))
		if kx == 0 {
			s.modes[i-2*ky].Set(lane, complex(float32(real(z)), float32(-imag(z))))
		}
	}
}

// copyFrom copies the modes that both bands have and clears the rest.
func (s spectrum) copyFrom(other spectrum) {
	for i := range s.modes {
		if j, ok := other.index(s.wavenumber(i)); ok {
			s.modes[i] = other.modes[j]
		} else {
			s.modes[i] = kernels.Complex{}
		}
	}
}

// shells lists one of each pair of wavenumbers ±k but zero, in squares of growing size.
func shells(cutoff int) iter.Seq2[int, int] {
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

// A sampler converts between spectra and values on a grid of any size. It runs once a frame, so
// plain matrix products do.
type sampler struct {
	band
	alongX kernels.Matrix // [x, (kx, part)]
	alongY kernels.Matrix // [(part, y), (ky, part)]
	half   kernels.Matrix // [(kx, part), (y, lane)]
	values kernels.Matrix // [x, (y, lane)]
}

func newSampler(b band, grid []int) *sampler {
	nx, ny := grid[0], grid[1]
	s := &sampler{
		band: b, alongX: newMatrix(nx, 2*(b[0]+1)), alongY: newMatrix(2*ny, 2*b.width()),
		half: newMatrix(2*(b[0]+1), ny*kernels.Lanes), values: newMatrix(nx, ny*kernels.Lanes),
	}
	for x := range nx {
		for kx := range b[0] + 1 {
			sin, cos := math.Sincos(2 * math.Pi * float64(kx*x) / float64(nx))
			s.alongX.Row(x)[2*kx], s.alongX.Row(x)[2*kx+1] = copies(kx)*float32(cos), copies(kx)*float32(-sin)
		}
	}
	for y := range ny {
		re, im := s.alongY.Row(y), s.alongY.Row(ny+y)
		for i := range b.width() {
			sin, cos := math.Sincos(2 * math.Pi * float64((i-b[1])*y) / float64(ny))
			re[2*i], re[2*i+1], im[2*i], im[2*i+1] = float32(cos), float32(-sin), float32(sin), float32(cos)
		}
	}
	return s
}

// copies returns how many rows of the whole spectrum the row kx stands for.
func copies(kx int) float32 { return float32(min(kx+1, 2)) }

// row returns row kx of a spectrum, and of the half-transformed field, with a column for each lane.
func (s *sampler) row(field spectrum, kx int) (modes, half kernels.Matrix) {
	return kernels.Mat(kernels.Floats(field.modes[kx*s.width():][:s.width()]), 2*s.width(), kernels.Lanes),
		kernels.Mat(s.half.Data[2*kx*s.half.Cols:], s.alongY.Rows, kernels.Lanes)
}

// synthesise writes frame k of each job from its lane.
func (s *sampler) synthesise(batch []Job, k int, field spectrum) {
	for kx := range s.band[0] + 1 {
		modes, half := s.row(field, kx)
		kernels.Gemm(half, s.alongY, modes)
	}
	kernels.Gemm(s.values, s.alongX, s.half)
	for x := range s.values.Rows {
		row, ny := s.values.Row(x), s.alongY.Rows/2
		for lane, job := range batch {
			out := job.Frames[k][x*ny:][:ny]
			for y := range out {
				out[y] = row[y*kernels.Lanes+lane]
			}
		}
	}
}

// analyse sets a spectrum from the first frames of a batch, dropping what lies outside the band.
func (s *sampler) analyse(field spectrum, batch []Job) {
	clear(s.values.Data)
	for lane, job := range batch {
		for i, v := range job.Frames[0] {
			s.values.Data[i*kernels.Lanes+lane] = v / float32(len(job.Frames[0]))
		}
	}
	kernels.Gemm(s.half, s.alongX.T(), s.values)
	for kx := range s.band[0] + 1 {
		modes, half := s.row(field, kx)
		kernels.Gemm(modes, s.alongY.T(), half)
		kernels.Scale(modes.Data, modes.Data, 1/copies(kx))
	}
}
