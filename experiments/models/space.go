package models

import (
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
