package forecast

import (
	"cmp"

	"github.com/fieldcast/fieldcast/datasets"
)

// Starts is [EveryStart] for the starts that have a whole horizon after them, so that every lead has the same cases.
// A record that is shorter than the horizon gives its first start.
func Starts(set *datasets.Set, seen, horizon, limit int) (runs *datasets.Set, block int) {
	whole := func(first, left int) int {
		if first > 0 && left < horizon {
			return 0
		}
		return min(left, horizon)
	}
	return EveryStart(set, seen, horizon, limit, whole)
}

// independent is the number of trajectories from which on each, as a whole, counts as one block.
const independent = 5

// EveryStart returns each run of seen frames whose last has values, with the frames to score after it. Given the
// run's first frame and the number left after it, scored says how many those are: up to horizon, or 0 to skip it.
// A limit above 0 keeps so many runs, evenly spaced. Block is how many consecutive runs depend on each other.
func EveryStart(set *datasets.Set, seen, horizon, limit int, scored func(first, left int) int) (runs *datasets.Set, block int) {
	var all []datasets.Trajectory
	for _, t := range set.Trajectories {
		for first := 0; first+seen < len(t.Times); first++ {
			if n := scored(first, len(t.Times)-first-seen); n > 0 && !Empty(t.Frame(first+seen-1)) {
				all = append(all, t.Window(first, first+seen+n))
			}
		}
	}
	runs = &datasets.Set{Layout: set.Layout}
	kept := min(len(all), cmp.Or(limit, len(all)))
	if kept == 0 {
		return runs, 1
	}
	for i := range kept {
		runs.Trajectories = append(runs.Trajectories, all[i*len(all)/kept])
	}
	if len(set.Trajectories) >= independent {
		return runs, max(1, kept/len(set.Trajectories))
	}
	return runs, ((horizon+1)*kept + len(all) - 1) / len(all)
}
