package spectral

import (
	"math"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A Prior is a normal distribution of one channel's coefficients [block, mode]. With z and w of unit size,
//
//	coefficients = mean + spread ⊙ z + w·patterns
//
// where the patterns, of which there may be none, touch only some of the waves.
type Prior struct {
	mean, spread []float32
	patterns     kernels.Matrix // [pattern, wave]
	waves        []int
}

// apply sets dst to the departure from the mean for the unknowns [z; w].
func (p Prior) apply(dst, unknowns, scratch []float32) {
	kernels.Mul(dst, unknowns, p.spread)
	if p.patterns.Rows > 0 {
		kernels.Gemm(kernels.Mat(scratch, 1, len(p.waves)), kernels.Mat(unknowns[len(dst):], 1, p.patterns.Rows), p.patterns)
		for i, wave := range p.waves {
			dst[wave] += scratch[i]
		}
	}
}

// pull is the transpose of apply.
func (p Prior) pull(unknowns, src, scratch []float32) {
	kernels.Mul(unknowns[:len(src)], src, p.spread)
	if p.patterns.Rows > 0 {
		for i, wave := range p.waves {
			scratch[i] = src[wave]
		}
		kernels.Gemm(kernels.Mat(unknowns[len(src):], 1, p.patterns.Rows), kernels.Mat(scratch, 1, len(p.waves)), p.patterns.T())
	}
}

// Fit returns the likeliest coefficients, given values at the sites that carry noise of the given variance.
// NaN marks a missing value. That is a ridge fit, which conjugate gradients solve.
func (s *Sites) Fit(values []float32, prior Prior, noise float64) []float32 {
	const (
		steps     = 500
		tolerance = 1e-13 // of the preconditioned square of the residual, relative to its start
	)
	known, misses, count := make([]float32, len(values)), make([]float32, len(values)), 0.0
	s.Read(misses, prior.mean)
	for p, v := range values {
		if misses[p] = v - misses[p]; math.IsNaN(float64(v)) {
			misses[p] = 0
		} else {
			known[p], count = 1, count+1
		}
	}
	vector := func() []float32 { return make([]float32, len(prior.mean)+prior.patterns.Rows) }
	unknowns, residual, direction, image, scaled, preconditioner := vector(), vector(), vector(), vector(), vector(), vector()
	field, scratch := make([]float32, len(prior.mean)), make([]float32, len(prior.waves))

	// The system is diagonal where the sites fill a grid. Where they leave gaps, unscaled steps are better:
	// they find the smooth part of the field first.
	density := count * math.Pow(min(1, count/float64(len(field))), 8)
	for i := range preconditioner {
		if preconditioner[i] = 1; i < len(field) {
			preconditioner[i] = float32(1 / (1 + density*float64(prior.spread[i]*prior.spread[i])/noise))
		}
	}
	s.spread(field, misses)
	prior.pull(residual, field, scratch)
	kernels.Mul(direction, residual, preconditioner)
	size := dot(residual, direction)
	for step, goal := 0, tolerance*size; size > goal && step < steps; step++ {
		prior.apply(field, direction, scratch)
		s.Read(misses, field)
		kernels.Mul(misses, misses, known)
		s.spread(field, misses)
		prior.pull(image, field, scratch)
		kernels.ScaleAdd(image, direction, float32(noise))
		length, before := size/dot(direction, image), size
		kernels.ScaleAdd(unknowns, direction, length)
		kernels.ScaleAdd(residual, image, -length)
		kernels.Mul(scaled, residual, preconditioner)
		size = dot(residual, scaled)
		kernels.AddScaled(direction, scaled, direction, size/before)
	}
	prior.apply(field, unknowns, scratch)
	kernels.Add(field, field, prior.mean)
	return field
}

func dot(a, b []float32) float32 {
	var sum [1]float32
	kernels.DotAdd(sum[:], a, b)
	return sum[0]
}
