package spectral

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A learned ODE may be unstable where the data is rare. So after each step, a shell of modes that holds far more
// power than any training frame did is scaled back. An instability then stays as small as the scales at which it starts.

// shellCount is the number of shells: the mean, and then each half octave of |k|.
const shellCount = 32

// shells returns the shell of each mode.
func (b Basis) shells() []int {
	shells, lowest := make([]int, b.Modes()), b.lowest()
	for mode, k := range b.wavevectors()[1:] {
		shells[mode+1] = min(shellCount-1, 1+int(math.Log2(floats.Dot(k, k)/(lowest*lowest))+0.25))
	}
	return shells
}

// lowest returns the smallest |k| above 0.
func (b Basis) lowest() float64 {
	lowest := math.Inf(1)
	for _, axis := range b {
		lowest = min(lowest, axis.angle(1)/axis.Length)
	}
	return lowest
}

// top returns the largest wavenumber along any axis.
func (b Basis) top() (top float64) {
	for _, axis := range b {
		top = max(top, axis.angle(axis.Modes-1)/axis.Length)
	}
	return top
}

// shellRadius returns the |k| in the middle of a shell.
func (b Basis) shellRadius(shell int) float64 { return b.lowest() * math.Exp2((float64(shell)-0.75)/2) }

// raisePeaks raises peaks [channel, shell] to the power in each shell of coefficients [block, channel, mode].
func raisePeaks(peaks, coefficients []float32, shells []int) {
	power := make([]float32, len(peaks))
	for row, values := range slices.Collect(slices.Chunk(coefficients, len(shells))) {
		sums := power[row*shellCount%len(power):]
		for mode, v := range values {
			sums[shells[mode]] += v * v
		}
	}
	kernels.Max(peaks, peaks, power)
}

// Limits returns the most power [channel, shell] that a forecast may hold. A start [block, channel, mode], which
// may be nil, raises them if it holds more than the training data did.
func (f *Flow) Limits(start []float32) []float32 {
	const (
		headroom  = 9    // three times the amplitude
		meanFloor = 100  // the mean may drift by ten standard deviations
		floor     = 1e-6 // of a field of unit size
	)
	limits := slices.Clone(f.statistics.Peak.Data)
	raisePeaks(limits, start, f.shells)
	if f.basis.Modes() > f.statistics.Basis.Modes() { // a shell that training did not see whole may hold what the last one did
		for peaks := range slices.Chunk(limits, shellCount) {
			for shell := 2; shell < shellCount; shell++ {
				if f.basis.shellRadius(shell+1) > f.statistics.Basis.top() {
					peaks[shell] = max(peaks[shell], peaks[shell-1])
				}
			}
		}
	}
	for i, peak := range limits {
		if limits[i] = headroom*peak + floor; i%shellCount == 0 {
			limits[i] += meanFloor
		}
	}
	return limits
}

// limit scales u [part, channel, batch, mode] to within limits [channel, shell]. The factors count as constants,
// so that a gradient still tells the ODE to grow less.
func limit(u, limits graphs.Node, shells []int) graphs.Node {
	shape := graphs.Shape(u)
	size, batch, modes := kernels.Size(shape[1:]), shape[2], shape[3]
	return graphs.Mul(u, graphs.Apply(graphs.Op{
		Name: "limit", Shape: shape[1:], Data: 2,
		Forward: func(c *graphs.Call) {
			clear(c.Out)
			kernels.MulSum(c.Out, c.In[0], c.In[0], size, size, shape[0])
			for row := range size / modes {
				var factors [shellCount]float32
				out := c.Out[row*modes:][:modes]
				for mode, power := range out {
					factors[shells[mode]] += power
				}
				for shell, most := range c.In[1][row/batch*shellCount:][:shellCount] {
					factors[shell] = float32(math.Sqrt(float64(most / max(most, factors[shell]))))
				}
				for mode, shell := range shells {
					out[mode] = factors[shell]
				}
			}
		},
	}, u, limits))
}
