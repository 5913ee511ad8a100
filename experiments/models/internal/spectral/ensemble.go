package spectral

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// An Ensemble is some equally likely coefficients [member][block, mode] of one channel.
type Ensemble [][]float32

// Draw returns an ensemble from a prior that has no patterns.
func (p Prior) Draw(r *rand.Rand, members int) Ensemble {
	e := make(Ensemble, members)
	for i := range e {
		e[i] = slices.Clone(p.mean)
	}
	e.scatter(r, p.spread, 1)
	return e
}

// scatter adds to each coefficient normal noise of factor times its spread, in opposite pairs that leave the mean as it was.
func (e Ensemble) scatter(r *rand.Rand, spread []float32, factor float64) {
	for pair := range slices.Chunk(e, 2) {
		for i, s := range spread {
			noise := s * float32(factor*r.NormFloat64())
			pair[0][i] += noise
			pair[1][i] -= noise
		}
	}
}

// Mean returns the mean of the members.
func (e Ensemble) Mean() []float32 {
	mean := make([]float32, len(e[0]))
	for _, member := range e {
		kernels.ScaleAdd(mean, member, 1/float32(len(e)))
	}
	return mean
}

// prior returns the ensemble's distribution. So few members give chance correlations between waves,
// so half of each wave's variance is taken to be independent of the others.
func (e Ensemble) prior() Prior {
	size := len(e[0])
	p := Prior{mean: e.Mean(), spread: make([]float32, size), patterns: kernels.Mat(make([]float32, len(e)*size), len(e), size)}
	for i, member := range e {
		row := p.patterns.Row(i)
		kernels.Sub(row, member, p.mean)
		kernels.Scale(row, row, float32(math.Sqrt(0.5/float64(len(e)))))
		kernels.MulAdd(p.spread, row, row)
	}
	for wave, variance := range p.spread {
		p.spread[wave], p.waves = float32(math.Sqrt(float64(variance))), append(p.waves, wave)
	}
	return p
}

// Update conditions an even number of members on values at the sites, whose noise has the given variance: one step
// of the ensemble Kalman filter. Where the values miss by more than the members differ, the ODE must have erred,
// and the members are first scattered by as much of the climate as that takes.
func (e Ensemble) Update(r *rand.Rand, s *Sites, values []float32, noise float64, climate Prior) {
	prior, read := e.prior(), make([]float32, len(values))
	miss := s.miss(values, prior.mean)
	if excess := miss - noise - 2*float64(dot(prior.spread, prior.spread)); excess > 0 {
		e.scatter(r, climate.spread, math.Sqrt(min(1, excess/float64(dot(climate.spread, climate.spread)))))
		prior = e.prior()
	}
	for pair := range slices.Chunk(e, 2) {
		for p := range read {
			read[p] = float32(math.Sqrt(noise) * r.NormFloat64())
		}
		for i, member := range pair {
			perturbed := slices.Clone(values)
			kernels.ScaleAdd(perturbed, read, float32(1-2*i))
			prior.mean = member
			pair[i] = s.Fit(perturbed, prior, noise)
		}
	}
}

// miss returns the mean square by which coefficients miss the values that are not NaN.
func (s *Sites) miss(values, coefficients []float32) float64 {
	read, sum, count := make([]float32, len(values)), 0.0, 0.0
	s.Read(read, coefficients)
	for p, v := range values {
		if d := float64(v - read[p]); !math.IsNaN(d) {
			sum, count = sum+d*d, count+1
		}
	}
	return sum / max(1, count)
}

// Noise returns the variance of the noise on values, from least up: the one with which a fit best predicts those that it is not shown.
func (s *Sites) Noise(values []float32, prior Prior, least float64) (best float64) {
	const folds = 4
	lowest := math.Inf(1)
	for noise := least; noise < 1 || best == 0; noise *= 5 {
		var miss float64
		for fold := range folds {
			shown, hidden := slices.Clone(values), slices.Repeat([]float32{float32(math.NaN())}, len(values))
			for p := fold; p < len(values); p += folds {
				shown[p], hidden[p] = hidden[p], shown[p]
			}
			miss += s.miss(hidden, s.Fit(shown, prior, noise))
		}
		if miss < lowest || best == 0 {
			best, lowest = noise, miss
		}
	}
	return best
}
