package batching

import "github.com/fieldcast/fieldcast/graphs"

// A Sampler draws each of Count items once an epoch, in a new order each time.
type Sampler struct {
	Count, Size int // of all items, and of a batch

	seed    uint64
	purpose string
	epoch   int
	order   []int
}

// NewSampler returns a sampler whose order depends only on the seed and the purpose.
func NewSampler(seed uint64, purpose string, count, size int) *Sampler {
	return &Sampler{Count: count, Size: min(size, count), seed: seed, purpose: purpose, epoch: -1}
}

// Batch returns a step's items, which all differ.
func (s *Sampler) Batch(step int) []int {
	batches := s.Count / s.Size
	if step/batches != s.epoch {
		s.epoch = step / batches
		s.order = graphs.Random(s.seed, s.purpose, s.epoch).Perm(s.Count)
	}
	return s.order[step%batches*s.Size:][:s.Size]
}
