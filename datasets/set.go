package datasets

// An Axis is one spatial direction of a domain, in the data's units. The domain spans Min to Max;
// on a periodic axis the two are the same place.
type Axis struct {
	Name     string  `json:"name"`
	Min      float64 `json:"min"`
	Max      float64 `json:"max"`
	Periodic bool    `json:"periodic"`
}

// A Field is a named quantity. A scalar takes one channel, a vector one channel for each axis.
type Field struct {
	Name   string `json:"name"`
	Vector bool   `json:"vector"`
}

// A Layout describes what all trajectories of a set have in common.
type Layout struct {
	Axes       []Axis   `json:"axes"`
	Grid       []int    `json:"grid"` // points along each axis; nil for scattered points
	Fields     []Field  `json:"fields"`
	Parameters []string `json:"parameters"` // names of the scalars that each trajectory carries
}

// Dims returns the number of spatial dimensions.
func (l Layout) Dims() int { return len(l.Axes) }

// Width returns the number of channels that f takes.
func (l Layout) Width(f Field) int {
	if f.Vector {
		return l.Dims()
	}
	return 1
}

// Channels returns the number of values at one point: the fields' channels, in order.
func (l Layout) Channels() int {
	n := 0
	for _, f := range l.Fields {
		n += l.Width(f)
	}
	return n
}

// A Trajectory is a field sampled at fixed points over time. Its slices may be shared with other
// trajectories or mapped from a file, so they are read-only.
type Trajectory struct {
	Times      []float64 // [frame], increasing
	Points     []float32 // [point, axis]; on a grid the last axis runs fastest
	Values     []float32 // [frame, point, channel]; NaN where nothing was measured
	Parameters []float32 // one for each of Layout.Parameters
}

// Frame returns the values of frame k as [point, channel].
func (t Trajectory) Frame(k int) []float32 {
	size := len(t.Values) / len(t.Times)
	return t.Values[k*size : (k+1)*size]
}

// Window returns the frames from first up to, but without, last.
func (t Trajectory) Window(first, last int) Trajectory {
	size := len(t.Values) / len(t.Times)
	t.Times, t.Values = t.Times[first:last], t.Values[first*size:last*size]
	return t
}

// A Set is a list of trajectories with one layout. They may differ in their points and times.
type Set struct {
	Layout
	Trajectories []Trajectory
}

// Size returns the number of elements in an array or a grid of the given shape.
func Size(shape []int) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}
