package models

import (
	"fmt"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs"
)

// maxHorizon is the most frames ahead that a forecast may ask for.
const maxHorizon = 100_000

func (sp space) check(r Request) error {
	seen, dims := r.Seen, sp.Layout.Dims()
	switch {
	case len(seen.Times) < sp.History:
		return fmt.Errorf("the model starts from %d frames, and was given %d", sp.History, len(seen.Times))
	case len(seen.Points)%dims != 0 || len(r.Points)%dims != 0 || len(seen.Values) != len(seen.Times)*sp.count(seen.Points)*sp.Layout.Channels():
		return fmt.Errorf("the model takes points with %d coordinates and %d values each", dims, sp.Layout.Channels())
	case len(seen.Parameters) != len(sp.Layout.Parameters):
		return fmt.Errorf("the model takes the parameters %q, and was given %d", sp.Layout.Parameters, len(seen.Parameters))
	case !slices.ContainsFunc(seen.Frame(len(seen.Times)-1), func(v float32) bool { return !missing(v) }):
		return fmt.Errorf("no value is observed at time %g", seen.Times[len(seen.Times)-1])
	case !slices.IsSorted(r.Times) || slices.ContainsFunc(r.Times, func(t float64) bool {
		ahead := sp.ahead(r, t)
		return math.IsNaN(ahead) || ahead < -timeTolerance || ahead > maxHorizon
	}):
		return fmt.Errorf("times must increase from the last observed one, %g, by at most %d frames", seen.Times[len(seen.Times)-1], maxHorizon)
	}
	return nil
}

// timeTolerance is the difference, in frames, below which two times are the same.
const timeTolerance = 1e-4

// ahead returns the frames from a request's last observation to time t.
func (sp space) ahead(r Request, t float64) float64 {
	return (t - r.Seen.Times[len(r.Seen.Times)-1]) / sp.FrameTime
}

// maxObserved is the most points that a closed-form fit uses: many times its unknowns, and a bound on its memory.
const maxObserved = 16384

// placesFor returns the points that a plan needs room for, to fit any of the requests.
func (sp space) placesFor(requests []Request) int {
	most := 0
	for _, r := range requests {
		most = max(most, sp.count(r.Seen.Points))
	}
	return roundUp(min(most, maxObserved))
}

// observed chooses the points of an observation that such a fit uses.
func (sp space) observed(seen datasets.Trajectory) []int {
	count := sp.count(seen.Points)
	if count <= maxObserved {
		return indices(0, count)
	}
	return graphs.Random(sp.Seed, "observed", 0).Perm(count)[:maxObserved]
}
