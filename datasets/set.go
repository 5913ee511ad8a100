package datasets

// A Trajectory is a field sampled at fixed points over time. Its slices may be shared with other
// trajectories or mapped from a file, so they are read-only.
type Trajectory struct {
	Times      []float64 // [frame], increasing; Layout.Clock says what they mean
	Points     []float32 // [point, axis], from Axis.Origin; on a grid the last axis runs fastest
	Values     []float32 // [frame, point, channel], from Layout.Offsets; NaN where nothing was measured
	Parameters []float32 // one for each of Layout.Parameters
	Known      Known     // the values of Layout.Inputs
}

// Frame returns the values of frame k as [point, channel].
func (t Trajectory) Frame(k int) []float32 {
	size := len(t.Values) / len(t.Times)
	return t.Values[k*size : (k+1)*size]
}

// Window returns the frames from first up to, but without, last. Known stays whole.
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
