package datasets

import (
	"fmt"
	"slices"
)

// An Input names a scalar quantity that models read and never forecast, such as terrain or a forcing.
// A vector is one Input for each of its components.
type Input struct {
	Name    string `json:"name"`
	Unit    string `json:"unit,omitempty"`
	Static  bool   `json:"static,omitempty"`  // the same at all times
	Uniform bool   `json:"uniform,omitempty"` // the same at all points
}

// Known holds the values of a layout's Inputs. It has its own times and points, so it stays whole when
// a trajectory is cut to some frames or thinned to some points, and it reaches into the times to forecast.
type Known struct {
	Times  []float64   // increasing, on the trajectory's clock; nil if every input is static
	Points []float32   // [point, axis], as Trajectory.Points; nil if every input is uniform
	Values [][]float32 // [input][time, point], with one time if it is static and one point if it is uniform; NaN where unknown
}

// Check reports whether k has the shapes that the layout's Inputs call for.
func (k Known) Check(l Layout) error {
	for i, input := range l.Inputs {
		times, points := len(k.Times), len(k.Points)/l.Dims()
		if input.Static {
			times = 1
		}
		if input.Uniform {
			points = 1
		}
		switch {
		case i >= len(k.Values) || len(k.Values[i]) == 0:
			return fmt.Errorf("the known input %s is not given", input.Name)
		case len(k.Values[i]) != times*points || len(k.Points)%l.Dims() != 0:
			return fmt.Errorf("the known input %s has %d values for %d times and %d points", input.Name, len(k.Values[i]), times, points)
		}
	}
	return nil
}

// At sets dst [point] to an input at time t. It is linear between Times, and constant beyond them.
func (k Known) At(dst []float32, input int, t float64) {
	values, size := k.Values[input], len(dst)
	next, exact := slices.BinarySearch(k.Times, t)
	if times := len(values) / size; exact || next == 0 || next >= times {
		copy(dst, values[min(next, times-1)*size:])
		return
	}
	share := float32((t - k.Times[next-1]) / (k.Times[next] - k.Times[next-1]))
	for p, before := range values[(next-1)*size:][:size] {
		dst[p] = before + share*(values[next*size+p]-before)
	}
}
