package match

import (
	"cmp"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
)

// A Mask marks where training never had a value, as on the land of an ocean model.
type Mask struct {
	Points []float32 `json:"points,omitempty"` // [point, axis]: the scattered points that have a mark; nil on a grid
	Bits   []byte    `json:"bits"`             // [point, channel], the lowest bit first
}

// NewMask marks the NaNs of a frame on a grid. It returns nil if there are none.
func NewMask(frame []float32) *Mask {
	if !slices.ContainsFunc(frame, missing) {
		return nil
	}
	m := &Mask{Bits: make([]byte, (len(frame)+7)/8)}
	for i, v := range frame {
		if missing(v) {
			m.Bits[i/8] |= 1 << (i % 8)
		}
	}
	return m
}

// findMask returns the mask of a set whose trajectories share their points, or nil.
func findMask(set *datasets.Set) *Mask {
	points, channels := set.Trajectories[0].Points, set.Channels()
	counts := make([]int, len(points)/set.Dims()*channels) // of the trajectories that measure each [point, channel]
	for _, t := range set.Trajectories {
		if !slices.Equal(t.Points, points) {
			return nil
		}
		for i := range counts {
			for k := i; k < len(t.Values); k += len(counts) {
				if !missing(t.Values[k]) {
					counts[i]++
					break
				}
			}
		}
	}
	frame := make([]float32, len(counts))
	for c := range channels {
		var never, sometimes, measured float64
		for i := c; i < len(counts); i += channels {
			never, sometimes, measured = never+float64(1-min(1, counts[i])), sometimes+float64(min(1, counts[i])), measured+float64(counts[i])
		}
		// Sensors that are placed at random leave some points out by chance, and those are no land.
		n := float64(len(set.Trajectories))
		byChance := (never + sometimes) * math.Pow(1-measured/(n*max(1, sometimes)), n)
		for i := c; i < len(counts) && byChance < never/10; i += channels {
			if counts[i] == 0 {
				frame[i] = float32(math.NaN())
			}
		}
	}
	if set.Grid != nil {
		return NewMask(frame)
	}
	var marked, values []float32
	for p := range len(frame) / channels {
		if at := frame[p*channels:][:channels]; slices.ContainsFunc(at, missing) {
			marked, values = append(marked, points[p*set.Dims():][:set.Dims()]...), append(values, at...)
		}
	}
	m := NewMask(values)
	if m != nil {
		m.Points = marked
	}
	return m
}

// masked returns the places in a frame at the given points, [point, channel], that the mask covers.
// On a grid it covers whole cells.
func (tr Training) masked(points []float32) (places []int) {
	if tr.Mask == nil {
		return nil
	}
	dims, channels := tr.Layout.Dims(), tr.Layout.Channels()
	key := func(point []float32) (k [3]float32) {
		copy(k[:], point)
		return k
	}
	scattered := map[[3]float32]int{}
	for p := range len(tr.Mask.Points) / dims {
		scattered[key(tr.Mask.Points[p*dims:][:dims])] = p
	}
	for p := range len(points) / dims {
		point := points[p*dims:][:dims]
		site, found := scattered[key(point)]
		for a, line := range tr.Lines {
			site, found = site*len(line)+nearest(tr.Layout.Axes[a], line, point[a]), true
		}
		for c := 0; c < channels && found; c++ {
			if bit := site*channels + c; tr.Mask.Bits[bit/8]>>(bit%8)&1 == 1 {
				places = append(places, p*channels+c)
			}
		}
	}
	return places
}

// nearest returns the index of the point of a line, rising or falling, that is closest to x.
func nearest(axis datasets.Axis, line []float32, x float32) int {
	distance := func(i int) float64 { return math.Abs(float64(line[i] - x)) }
	if period := axis.Max - axis.Min; axis.Periodic {
		x -= float32(period * math.Floor((float64(x)-axis.Min)/period))
		distance = func(i int) float64 { return math.Abs(math.Remainder(float64(line[i]-x), period)) }
	}
	last := len(line) - 1
	direction := cmp.Compare(line[last], line[0])
	i, _ := slices.BinarySearchFunc(line, x, func(a, b float32) int { return direction * cmp.Compare(a, b) })
	return slices.MinFunc([]int{max(0, i-1), min(i, last), 0, last}, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
}

// fill sets the given places of each frame of a trajectory.
func fill(t datasets.Trajectory, places []int, value float32) {
	for k := range t.Times {
		frame := t.Frame(k)
		for _, i := range places {
			frame[i] = value
		}
	}
}
