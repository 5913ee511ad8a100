package enfplus

import (
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/experiments/models/internal/spectral"
)

// A run is consecutive frames of a trajectory that are whole, on the training grid, and a frame's time apart.
type run = datasets.Trajectory

// runs returns the longest runs of usable frames that have one to forecast, and the share of the set's frames that they hold.
func (s series) runs(train *datasets.Set, usable func(frame []float32) bool) (runs []run, share float64) {
	const timeTolerance = 0.01 // of a frame
	if cells := s.cells(s.positions(train.Trajectories[0].Points)); cells == nil || !slices.IsSorted(cells) {
		return nil, 0
	}
	var held, all int
	for _, t := range train.Trajectories {
		t = t.Window(0, min(s.Frames, len(t.Times)))
		all += len(t.Times)
		if !slices.Equal(t.Points, train.Trajectories[0].Points) {
			continue
		}
		for first := 0; first < len(t.Times); {
			last := first
			for ; last < len(t.Times) && !slices.ContainsFunc(t.Frame(last), batching.Missing) && usable(t.Frame(last)); last++ {
				if last > first && math.Abs((t.Times[last]-t.Times[last-1])/s.FrameTime-1) > timeTolerance {
					break
				}
			}
			if last-first > s.History {
				runs, held = append(runs, t.Window(first, last)), held+last-first
			}
			first = max(last, first+1)
		}
	}
	return runs, float64(held) / float64(all)
}

// measure sets statistics from pairs of frames that are spread evenly over some runs.
func (s series) measure(statistics *spectral.Statistics, runs []run) {
	const (
		leastGroups, mostGroups = 16, 64
		mostPairs, mostValues   = 4096, 32 << 20
	)
	// A few long runs are cut into pieces, which then count as independent.
	groups, pieces := min(mostGroups, len(runs)), batching.Chunks(leastGroups, len(runs))
	pairs := max(2, min(mostPairs, mostValues/(s.points*s.channels))/(groups*pieces))
	values, scratch := make([]float32, s.channels*s.points), make([]float32, s.analysis.Scratch(s.channels))
	now, next := make([]float32, len(statistics.Mean.Data)), make([]float32, len(statistics.Mean.Data))
	analyse := func(dst []float32, r run, first int) {
		s.place(values, 0, r, first)
		s.analysis.Contract(dst, values, scratch)
	}
	statistics.Measure(groups*pieces, func(group int, use func(now, next []float32)) {
		r := runs[group/pieces*len(runs)/groups]
		starts := len(r.Times) - s.History
		count := min(pairs, batching.Chunks(starts, pieces))
		for i := range count {
			// Each run has its pairs a little later than the one before, from its very first frame to its last.
			delay := float64(group/pieces) / float64(max(1, groups-1))
			first := min(starts-1, int((float64(group%pieces*count+i)+delay)*float64(starts)/float64(pieces*count)))
			analyse(now, r, first)
			analyse(next, r, first+1)
			use(now, next)
		}
	})
}

// resolves reports whether a frame has next to nothing at the finest scales of the grid, and so nothing beyond them.
func (m *latticeModel) resolves(frame []float32) bool {
	channels, radii := m.Layout.Channels(), m.fine.Radii()
	for channel := range channels {
		values := make([]float32, m.points)
		for p := range values {
			values[p] = m.Scale.Normalise(frame[p*channels+channel], channel)
		}
		var rim, total float32
		for i, v := range m.analyse(values, batching.Range(0, m.points)) {
			if total += v * v; radii[i%len(radii)] > 0.75 {
				rim += v * v
			}
		}
		if rim > total*float32(m.settings.Fine.Roughness) {
			return false
		}
	}
	return true
}
