package spectral

import (
	"math"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A long axis is transformed in two stages, as in a fast Fourier transform. Cut its even lattice into groups of
// groupSize points. A wave turns by an angle θ from one group to the next, so at point r of group j it is
//
//	cos(jθ)·wave(r) + sin(jθ)·quadrature(r)
//
// Many waves share ±θ, and form a class. The first stage adds up a class's waves and quadratures over one group,
// and the second repeats the sums along the groups. Both are small matrix products.
const (
	groupSize    = 16
	leastFactors = 100 // waves along an axis, below which one product is faster
	rowsAtOnce   = 48  // along the last axis, so that both stages stay in cache
)

// factors are the two stages of one axis.
type factors struct {
	waves   []waveIndex  // class by class
	classes []waveMatrix // [wave of the class, 2*groupSize]
	repeats waveMatrix   // [2*class, group]
}

type waveIndex struct{ phase, k int }

// factorise returns the stages for an axis's waves, times scales [phase][wavenumber], on an even lattice of n points.
// It returns nil if they would not pay.
func (a Axis) factorise(n int, odd bool, scales [][]float64) *factors {
	if n%groupSize != 0 || a.Modes*a.phases() < leastFactors {
		return nil
	}
	groups, positions := n/groupSize, a.Even(n)
	period := groups * 2 / a.phases() // of θ in the wavenumber
	f := &factors{}
	repeats := paddedMatrix(2*(period/2+1), groups)
	for class := range period/2 + 1 {
		for j := range groups {
			sin, cos := math.Sincos(2 * math.Pi * float64(class*j) / float64(period))
			repeats.Row(2 * class)[j], repeats.Row(2*class + 1)[j] = float32(cos), float32(sin)
		}
		var sums []float32
		for phase := range scales {
			for k, scale := range scales[phase] {
				rest := k % period
				if min(rest, period-rest) != class {
					continue
				}
				f.waves = append(f.waves, waveIndex{phase, k})
				for _, position := range positions[:groupSize] {
					sums = append(sums, float32(scale*a.wave(phase, k, odd, position)))
				}
				// A wave's quadrature is its derivative, and that of the derivative is minus the wave. An angle of -θ flips it too.
				if odd != (rest != class) {
					scale = -scale
				}
				for _, position := range positions[:groupSize] {
					sums = append(sums, float32(scale*a.wave(phase, k, !odd, position)))
				}
			}
		}
		if sums == nil {
			return nil
		}
		f.classes = append(f.classes, newWaveMatrix(kernels.Mat(sums, len(sums)/(2*groupSize), 2*groupSize)))
	}
	f.repeats = newWaveMatrix(repeats)
	return f
}

// scratch returns the floats of workspace for an axis that so many points follow.
func (f *factors) scratch(later int) int {
	return max(later, rowsAtOnce) * (len(f.waves) + 2*len(f.classes)*(groupSize+1))
}

// A slab is the arrays on either side of one axis's transform.
type slab struct {
	modes              []float32 // [phase, row, wavenumber, later]
	points             []float32 // [row, point, later]
	rows, count, later int       // count is that of the wavenumbers
}

// wave returns the modes from where a row of a wave starts.
func (s slab) wave(w waveIndex, row int) []float32 {
	return s.modes[((w.phase*s.rows+row)*s.count+w.k)*s.later:]
}

// apply sets a slab's points from its modes or, unless expand, its modes from its points by the transpose.
func (f *factors) apply(expand bool, s slab, scratch []float32) {
	if s.later > 1 {
		for row := range s.rows {
			f.applyAcross(expand, s, row, scratch)
		}
		return
	}
	for row := 0; row < s.rows; row += rowsAtOnce {
		f.applyAlong(expand, s, row, min(rowsAtOnce, s.rows-row), scratch)
	}
}

// applyAcross transforms one row of an axis that others follow, so that each element is a run of floats.
func (f *factors) applyAcross(expand bool, s slab, row int, scratch []float32) {
	groups, width := f.repeats.byWave.Cols, groupSize*s.later
	points := kernels.Mat(s.points[row*groups*width:], groups, width)
	sums := kernels.Strided(scratch[len(f.waves)*s.later:], 2*len(f.classes), width, width+s.later) // rows a power of two apart would evict each other
	if !expand {
		kernels.Gemm(sums, f.repeats.byWave, points)
	}
	waves := f.waves
	for class, m := range f.classes {
		own := kernels.Mat(scratch, m.byWave.Rows, s.later)
		for i := 0; i < own.Rows && expand; i++ {
			copy(own.Row(i), s.wave(waves[i], row))
		}
		for half := range 2 {
			sum := kernels.Mat(sums.Row(2*class+half), groupSize, s.later)
			switch {
			case expand:
				kernels.Gemm(sum, m.byPoint.Block(half*groupSize, 0, groupSize, own.Rows), own)
			case half == 0:
				kernels.Gemm(own, m.byWave.Block(0, 0, own.Rows, groupSize), sum)
			default:
				kernels.GemmAdd(own, m.byWave.Block(0, groupSize, own.Rows, groupSize), sum)
			}
		}
		for i := 0; i < own.Rows && !expand; i++ {
			copy(s.wave(waves[i], row), own.Row(i))
		}
		waves = waves[own.Rows:]
	}
	if expand {
		kernels.Gemm(points, f.repeats.byPoint, sums)
	}
}

// applyAlong transforms some rows of the last axis.
func (f *factors) applyAlong(expand bool, s slab, first, rows int, scratch []float32) {
	groups, width := f.repeats.byWave.Cols, 2*len(f.classes)*groupSize
	sums, sorted := kernels.Mat(scratch, rows, width), kernels.Mat(scratch[rows*width:], rows, len(f.waves))
	points := func(row int) kernels.Matrix {
		return kernels.Mat(s.points[(first+row)*groups*groupSize:], groups, groupSize)
	}
	sum := func(row int) kernels.Matrix { return kernels.Mat(sums.Row(row), 2*len(f.classes), groupSize) }
	phaseSize := s.rows * s.count
	for row := range rows {
		if modes, own := s.modes[(first+row)*s.count:], sorted.Row(row); expand {
			for i, w := range f.waves {
				own[i] = modes[w.phase*phaseSize+w.k]
			}
		} else {
			kernels.Gemm(sum(row), f.repeats.byWave, points(row))
		}
	}
	at := 0
	for class, m := range f.classes {
		own, pair := sorted.Block(0, at, rows, m.byWave.Rows), sums.Block(0, 2*class*groupSize, rows, 2*groupSize)
		if at += own.Cols; expand {
			kernels.Gemm(pair, own, m.byWave)
		} else {
			kernels.Gemm(own, pair, m.byPoint)
		}
	}
	for row := range rows {
		if modes, own := s.modes[(first+row)*s.count:], sorted.Row(row); expand {
			kernels.Gemm(points(row), f.repeats.byPoint, sum(row))
		} else {
			for i, w := range f.waves {
				modes[w.phase*phaseSize+w.k] = own[i]
			}
		}
	}
}
