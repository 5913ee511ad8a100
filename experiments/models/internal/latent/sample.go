package latent

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/graphs"
)

// A Sample holds the ports for some frames of a batch of trajectories, at some points.
// A group is the trajectories that share their points: each by itself, or the whole batch.
type Sample struct {
	Points       graphs.Port // [group, axis, place]
	Values, Mask graphs.Port // [batch, frame, channel, place]; both are 0 where nothing is known
	Spans        graphs.Port // [batch, frame]: the time since the frame before

	Frames, Places int

	space Space

	// Those of the group that is being filled.
	chosen  []int
	weights []float32 // [point]: the root of its area
	motion  *datasets.Symmetry
}

// NewSample makes its ports with a scope's Input or Steady.
func (sp Space) NewSample(port func(...int) graphs.Port, groups, batch, frames, places int) *Sample {
	channels := sp.Layout.Channels()
	return &Sample{
		space: sp, Frames: frames, Places: places, Points: port(groups, sp.Layout.Dims(), places),
		Values: port(batch, frames, channels, places), Mask: port(batch, frames, channels, places),
		Spans: port(batch, frames),
	}
}

// Draw chooses a point of a trajectory for each place, at random and with replacement.
func (x *Sample) Draw(r *rand.Rand, t datasets.Trajectory) []int {
	chosen, count := make([]int, x.Places), x.space.Count(t.Points)
	for i := range chosen {
		chosen[i] = r.IntN(count)
	}
	return chosen
}

// SetPoints starts a group at the chosen points of t. Unless motion is nil, it moves them and the group's values.
func (x *Sample) SetPoints(group int, t datasets.Trajectory, chosen []int, motion *datasets.Symmetry) {
	layout := x.space.Layout
	points := batching.Gather(t.Points, layout.Dims(), chosen)
	if motion != nil {
		motion.MovePoints(layout, points)
	}
	x.space.embed(batching.Slot(x.Points.Data, group, layout.Dims()*x.Places), points)
	x.chosen, x.weights, x.motion = chosen, x.space.Domain.Areas(points), motion
	for i, area := range x.weights {
		x.weights[i] = float32(math.Sqrt(float64(area)))
	}
}

// SetFrames fills a trajectory's slot with its frames from first on, at the points of the last SetPoints.
// Frames past its end are masked.
func (x *Sample) SetFrames(index int, t datasets.Trajectory, first int) {
	sp := &x.space
	channels := len(sp.Scale.Mean)
	size := x.Frames * channels * x.Places
	values, mask, spans := batching.Slot(x.Values.Data, index, size), batching.Slot(x.Mask.Data, index, size), batching.Slot(x.Spans.Data, index, x.Frames)
	clear(values)
	clear(mask)
	clear(spans)
	for k := range min(x.Frames, len(t.Times)-first) {
		if k > 0 {
			spans[k] = float32((t.Times[first+k] - t.Times[first+k-1]) / sp.FrameTime)
		}
		frame := batching.Gather(t.Frame(first+k), channels, x.chosen)
		if x.motion != nil {
			x.motion.MoveValues(sp.Layout, frame)
		}
		for c := range channels {
			row := (k*channels + c) * x.Places
			for i, weight := range x.weights {
				if v := frame[i*channels+c]; !batching.Missing(v) {
					values[row+i], mask[row+i] = sp.Scale.Normalise(v, c), weight
				}
			}
		}
	}
}

// Loss returns the mean square error of a field with as many values as the sample.
func (x *Sample) Loss(field graphs.Node) graphs.Node {
	return graphs.MeanSquare(graphs.Mul(graphs.Sub(graphs.Reshape(field, graphs.Shape(x.Values.Node)...), x.Values.Node), x.Mask.Node))
}

// Trace returns the sample's data, with a prefix on each name.
func (x *Sample) Trace(prefix string) []*graphs.Tensor {
	return []*graphs.Tensor{
		batching.Named(prefix+"points", x.Points), batching.Named(prefix+"values", x.Values),
		batching.Named(prefix+"mask", x.Mask), batching.Named(prefix+"spans", x.Spans),
	}
}

// SharePoints reports whether all trajectories have the same points, as those on a grid do, and so have their known fields.
func SharePoints(set *datasets.Set) bool {
	same := func(a, b []float32) bool {
		return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0] || slices.Equal(a, b))
	}
	first := set.Trajectories[0]
	return !slices.ContainsFunc(set.Trajectories, func(t datasets.Trajectory) bool {
		return !same(t.Points, first.Points) || !same(t.Known.Points, first.Known.Points)
	})
}
