// Package match describes the data that a model was trained on, and holds every later input against that.
package match

import (
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// A Description says what a [models.Task] leaves out about the training data. The task has its
// coordinates, clock, names and units.
type Description struct {
	Fingerprint string `json:"fingerprint,omitempty"` // of all that was read from files; "" for generated data

	// Version1 says that the run began under checkpoint version 1, whose way of reading and splitting files it keeps.
	Version1 bool `json:"version1,omitempty"`

	Values     []Range `json:"values"`     // [channel], counted from the layout's Offsets
	Parameters []Range `json:"parameters"` // [parameter]
	Spacing    Range   `json:"spacing"`    // the usual times between frames
	Mask       *Mask   `json:"mask,omitempty"`
}

// Describe measures the supervised frames of a training set. The ranges, on which no forecast depends, are
// those of all the data, so that any part of it passes as an input. The caller sets Fingerprint and Version1.
func Describe(train *datasets.Set, all []datasets.Trajectory) Description {
	d := Description{Values: ranges(all, train.Channels()), Mask: findMask(train)}
	var gaps []float64
	var parameters []datasets.Trajectory
	for _, t := range train.Trajectories {
		for k := 1; k < len(t.Times); k++ {
			gaps = append(gaps, t.Times[k]-t.Times[k-1])
		}
	}
	for _, t := range all {
		parameters = append(parameters, datasets.Trajectory{Values: t.Parameters})
	}
	d.Parameters = ranges(parameters, len(train.Parameters))
	if slices.Sort(gaps); len(gaps) > 0 {
		// Evenly spaced frames stay so if a few were dropped.
		if d.Spacing = (Range{gaps[len(gaps)/4], gaps[len(gaps)*3/4]}); d.Spacing.width() > spacingTolerance*d.Spacing[0] {
			d.Spacing = Range{gaps[0], gaps[len(gaps)-1]}
		}
	}
	return d
}

// Training is all that a checkpoint knows of its data. Values and Parameters are nil in version 1.
type Training struct {
	models.Task
	Description
}

// A Range is the least and the greatest of some values.
type Range [2]float64

func (r Range) width() float64       { return r[1] - r[0] }
func (r Range) holds(v float64) bool { return v >= r[0] && v <= r[1] }
func (r Range) join(s Range) Range   { return Range{min(r[0], s[0]), max(r[1], s[1])} }

// widened adds so many widths on each side. A single value counts as a thousandth of its size wide.
func (r Range) widened(widths float64) Range {
	margin := widths * r.width()
	if margin == 0 {
		margin = widths * math.Abs(r[0]) / 1000
	}
	return Range{r[0] - margin, r[1] + margin}
}

// empty is the range of no values. It is finite, as JSON needs.
var empty = Range{math.MaxFloat32, -math.MaxFloat32}

// ranges returns the range of each channel's measured values.
func ranges(trajectories []datasets.Trajectory, channels int) []Range {
	all := slices.Repeat([]Range{empty}, channels)
	for _, t := range trajectories {
		for c, r := range all {
			for i := c; i < len(t.Values); i += channels {
				if v := float64(t.Values[i]); !r.holds(v) && !math.IsNaN(v) {
					r = r.join(Range{v, v})
				}
			}
			all[c] = r
		}
	}
	return all
}

func missing(v float32) bool  { return math.IsNaN(float64(v)) }
func measured(v float32) bool { return !missing(v) }
