package batching

import (
	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs"
)

// An Augmenter moves training examples by symmetries of their physics, which makes new examples.
type Augmenter struct {
	Layout     datasets.Layout
	Generators []datasets.Symmetry
	Seed       uint64
}

// Motion returns the symmetry of the example with the given number, or nil if there are no generators.
func (a Augmenter) Motion(example int) *datasets.Symmetry {
	if len(a.Generators) == 0 {
		return nil
	}
	return new(datasets.RandomSymmetry(graphs.Random(a.Seed, "symmetry", example), a.Layout, a.Generators))
}
