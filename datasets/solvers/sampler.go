package solvers

import (
	"math"

	"github.com/fieldcast/fieldcast/datasets/solvers/internal/simd"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A sampler converts between spectra and values on a grid of any size, by matrix products.
type sampler struct {
	band
	alongX kernels.Matrix // [x, (kx, part)]
	alongY kernels.Matrix // [(part, y), (ky, part)]
	half   kernels.Matrix // [(kx, part), (y, lane)]
	values []float32      // [x, y, lane]: scratch memory of the size of a field
	nx, ny int
}

// newSampler returns the sampler of a grid of one axis or two. The spectra have their x = 0 at the
// share origin of the grid's first axis.
func newSampler(b band, grid []int, origin float64) *sampler {
	nx, ny := grid[0], kernels.Size(grid[1:])
	s := &sampler{
		band: b, nx: nx, ny: ny, alongX: newMatrix(nx, 2*(b[0]+1)), alongY: newMatrix(2*ny, 2*b.width()),
		half: newMatrix(2*(b[0]+1), ny*simd.Lanes), values: make([]float32, nx*ny*simd.Lanes),
	}
	for x := range nx {
		for kx := range b[0] + 1 {
			sin, cos := math.Sincos(2*math.Pi*float64(kx*x)/float64(nx) - 2*math.Pi*float64(kx)*origin)
			s.alongX.Row(x)[2*kx], s.alongX.Row(x)[2*kx+1] = multiplicity(kx)*float32(cos), multiplicity(kx)*float32(-sin)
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

// multiplicity returns how many rows of the whole spectrum the row kx stands for.
func multiplicity(kx int) float32 { return float32(min(kx+1, 2)) }

// row returns row kx of a spectrum, and of the half-transformed field, with a column for each lane.
func (s *sampler) row(field spectrum, kx int) (modes, half kernels.Matrix) {
	return kernels.Mat(simd.Floats(field.modes[kx*s.width():][:s.width()]), 2*s.width(), simd.Lanes),
		kernels.Mat(s.half.Data[2*kx*s.half.Cols:], s.alongY.Rows, simd.Lanes)
}

// synthesise sets values, [x, y, lane], to those of a spectrum.
func (s *sampler) synthesise(values []float32, field spectrum) {
	for kx := range s.band[0] + 1 {
		modes, half := s.row(field, kx)
		kernels.Gemm(half, s.alongY, modes)
	}
	kernels.Gemm(kernels.Mat(values, s.nx, s.half.Cols), s.alongX, s.half)
}

// analyse sets a spectrum to that of values, times the number of points.
func (s *sampler) analyse(field spectrum, values []float32) {
	kernels.Gemm(s.half, s.alongX.T(), kernels.Mat(values, s.nx, s.half.Cols))
	for kx := range s.band[0] + 1 {
		modes, half := s.row(field, kx)
		kernels.Gemm(modes, s.alongY.T(), half)
		kernels.Scale(modes.Data, modes.Data, 1/multiplicity(kx))
	}
}

// save writes frame k of each job from its lane of the channels' spectra.
func (s *sampler) save(batch []Job, k int, channels []spectrum) {
	for channel, field := range channels {
		s.synthesise(s.values, field)
		for x := range s.nx { // a row at a time, which stays in the cache for all lanes
			row := s.values[x*s.half.Cols:]
			for lane, job := range batch {
				out := job.Frames[k][x*s.ny*len(channels)+channel:]
				for y := range s.ny {
					out[y*len(channels)] = row[y*simd.Lanes+lane]
				}
			}
		}
	}
}

// load sets the channels' spectra from the jobs' first frames. It drops what lies outside the band.
func (s *sampler) load(channels []spectrum, batch []Job) {
	points := s.nx * s.ny
	for channel, field := range channels {
		clear(s.values)
		for lane, job := range batch {
			for i := range points {
				s.values[i*simd.Lanes+lane] = job.Frames[0][i*len(channels)+channel] / float32(points)
			}
		}
		s.analyse(field, s.values)
		for i := range field.modes { // the grid cannot tell these modes from lower ones
			if kx, ky := field.wavenumber(i); 2*kx >= s.nx || 2*max(ky, -ky) >= s.ny {
				field.modes[i] = simd.Complex{}
			}
		}
	}
}
