package baseline

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
)

// A climate lists the functions of time that each site's series is fitted with: a constant, a trend and cycles.
type climate struct {
	first, last float64 // times of the training frames
	degree      int     // of the trend: 0, 1 or 2
	cycles      []cycle
}

// A cycle has a sine and a cosine for each of its first harmonics.
type cycle struct {
	period    float64 // in the unit of times
	harmonics int
}

func (c climate) with(more cycle) climate {
	c.cycles = append(slices.Clone(c.cycles), more)
	return c
}

// terms returns the functions at a time. Outside of the training times, the trend follows its tangent.
func (c climate) terms(time float64) []float64 {
	x := 2*(time-c.first)/(c.last-c.first) - 1
	edge := min(max(x, -1), 1)
	terms := []float64{1, x, edge * (2*x - edge)}[:1+c.degree]
	for _, cycle := range c.cycles {
		phase := 2 * math.Pi * math.Mod(time-c.first, cycle.period) / cycle.period
		for h := range cycle.harmonics {
			sin, cos := math.Sincos(float64(h+1) * phase)
			terms = append(terms, sin, cos)
		}
	}
	return terms
}

// basis returns the functions at some times, as [time, term].
func (c climate) basis(times []float64) *mat.Dense {
	var data []float64
	for _, time := range times {
		data = append(data, c.terms(time)...)
	}
	return mat.NewDense(len(times), len(data)/len(times), data)
}

// encode writes a climate as float32, which is all that a checkpoint holds. Three of them add up to each float64.
func (c climate) encode() (parts []float32) {
	numbers := []float64{c.first, c.last, float64(c.degree)}
	for _, cycle := range c.cycles {
		numbers = append(numbers, cycle.period, float64(cycle.harmonics))
	}
	for _, v := range numbers {
		for range 3 {
			parts, v = append(parts, float32(v)), v-float64(float32(v))
		}
	}
	return parts
}

func decodeClimate(parts []float32) climate {
	var numbers []float64
	for p := range slices.Chunk(parts, 3) {
		numbers = append(numbers, float64(p[0])+float64(p[1])+float64(p[2]))
	}
	c := climate{first: numbers[0], last: numbers[1], degree: int(numbers[2])}
	for pair := range slices.Chunk(numbers[3:], 2) {
		c.cycles = append(c.cycles, cycle{pair[0], int(pair[1])})
	}
	return c
}

// strongestPeriod returns the period, in frames, at which some series [frame, series] have the most power about their
// linear trends, among those that they repeat three times. It is 0 if they are too short.
func strongestPeriod(y []float32, frames int) float64 {
	const padding, repeats = 4, 3
	if frames < 4*repeats {
		return 0
	}
	width, fft := len(y)/frames, fourier.NewFFT(1<<int(math.Ceil(math.Log2(float64(padding*frames)))))
	index, series := floats.Span(make([]float64, frames), 0, 1), make([]float64, fft.Len())
	power, modes := make([]float64, fft.Len()/2+1), make([]complex128, fft.Len()/2+1)
	for s := range width {
		for k := range frames {
			if series[k] = 0; !batching.Missing(y[k*width+s]) {
				series[k] = float64(y[k*width+s])
			}
		}
		offset, slope := stat.LinearRegression(index, series[:frames], nil, false)
		for k, x := range index {
			series[k] -= offset + slope*x
		}
		for i, mode := range fft.Coefficients(modes, series) {
			power[i] += real(mode)*real(mode) + imag(mode)*imag(mode)
		}
	}
	lowest := repeats * fft.Len() / frames
	return float64(fft.Len()) / float64(lowest+floats.MaxIdx(power[lowest:]))
}

// goldenSection returns where a function with one minimum between low and high has it.
func goldenSection(low, high float64, f func(float64) float64) float64 {
	const steps, shrink = 24, math.Phi - 1
	inner := low + shrink*(high-low)
	least := f(inner)
	for range steps {
		other := high + shrink*(low-high)
		if value := f(other); value < least {
			high, inner, least = inner, other, value
		} else {
			low, high = high, other
		}
	}
	return inner
}
