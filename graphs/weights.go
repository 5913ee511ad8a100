package graphs

import (
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/graphs/internal/memory"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A Tensor is a named row-major array that outlives a graph: a weight, or an optimiser's state.
type Tensor struct {
	Name  string
	Shape []int
	Data  []float32
}

// NewTensor returns a tensor of zeros.
func NewTensor(name string, shape ...int) *Tensor {
	return &Tensor{Name: name, Shape: shape, Data: memory.Aligned(kernels.Size(shape))}
}

// Weights holds a model's parameters. Each is created when a graph first names it, with values
// that depend only on the seed and the name, and is shared by every graph that names it again.
type Weights struct {
	seed    uint64
	tensors []*Tensor // by name
}

// NewWeights returns an empty set of weights.
func NewWeights(seed uint64) *Weights { return &Weights{seed: seed} }

// Tensors returns the weights in the order of their names. Writing to their data sets the model.
func (w *Weights) Tensors() []*Tensor { return slices.Clone(w.tensors) }

// Count returns the number of scalar parameters.
func (w *Weights) Count() int {
	n := 0
	for _, t := range w.tensors {
		n += len(t.Data)
	}
	return n
}

func (w *Weights) tensor(name string, init Init, shape []int) *Tensor {
	i, found := slices.BinarySearchFunc(w.tensors, name, func(t *Tensor, name string) int { return strings.Compare(t.Name, name) })
	if !found {
		w.tensors = slices.Insert(w.tensors, i, NewTensor(name, shape...))
		init(Random(w.seed, name, 0), w.tensors[i].Data)
	}
	t := w.tensors[i]
	Require(slices.Equal(t.Shape, shape), "weight %s is used with the shapes %v and %v", name, t.Shape, shape)
	return t
}

// Random returns a stream of random numbers that is its own for each seed, purpose and index.
func Random(seed uint64, purpose string, index int) *rand.Rand {
	h := fnv.New64a()
	h.Write([]byte(purpose))
	// Seeds pass through one generator into another, so that neighbours give unrelated streams.
	mixer := rand.NewPCG(seed, h.Sum64())
	mixer.Seed(mixer.Uint64()+uint64(index), mixer.Uint64()^uint64(index)*0x9e3779b97f4a7c15)
	return rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
}

// An Init gives a weight, which starts as zeros, its first values.
type Init func(r *rand.Rand, data []float32)

// Fill is the Init that gives every element one value.
func Fill(value float32) Init {
	return func(_ *rand.Rand, data []float32) {
		for i := range data {
			data[i] = value
		}
	}
}

// Uniform is the Init that draws from ±bound.
func Uniform(bound float64) Init {
	return func(r *rand.Rand, data []float32) {
		for i := range data {
			data[i] = float32(bound * (2*r.Float64() - 1))
		}
	}
}

// Normal is the Init that draws from a normal distribution about zero.
func Normal(spread float64) Init {
	return func(r *rand.Rand, data []float32) {
		for i := range data {
			data[i] = float32(spread * r.NormFloat64())
		}
	}
}

// FanIn is the Init with which a sum over so many inputs has gain times their spread.
func FanIn(inputs int, gain float64) Init { return Uniform(gain * math.Sqrt(3/float64(inputs))) }
