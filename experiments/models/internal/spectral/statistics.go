package spectral

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// Statistics are what a model takes from its training data before it learns. They travel with its weights.
// A mode's power is the sum of the squares of its coefficients.
type Statistics struct {
	Basis  Basis
	Power  *graphs.Tensor // [channel, mode]: the mean power
	Change *graphs.Tensor // [channel, mode]: the mean power of the change over a frame
	Mean   *graphs.Tensor // [block, channel, mode]: the mean coefficient where it is beyond chance, and otherwise 0
	Peak   *graphs.Tensor // [channel, shell]: the most power that any frame had in a shell of modes

	// For each pair of frames; these serve only to choose sizes.
	changes   []float64             // the mean square of the change
	coherence [shellCount][]float64 // the correlation in each shell
}

// NewStatistics returns statistics of zeros.
func NewStatistics(b Basis, channels int) Statistics {
	return Statistics{
		Basis: b, Power: graphs.NewTensor("statistics/power", channels, b.Modes()), Change: graphs.NewTensor("statistics/change", channels, b.Modes()),
		Mean: graphs.NewTensor("statistics/mean", b.Blocks(), channels, b.Modes()), Peak: graphs.NewTensor("statistics/peak", channels, shellCount),
	}
}

// Tensors returns the statistics' live tensors.
func (s Statistics) Tensors() []*graphs.Tensor {
	return []*graphs.Tensor{s.Power, s.Change, s.Mean, s.Peak}
}

func (s Statistics) channels() int { return s.Power.Shape[0] }

// Measure sets the statistics from pairs of consecutive frames, as coefficients [block, channel, mode].
// The pairs come in groups that are independent of each other, as trajectories are.
func (s *Statistics) Measure(groups int, eachPair func(group int, use func(now, next []float32))) {
	size, plane, shells := len(s.Mean.Data), len(s.Power.Data), s.Basis.shells()
	power, change := make([]float64, plane), make([]float64, plane)
	sum, squares, mean := make([]float64, size), make([]float64, size), make([]float64, size)
	var pairs float64
	for group := range groups {
		earlier := pairs
		clear(mean)
		eachPair(group, func(now, next []float32) {
			pairs++
			s.correlate(now, next, shells)
			raisePeaks(s.Peak.Data, now, shells)
			raisePeaks(s.Peak.Data, next, shells)
			for block := 0; block < size; block += plane {
				for i := range plane {
					a, b := float64(now[block+i]), float64(next[block+i])
					power[i], change[i], mean[block+i] = power[i]+(a*a+b*b)/2, change[i]+(b-a)*(b-a), mean[block+i]+b
				}
			}
		})
		for i, m := range mean {
			m /= pairs - earlier
			sum[i], squares[i] = sum[i]+m, squares[i]+m*m
		}
	}
	for i := range plane {
		s.Power.Data[i], s.Change.Data[i] = float32(power[i]/pairs), float32(change[i]/pairs)
	}
	// A mean counts if chance would give it once in 500 million: 6 standard errors, and more for few groups.
	n := float64(groups)
	limit := math.Expm1(6 * 6 / max(1, n-1.5))
	for i := range sum {
		if m := sum[i] / n; m*m > max(limit*(squares[i]/n-m*m), roundingPower) {
			s.Mean.Data[i] = float32(m)
		}
	}
}

// roundingPower is more than float32's rounding leaves in a mode of a field of unit size.
const roundingPower = 1e-12

// Widen takes in what other data has and these statistics lack: modes that were empty or steady, higher peaks, and a mean
// if there was none. The rest stays, as trained weights count on the scales that it sets. So zeros become the other's.
func (s Statistics) Widen(other Statistics) {
	const lacking = 1e-4
	for t, tensor := range []*graphs.Tensor{s.Power, s.Change} {
		for i, v := range other.Tensors()[t].Data {
			if tensor.Data[i] < lacking*v {
				tensor.Data[i] = v
			}
		}
	}
	kernels.Max(s.Peak.Data, s.Peak.Data, other.Peak.Data)
	if !slices.ContainsFunc(s.Mean.Data, func(m float32) bool { return m != 0 }) {
		copy(s.Mean.Data, other.Mean.Data)
	}
}

