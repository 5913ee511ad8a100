package models

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs"
)

// A space converts between the data's units and a continuous model's, in which the domain lies in
// [-1, 1] on each axis, values have unit size and frames are about 1 apart.
type space struct {
	Task
	centre, unit []float64 // [axis]: x = centre + unit * the model's coordinate
	reach        []float64 // [axis]: half of the domain's length, for the model
	periodic     []bool
}

// newSpace stretches each axis to [-1, 1] or, if rigid, all axes alike, so that angles are kept.
func newSpace(task Task, rigid bool) space {
	sp, longest := space{Task: task}, 0.0
	sp.Workers = max(1, sp.Workers)
	for _, axis := range task.Layout.Axes {
		longest = max(longest, (axis.Max-axis.Min)/2)
	}
	for _, axis := range task.Layout.Axes {
		half := (axis.Max - axis.Min) / 2
		unit := half
		if rigid {
			unit = longest
		}
		sp.centre, sp.unit = append(sp.centre, axis.Min+half), append(sp.unit, unit)
		sp.reach, sp.periodic = append(sp.reach, half/unit), append(sp.periodic, axis.Periodic)
	}
	return sp
}

func (sp space) count(points []float32) int { return len(points) / len(sp.centre) }

// placePoints sets dst [axis, place] to the chosen points. Places that are left over get 0.
func (sp space) placePoints(dst, points []float32, chosen []int) {
	dims := len(sp.centre)
	places := len(dst) / dims
	clear(dst)
	for axis, centre := range sp.centre {
		for i, p := range chosen {
			dst[axis*places+i] = float32((float64(points[p*dims+axis]) - centre) / sp.unit[axis])
		}
	}
}

// placeContext sets dst to a trajectory's parameters.
func (sp space) placeContext(dst, parameters []float32) {
	for i, v := range parameters {
		dst[i] = (v - sp.Scale.ParameterMean[i]) / sp.Scale.ParameterSpread[i]
	}
}

// newContext returns a port [batch, parameter], whose node is nil if the data has no parameters.
func (sp space) newContext(s graphs.Scope, batch int) graphs.Port {
	if len(sp.Layout.Parameters) == 0 {
		return graphs.Port{}
	}
	return s.Input(batch, len(sp.Layout.Parameters))
}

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
				if v := frame[p*channels+c]; !math.IsNaN(float64(v)) {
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

// slot returns the index-th stretch of the given size.
func slot(data []float32, index, size int) []float32 { return data[index*size:][:size] }

// indices returns first, first+1, ... up to, but without, last.
func indices(first, last int) []int {
	all := make([]int, last-first)
	for i := range all {
		all[i] = first + i
	}
	return all
}

// roundUp pads a count by at most a quarter, so that similar counts can share a plan.
func roundUp(n int) int {
	step := 16
	for 8*step <= n {
		step *= 2
	}
	return (n + step - 1) / step * step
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

// plans keeps what was compiled for each shape.
type plans[Shape comparable, Compiled any] map[Shape]Compiled

func (p plans[Shape, Compiled]) get(shape Shape, compile func() (Compiled, error)) (Compiled, error) {
	if compiled, ok := p[shape]; ok {
		return compiled, nil
	}
	compiled, err := compile()
	if err == nil {
		if len(p) >= 8 { // a bound on memory
			clear(p)
		}
		p[shape] = compiled
	}
	return compiled, err
}
