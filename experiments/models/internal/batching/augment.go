package batching

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs"
)

// Augmentation is the setting that every trained model has for it.
type Augmentation struct {
	Augment bool `json:"augment" doc:"Also train on the data moved by the symmetries that it declares, as the presets' PDEs do."`
}

// Generators returns the symmetries to train with: the given ones and, if Augment is set, the data's.
func (a Augmentation) Generators(l datasets.Layout, given ...datasets.Symmetry) ([]datasets.Symmetry, error) {
	if a.Augment {
		if len(l.Symmetries) == 0 {
			return nil, errors.New("augment: the data declares no symmetries; set it to false")
		}
		given = slices.Concat(given, l.Symmetries)
	}
	for _, input := range l.Inputs {
		if len(given) > 0 && !input.Uniform {
			return nil, fmt.Errorf("augment: nothing says how the known input %s moves with the data; turn off augment, turns and glide", input.Name)
		}
	}
	for _, s := range given {
		if err := s.Check(l); err != nil {
			return nil, fmt.Errorf("augment: %w", err)
		}
	}
	return given, nil
}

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

// Turns reports whether any motion changes the direction of vectors.
func (a Augmenter) Turns() bool {
	return slices.ContainsFunc(a.Generators, func(s datasets.Symmetry) bool { return !slices.IsSorted(s.From) || slices.Contains(s.Flip, true) })
}

// Isotropic returns the mean and spread [channel] for a model that turns vectors. A vector that varies
// has no mean, and its root mean square as the spread, so that scaling commutes with rotation.
func Isotropic(l datasets.Layout, mean, spread []float32) (_, _ []float32, err error) {
	mean, spread = slices.Clone(mean), slices.Clone(spread)
	first := 0
	for _, f := range l.Fields {
		last, square := first+l.Width(f), 0.0
		turns := f.Vector && slices.Max(spread[first:last]) > 0
		for c := first; c < last && turns; c++ {
			if l.Offsets != nil && l.Offsets[c] != 0 {
				return nil, nil, fmt.Errorf("the vector %s varies too little about its mean to be rotated: use a model and a group without rotations", f.Name)
			}
			square += float64(mean[c])*float64(mean[c]) + float64(spread[c])*float64(spread[c])
		}
		for c := first; c < last && turns; c++ {
			mean[c], spread[c] = 0, float32(math.Sqrt(square/float64(last-first)))
		}
		first = last
	}
	return mean, spread, nil
}