// Truncated returns the statistics of the lowest modes.
func (s Statistics) Truncated(coarse Basis) Statistics {
	t, places := NewStatistics(coarse, s.channels()), s.Basis.Places(coarse)
	for i, from := range s.Tensors()[:3] {
		Truncate(t.Tensors()[i].Data, from.Data, places)
	}
	t.Peak = s.Peak
	return t
}

// Truncate sets coarse [row, mode] to the modes of fine [row, mode] that are at the given places.
func Truncate(coarse, fine []float32, places []int) {
	rows := len(coarse) / len(places)
	for row := range rows {
		from, to := fine[row*len(fine)/rows:], coarse[row*len(places):]
		for mode, place := range places {
			to[mode] = from[place]
		}
	}
}

// Pad undoes Truncate: it returns [row, mode] with so many modes, and zeros at the others.
func Pad(coarse []float32, places []int, modes int) []float32 {
	fine := make([]float32, len(coarse)/len(places)*modes)
	for i, v := range coarse {
		fine[i/len(places)*modes+places[i%len(places)]] = v
	}
	return fine
}

// spectra returns a channel's Power and Change.
func (s Statistics) spectra(channel int) (power, change []float64) {
	modes := s.Basis.Modes()
	for i := channel * modes; i < (channel+1)*modes; i++ {
		power, change = append(power, float64(s.Power.Data[i])), append(change, float64(s.Change.Data[i]))
	}
	return power, change
}

// MeanChange returns the mean square of the change over a frame: the error of persistence.
func (s Statistics) MeanChange() float64 {
	var sum float64
	for _, change := range s.Change.Data {
		sum += float64(change)
	}
	return sum / float64(s.channels())
}

// Correlations returns, for each of [channel, mode], the correlation between consecutive frames, or 0 if that is negative.
func (s Statistics) Correlations() []float32 {
	correlations := make([]float32, len(s.Power.Data))
	for i, power := range s.Power.Data {
		correlations[i] = max(0, 1-s.Change.Data[i]/max(2*power, roundingPower))
	}
	return correlations
}

// Prior returns the distribution of a channel's coefficients in which each wave varies on its own.
func (s Statistics) Prior(channel int) Prior {
	modes, blocks := s.Basis.Modes(), s.Basis.Blocks()
	p := Prior{spread: make([]float32, blocks*modes)}
	for block := range blocks {
		p.mean = append(p.mean, s.Mean.Data[(block*s.channels()+channel)*modes:][:modes]...)
	}
	variance, _ := s.spectra(channel)
	for i, m := range p.mean {
		variance[i%modes] -= float64(m * m)
	}
	for mode, k := range kernels.Indices(s.Basis.shape()) {
		sines := 0 // a bit for each periodic axis along which the mode has a sine
		for i, axis := range s.Basis {
			if axis.Periodic {
				sines = sines<<1 | min(1, k[i])
			}
		}
		for block := range blocks {
			if block&^sines == 0 {
				p.spread[block*modes+mode] = float32(math.Sqrt(max(math.Ldexp(variance[mode], -bits.OnesCount(uint(sines))), roundingPower)))
			}
		}
	}
	return p
}

// Active reports, for each mode, whether it matters: the others together hold less than the given share of every channel's power.
func (s Statistics) Active(tolerance float64) []bool {
	shares, order := make([]float64, s.Basis.Modes()), make([]int, s.Basis.Modes())
	for channel := range s.channels() {
		power, _ := s.spectra(channel)
		floats.AddScaled(shares, 1/max(floats.Sum(power), roundingPower), power)
	}
	floats.ArgsortStable(shares, order)
	floats.CumSum(shares, shares)
	active := make([]bool, len(order))
	for i, mode := range order {
		active[mode] = shares[i] > tolerance || mode == 0
	}
	return active
}

// strongest returns up to count waves, as block*modes + mode, that have the largest means. The constant is left out.
func (s Statistics) strongest(count int) []int {
	modes := s.Basis.Modes()
	sizes := make([]float32, s.Basis.Blocks()*modes)
	for i, m := range s.Mean.Data {
		sizes[i/(s.channels()*modes)*modes+i%modes] += m * m
	}
	var waves []int
	for wave, size := range sizes {
		if size > 0 && wave > 0 {
			waves = append(waves, wave)
		}
	}
	slices.SortStableFunc(waves, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	return waves[:min(count, len(waves))]
}
