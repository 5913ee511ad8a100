package match

import (
	"fmt"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
)

// Conform brings all frames of a set that was read with [Training.Like] into the model's units and domain,
// so that the model can be scored or trained on it. The set keeps its own grid and clock.
func (tr Training) Conform(set *datasets.Set) error {
	in, err := tr.newInput(set.Layout, refuse)
	if err != nil {
		return err
	}
	in.training.Mask = nil // what the set has measured counts, wherever that is
	sameOrigins := slices.EqualFunc(in.Layout.Axes, tr.Layout.Axes, func(a, b datasets.Axis) bool { return a.Origin == b.Origin })
	sameUnits := !slices.ContainsFunc(in.shifts, func(shift float32) bool { return shift != 0 })
	for n, t := range set.Trajectories {
		if !sameOrigins || !sameUnits {
			t.Points, t.Values = slices.Clone(t.Points), slices.Clone(t.Values)
			t = in.convert(t)
		}
		if err := in.CheckPoints(t.Points); err != nil {
			return fmt.Errorf("trajectory %d: %w", n, err)
		}
		set.Trajectories[n] = t
	}
	set.Axes, set.Units, set.Fields = in.Layout.Axes, tr.Layout.Units, tr.Layout.Fields
	if !sameOrigins {
		set.Axes, set.Lines = tr.Layout.Axes, nil
	}
	return nil
}
