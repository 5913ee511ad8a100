package solvers

import (
	"fmt"
	"slices"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
)

// Moving a start and then solving must give the moved solution.
func TestDeclaredSymmetriesHold(t *testing.T) {
	for _, name := range names() {
		r := small(t, name)
		r.Settings.Grid, r.Count = slices.Repeat([]int{32}, len(r.Settings.Grid)), 1
		symmetries := describe(r.Settings).Symmetries
		if symmetries == nil {
			continue
		}
		set := generate(t, r)
		r.Initial = [][]float32{set.Trajectories[0].Frame(0)}
		solution := generate(t, r).Trajectories[0]
		var moved []datasets.Trajectory
		r.Initial = nil
		for i, symmetry := range symmetries {
			if symmetry.Continuous {
				symmetry.Shift = slices.Clone(symmetry.Shift)
				for axis := range symmetry.Shift {
					symmetry.Shift[axis] *= 5.0 / 32
				}
			}
			moved = append(moved, symmetry.MoveGrid(set.Layout, solution))
			r.Initial = append(r.Initial, moved[i].Frame(0))
		}
		for i, got := range generate(t, r).Trajectories {
			expectClose(t, fmt.Sprintf("%s under %+v", name, symmetries[i]), got.Values, moved[i].Values, 2e-5)
		}
	}
}
