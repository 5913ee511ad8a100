package spectral

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A learned filter is a fixed operator times a learned, smooth function of the wavevector.

// An operator multiplies a mode by |k|^power, and by the components of k along its odd axes.
// So {0, 2} is the Laplacian, {1, 0} the derivative along x, and {1, -2} that of the potential.
type operator struct {
	odd   parity
	power float64
}

func (o operator) gain(k []float64) float64 {
	square := floats.Dot(k, k)
	if square == 0 && o.power < 0 {
		return 0
	}
	gain := math.Pow(square, o.power/2)
	for axis, v := range k {
		if o.odd>>axis&1 == 1 {
			gain *= v
		}
	}
	return gain
}

// operators returns those that the network reads, those that it writes through, and those of the linear term.
func (b Basis) operators(channels int, firstOrder bool) (in, out, linear []operator) {
	in, out, linear = []operator{{0, 0}, {0, 2}}, []operator{{0, 0}}, []operator{{0, 0}, {0, 2}, {0, 4}}
	for axis := range b {
		odd := parity(1) << axis
		in, out = append(in, operator{odd, 0}, operator{odd, -2}), append(out, operator{odd, 0})
		if b[axis].Periodic { // between walls, an odd filter would take cosines out of the basis
			linear = append(linear, operator{odd, 0}, operator{odd, 2})
		}
	}
	if len(b) == 1 { // on a line, further orders cost next to nothing
		in, out = append(in, operator{1, 2}), append(out, operator{0, 2})
	}
	if len(b) > 1 && channels >= len(b) { // the channels may hold a velocity, which pressure acts on from afar
		for axis := range b {
			for other := range axis + 1 {
				out = append(out, operator{1<<axis | 1<<other, -2})
			}
		}
	}
	if firstOrder {
		above := func(order float64) func(operator) bool {
			return func(o operator) bool { return o.power+float64(bits.OnesCount(uint(o.odd))) > order }
		}
		return slices.DeleteFunc(in, above(1)), slices.DeleteFunc(out, above(0)), slices.DeleteFunc(linear, above(2))
	}
	return in, out, linear
}

// gains returns a table [operator, channel, mode]. Scale gives the factor on each operator, from its typical
// gains on a channel's power and on its change, and from the root mean squares of those two.
func (f *Flow) gains(operators []operator, scale func(onPower, onChange, power, change float64) float64) []float32 {
	var table []float32
	vectors, trained := f.basis.wavevectors(), f.statistics.Basis.wavevectors()
	for _, op := range operators {
		// A mode counts by its amplitude and not its power, so that a high derivative is not scaled up until the finest modes turn stiff.
		typical := func(spectrum []float64) float64 {
			var sum, total float64
			for mode, k := range trained {
				amplitude := math.Sqrt(spectrum[mode])
				sum, total = sum+amplitude*op.gain(k)*op.gain(k), total+amplitude
			}
			return math.Sqrt(sum / total)
		}
		for channel := range f.statistics.channels() {
			power, change := f.statistics.spectra(channel)
			factor := scale(typical(power), typical(change), math.Sqrt(floats.Sum(power)), math.Sqrt(floats.Sum(change)))
			if math.IsNaN(factor) || math.IsInf(factor, 0) || floats.Sum(power) < roundingPower { // a constant or a steady channel
				factor = 0
			}
			for mode, k := range vectors {
				if table = append(table, 0); f.active[mode] {
					table[len(table)-1] = float32(factor * op.gain(k))
				}
			}
		}
	}
	return table
}

// conserve zeroes the gains [operator, channel, mode] on the mean of each channel whose mean never changed.
func (f *Flow) conserve(gains []float32) []float32 {
	modes := f.basis.Modes()
	for row := range len(gains) / modes {
		if _, change := f.statistics.spectra(row % f.statistics.channels()); change[0] < 1e-9*floats.Sum(change) {
			gains[row*modes] = 0
		}
	}
	return gains
}

// profiles returns the functions [function, mode] that a filter's learned factor is a sum of: so many cosines of |k|, and the
// smoother half again with a dependence on direction. The first is 1, and the others learn more slowly.
// Past the highest of the trained modes they stay level.
func (b Basis) profiles(count int, trained Basis) []float32 {
	const pace = 0.3
	vectors, top := b.wavevectors(), max(floats.Norm(trained.wavevectors()[trained.Modes()-1], 2), math.SmallestNonzeroFloat64)
	var table []float32
	for j := range count {
		directions := 1
		if len(b) > 1 && j < count/2 {
			directions += len(b)
		}
		for direction := range directions {
			for _, k := range vectors {
				v := math.Cos(math.Pi*float64(j)*min(1, floats.Norm(k, 2)/top)) * angular(k, direction)
				if j+direction > 0 {
					v *= pace
				}
				table = append(table, float32(v))
			}
		}
	}
	return table
}

// angular returns one of the even functions of k's direction: 1; the first axis against each other one;
// and last, the axes against the diagonals.
func angular(k []float64, index int) float64 {
	switch square := floats.Dot(k, k); {
	case index == 0:
		return 1
	case square == 0:
		return 0
	case index < len(k):
		return (k[0]*k[0] - k[index]*k[index]) / square
	default:
		return 4*math.Pow(floats.Norm(k, 4), 4)/(square*square) - 3
	}
}

// filters returns learned filters [operator, channel, mode], from a weight [operator*channel, profile].
func (f *Flow) filters(s graphs.Scope, weight graphs.Node, gains []float32) graphs.Node {
	modes := f.basis.Modes()
	factors := graphs.MatMul(weight, s.Constant(f.profiles, len(f.profiles)/modes, modes))
	return graphs.Reshape(graphs.Mul(factors, s.Constant(gains, len(gains)/modes, modes)), -1, f.statistics.channels(), modes)
}

// eigenvalues returns the matrix [2*direction, operator+1] that adds up the linear term's filters, less the damping,
// to its complex rates. An operator that is odd along an axis gives i times the sign of k there.
func (b Basis) eigenvalues(linear []operator, directions int) kernels.Matrix {
	signs := kernels.Mat(make([]float32, 2*directions*(len(linear)+1)), 2*directions, len(linear)+1)
	for direction := range directions {
		signs.Row(direction)[len(linear)] = -1
		for i, op := range linear {
			var block uint
			for axis, a := range b {
				if a.Periodic {
					block = block<<1 | uint(op.odd>>axis&1)
				}
			}
			signs.Row(bits.OnesCount(block)*directions + direction)[i] = float32(1 - 2*bits.OnesCount(block&uint(direction)))
		}
	}
	return signs
}
