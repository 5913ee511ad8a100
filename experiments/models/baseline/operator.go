package baseline

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/mat"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

const (
	largestState = 192
	mostPairs    = 8192 // of consecutive states that an operator is fitted to
	mostStarts   = 128  // of the forecasts that judge it
)

// A form is what dmd chooses before it fits its operator.
type form struct {
	rank, delays int
	ridge        float64 // as a share of the largest entry of the normal equations
}

// reduced holds the training frames as amplitudes of modes.
type reduced struct {
	modes      kernels.Matrix
	amplitudes [][]float64 // [frame][mode]
	run        []int       // [frame]: how many frames up to it have values, and are one step apart
	history    int
}

// chooseForm returns the form that, fitted to the first frames, best forecasts the others. A tie goes to the smaller.
func (r *reduced) chooseForm(fitted int) form {
	ridges := []float64{1e-13, 1e-8, 1e-5, 1e-3}
	best, least := form{1, 1, ridges[0]}, math.Inf(1)
	for delays := 1; delays <= r.history; delays = max(delays+1, min(2*delays, r.history)) {
		previous := 0
		for _, rank := range []int{1, 2, 3, 4, 6, 8, 12, 16, 20, 24, 32, 48, 64, 96, mostModes} {
			if rank = min(rank, r.modes.Rows); rank == previous || rank*delays > largestState {
				break
			}
			previous = rank
			for i, operator := range r.fit(rank, delays, fitted, ridges...) {
				if operator == nil {
					continue
				}
				if squares := r.heldOut(operator, rank, delays, fitted); squares < gain*least {
					best, least = form{rank, delays, ridges[i]}, squares
				}
			}
		}
	}
	return best
}

// ends returns up to limit of the frames from first up to end that close a run of the given length.
func (r *reduced) ends(first, end, length, limit int) (frames []int) {
	var all []int
	for k := first; k < end; k++ {
		if r.run[k] >= length {
			all = append(all, k)
		}
	}
	for _, i := range choose(len(all), limit) {
		frames = append(frames, all[i])
	}
	return frames
}

// fit returns the least-squares operator of the first frames for each ridge, or nil where there is none.
func (r *reduced) fit(rank, delays, frames int, ridges ...float64) (operators []*mat.Dense) {
	ends, size := r.ends(0, frames, delays+1, mostPairs), rank*delays+1
	if ends == nil {
		return nil
	}
	before, after := mat.NewDense(len(ends), size, nil), mat.NewDense(len(ends), rank, nil)
	for i, k := range ends {
		before.SetRow(i, state(r.amplitudes[k-delays:k], rank))
		after.SetRow(i, r.amplitudes[k][:rank])
	}
	var (
		gram  mat.SymDense
		cross mat.Dense
	)
	gram.SymOuterK(1, before.T())
	cross.Mul(before.T(), after)
	operators = make([]*mat.Dense, len(ridges))
	for n, ridge := range ridges {
		solution, err := solveRidge(&gram, &cross, ridge)
		if err != nil {
			continue // too slight a ridge for these frames
		}
		operator := mat.NewDense(size, size, nil)
		operator.Copy(solution.T())
		for i := rank; i < size-1; i++ {
			operator.Set(i, i-rank, 1) // the other frames each move back by one
		}
		if operator.Set(size-1, size-1, 1); stabilise(operator.Slice(0, size-1, 0, size-1).(*mat.Dense)) {
			operators[n] = operator
		}
	}
	return operators
}

// stabilise moves each eigenvalue outside of the unit circle onto it, so that no forecast grows exponentially.
// It reports whether the eigenvalues could be found.
func stabilise(a *mat.Dense) bool {
	var (
		eigen       mat.Eigen
		left, right mat.CDense
	)
	if !eigen.Factorize(a, mat.EigenBoth) {
		return false
	}
	eigen.LeftVectorsTo(&left)
	eigen.VectorsTo(&right)
	values := eigen.Values(nil)
	for e, value := range values {
		if cmplx.Abs(value) <= 1 {
			continue
		}
		var overlap complex128
		for i := range values {
			overlap += cmplx.Conj(left.At(i, e)) * right.At(i, e)
		}
		excess := value * complex(1-1/cmplx.Abs(value), 0) / overlap
		a.Apply(func(i, j int, v float64) float64 { return v - real(excess*right.At(i, e)*cmplx.Conj(left.At(j, e))) }, a)
	}
	return true
}

// heldOut returns the squared error of forecasts of the frames from first on, but for the part that no mode holds.
func (r *reduced) heldOut(operator *mat.Dense, rank, delays, first int) (squares float64) {
	for _, next := range r.ends(first, len(r.run), r.history+1, mostStarts) {
		z := state(r.amplitudes[next-delays:next], rank)
		for k := next; k < min(next+tunedLeads, len(r.run)) && r.run[k] > 1; k++ {
			z = advance(operator, z)
			for j, miss := range r.amplitudes[k] {
				if j < rank {
					miss -= z[j]
				}
				squares += miss * miss
			}
		}
	}
	return squares
}
