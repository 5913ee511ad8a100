package spectral

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// Analogues are training frames, each as its coefficients on the waves that vary most. Where the dynamics
// revisit their states, the frames nearest to a first guess say much more of what few points leave open than the spectrum does.
type Analogues struct {
	*graphs.Tensor // [channel, frame, wave]
	statistics     Statistics
}

const (
	analogueWaves = 256
	neighbours    = 256  // frames that make a prior
	spectrumShare = 0.02 // of the spectrum's variance that the prior keeps, for what those frames do not span
)

// NewAnalogues returns room for so many frames.
func NewAnalogues(statistics Statistics, count int) Analogues {
	b := statistics.Basis
	return Analogues{graphs.NewTensor("statistics/analogues", statistics.channels(), count, min(analogueWaves, b.Blocks()*b.Modes())), statistics}
}

// of returns a channel's frames [frame, wave], and which waves those are.
func (a Analogues) of(channel int) (frames kernels.Matrix, waves []int) {
	spread := a.statistics.Prior(channel).spread
	waves = make([]int, len(spread))
	for i := range waves {
		waves[i] = i
	}
	slices.SortStableFunc(waves, func(i, j int) int { return cmp.Compare(spread[j], spread[i]) })
	return kernels.Mat(a.Data[channel*a.Shape[1]*a.Shape[2]:], a.Shape[1], a.Shape[2]), waves[:a.Shape[2]]
}

// Collect stores the frames that a function gives as coefficients [block, channel, mode]. The statistics must be measured.
func (a Analogues) Collect(frame func(index int) []float32) {
	channels, modes := a.Shape[0], a.statistics.Basis.Modes()
	frames, waves := make([]kernels.Matrix, channels), make([][]int, channels)
	for channel := range channels {
		frames[channel], waves[channel] = a.of(channel)
	}
	for index := range a.Shape[1] {
		coefficients := frame(index)
		for channel := range channels {
			for i, wave := range waves[channel] {
				frames[channel].Row(index)[i] = coefficients[(wave/modes*channels+channel)*modes+wave%modes]
			}
		}
	}
}

// Near returns the prior that the frames nearest to a guess [block, mode] make for a channel.
func (a Analogues) Near(guess []float32, channel int) Prior {
	frames, waves := a.of(channel)
	distances, order, miss := make([]float64, frames.Rows), make([]int, frames.Rows), make([]float32, len(waves))
	target := make([]float32, len(waves))
	for i, wave := range waves {
		target[i] = guess[wave]
	}
	for index := range frames.Rows {
		kernels.Sub(miss, frames.Row(index), target)
		distances[index] = float64(dot(miss, miss))
	}
	floats.ArgsortStable(distances, order)
	count := min(neighbours, frames.Rows)
	patterns, mean := kernels.Mat(make([]float32, count*len(waves)), count, len(waves)), make([]float32, len(waves))
	for _, index := range order[:count] {
		kernels.ScaleAdd(mean, frames.Row(index), 1/float32(count))
	}
	for row, index := range order[:count] {
		kernels.Sub(patterns.Row(row), frames.Row(index), mean)
	}
	kernels.Scale(patterns.Data, patterns.Data, float32(1/math.Sqrt(float64(count))))
	prior := a.statistics.Prior(channel)
	prior.patterns, prior.waves = patterns, waves
	for i, wave := range waves {
		prior.mean[wave] = mean[i]
		prior.spread[wave] *= float32(math.Sqrt(spectrumShare))
	}
	return prior
}
