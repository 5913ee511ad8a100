package enfplus

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A smoother finds the most likely path through a window, by weak-constraint 4D-Var. It minimises
//
//	Σ (field - reading)²/noise² + |first state|²/spread² + Σ |the ODE's error in a step|²/drift²
//
// and estimates noise, spread and drift from the readings. So it averages over many frames where the ODE
// explains them, and trusts the latest ones where it does not.
type smoother struct {
	window
	plan *graphs.Plan
	size int // of a state

	// Standard deviations, for fields of unit size.
	priors       [2]float64 // spread and drift
	noise, given []float64  // [channel]: noise is at least what the request gave, and includes what the basis cannot hold
}

// newSmoother takes the noise [channel] in the data's units, or nil.
func (m *model) newSmoother(plan *graphs.Plan, w window, noise []float32) *smoother {
	const spread, drift, unknownNoise = 0.3, 0.02, 0.1 // where the estimates start
	channels := m.Layout.Channels()
	s := &smoother{
		window: w, plan: plan, size: kernels.Size(m.Shape), priors: [2]float64{spread, drift},
		noise: slices.Repeat([]float64{unknownNoise}, channels), given: make([]float64, channels),
	}
	for c, deviation := range noise {
		if m.Scale.Spread[c] > 0 {
			s.given[c] = float64(deviation / m.Scale.Spread[c])
			s.noise[c] = max(s.noise[c], s.given[c])
		}
	}
	return s
}

// run leaves the plan's outputs at the best path.
func (s *smoother) run(r *rand.Rand) {
	const rounds, evaluations = 5, 40
	clear(s.unknowns.Data)
	// A long window has false minima. The path stays clear of them if it takes in the frames a few at a time.
	const few = 6
	mask, frame := slices.Clone(s.Mask.Data), len(s.noise)*s.Places
	for end := few * frame; end < len(mask); end += few * frame {
		clear(s.Mask.Data[end:])
		s.minimise(evaluations / 2)
		copy(s.Mask.Data, mask)
	}
	for range rounds {
		s.minimise(evaluations)
		s.estimate(r, evaluations)
	}
	s.minimise(2 * evaluations)
}

// part returns 0 for a number of the first state, and 1 for one of the ODE's errors.
func (s *smoother) part(unknown int) int { return min(1, unknown/s.size) }

// minimise improves the unknowns by L-BFGS, in units of their priors, and leaves the plan run at the result.
func (s *smoother) minimise(evaluations int) {
	for c, noise := range s.noise {
		s.weights.Data[c] = float32(1 / noise)
	}
	start := make([]float64, len(s.unknowns.Data))
	for i, v := range s.unknowns.Data {
		start[i] = float64(v) / s.priors[s.part(i)]
	}
	run := s.plan.Refresh
	problem := optimize.Problem{
		Func: func(x []float64) float64 {
			for i, v := range x {
				s.unknowns.Data[i] = float32(v * s.priors[s.part(i)])
			}
			run()
			run = s.plan.Rerun
			sum := floats.Dot(x, x)
			for _, miss := range s.misses {
				sum += float64(miss) * float64(miss)
			}
			return sum / 2
		},
		Grad: func(gradient, x []float64) { // L-BFGS asks for it only where it has just called Func
			for i, v := range x {
				gradient[i] = v + float64(s.unknowns.Grad[i])*s.priors[s.part(i)]
			}
		},
	}
	// An error says that float32 resolves no further descent, and the result is then still the best point found.
	result, _ := optimize.Minimize(problem, start, &optimize.Settings{FuncEvaluations: evaluations}, &optimize.LBFGS{})
	problem.Func(result.X)
}

// estimate updates the deviations at a minimum, by MacKay's rule: a variance is a sum of squares over the
// degrees of freedom that it had. Those are traces, which the response to a random change of the readings tells.
func (s *smoother) estimate(r *rand.Rand, evaluations int) {
	values, misses := slices.Clone(s.Values.Data), slices.Clone(s.misses)
	unknowns, gradient := slices.Clone(s.unknowns.Data), slices.Clone(s.unknowns.Grad)
	channel, signs := func(reading int) int { return reading / s.Places % len(s.noise) }, make([]float32, len(values))
	for i, present := range s.Mask.Data {
		if present != 0 {
			signs[i] = float32(2*r.IntN(2) - 1)
			s.Values.Data[i] += signs[i] * float32(s.noise[channel(i)])
		}
	}
	s.plan.Refresh()
	changed := slices.Clone(s.unknowns.Grad)
	s.minimise(evaluations)

	noises, priors := make([]variance, len(s.noise)), make([]variance, len(s.priors))
	for i, miss := range misses {
		noises[channel(i)].add(float64(miss)*s.noise[channel(i)], signs[i]*(miss-s.misses[i]))
	}
	for i, v := range unknowns {
		priors[s.part(i)].add(float64(v), (gradient[i]-changed[i])*(s.unknowns.Data[i]-v))
	}
	for c, v := range noises {
		s.noise[c] = max(v.deviation(s.noise[c]), s.given[c])
	}
	for part, v := range priors {
		s.priors[part] = v.deviation(s.priors[part])
	}
	copy(s.Values.Data, values)
	copy(s.unknowns.Data, unknowns)
}

// A variance accumulates squares and their degrees of freedom.
type variance struct{ squares, freedom float64 }

func (v *variance) add(x float64, freedom float32) {
	v.squares += x * x
	v.freedom += float64(freedom)
}

// deviation returns the estimate. The previous one counts as one degree of freedom, and so stands where the readings say nothing.
func (v *variance) deviation(previous float64) float64 {
	return math.Sqrt((v.squares + previous*previous) / (max(0, v.freedom) + 1))
}
