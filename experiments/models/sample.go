package models

import (
	"math/rand/v2"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs"
)

// A sample holds the ports for some frames of a batch of trajectories, at some points.
type sample struct {
	space
	points       graphs.Port // [group, axis, point]; a group is one trajectory, or the whole batch
	values, mask graphs.Port // [batch, frame, channel, point]; both are 0 where nothing is known
	spans        graphs.Port // [batch, frame]: the time since the frame before
	context      graphs.Port
	chosen       []int // room for the indices of one group's points
	frames       int
}

// newSample makes its ports with a scope's Input or Steady.
func (sp space) newSample(s graphs.Scope, port func(...int) graphs.Port, groups, batch, frames, points int) sample {
	channels := sp.Layout.Channels()
	return sample{
		space: sp, frames: frames, chosen: make([]int, points),
		points: port(groups, sp.Layout.Dims(), points),
		values: port(batch, frames, channels, points), mask: port(batch, frames, channels, points),
		spans: port(batch, frames), context: sp.newContext(s, batch),
	}
}

// draw chooses points of a trajectory at random, with replacement.
func (x sample) draw(r *rand.Rand, t datasets.Trajectory) []int {
	count := x.count(t.Points)
	for i := range x.chosen {
		x.chosen[i] = r.IntN(count)
	}
	return x.chosen
}

func (x sample) setPoints(group int, t datasets.Trajectory, chosen []int) {
	x.placePoints(slot(x.points.Data, group, len(x.centre)*len(x.chosen)), t.Points, chosen)
}

// setFrames fills a trajectory's slot with its frames from first on. Those past its end are masked.
func (x sample) setFrames(index int, t datasets.Trajectory, first int, chosen []int) {
	channels, places := len(x.Scale.Mean), len(x.chosen)
	values, mask := slot(x.values.Data, index, x.frames*channels*places), slot(x.mask.Data, index, x.frames*channels*places)
	spans := slot(x.spans.Data, index, x.frames)
	clear(values)
	clear(mask)
	clear(spans)
	for k := range min(x.frames, len(t.Times)-first) {
		if k > 0 {
			spans[k] = float32((t.Times[first+k] - t.Times[first+k-1]) / x.FrameTime)
		}
		frame := t.Frame(first + k)
		for c := range channels {
			row := (k*channels + c) * places
			for i, p := range chosen {
				if v := frame[p*channels+c]; !missing(v) {
					values[row+i], mask[row+i] = x.Scale.Normalise(v, c), 1
				}
			}
		}
	}
	x.placeContext(slot(x.context.Data, index, len(t.Parameters)), t.Parameters)
}

// loss returns the mean square error of a field with as many values as the sample.
func (x sample) loss(field graphs.Node) graphs.Node {
	return graphs.MeanSquare(graphs.Mul(graphs.Sub(graphs.Reshape(field, graphs.Shape(x.values.Node)...), x.values.Node), x.mask.Node))
}

// A deck deals out each of count items once an epoch, in a new order each time.
type deck struct {
	seed         uint64
	purpose      string
	count, batch int
	epoch        int
	order        []int
}

func newDeck(seed uint64, purpose string, count, batch int) *deck {
	return &deck{seed: seed, purpose: purpose, count: count, batch: min(batch, count), epoch: -1}
}

// deal returns a step's batch, whose items all differ.
func (d *deck) deal(step int) []int {
	hands := d.count / d.batch
	if step/hands != d.epoch {
		d.epoch = step / hands
		d.order = graphs.Random(d.seed, d.purpose, d.epoch).Perm(d.count)
	}
	return d.order[step%hands*d.batch:][:d.batch]
}

// sharePoints reports whether all trajectories have the same points, as those on a grid do.
func sharePoints(set *datasets.Set) bool {
	first := set.Trajectories[0].Points
	return !slices.ContainsFunc(set.Trajectories, func(t datasets.Trajectory) bool {
		return len(t.Points) != len(first) || &t.Points[0] != &first[0] && !slices.Equal(t.Points, first)
	})
}
