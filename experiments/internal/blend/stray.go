package blend

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldcast/fieldcast/datasets"
)

// strayReach is how many spreads from the level of the frames seen a forecast frame may lie, as a root mean square.
const strayReach = 4

// A reach is where forecasts of one channel are expected to stay.
type reach struct{ level, radius float64 }

// newReach centres on the mean of a channel in the frames seen. Its spread is theirs or that in training, whichever is more.
func newReach(seen datasets.Trajectory, channel, channels int, spread float64) reach {
	var sum, squares, count float64
	for i := channel; i < len(seen.Values); i += channels {
		if v := float64(seen.Values[i]); !math.IsNaN(v) {
			sum, squares, count = sum+v, squares+v*v, count+1
		}
	}
	level := sum / count
	return reach{level, strayReach * max(spread, math.Sqrt(max(0, squares/count-level*level)))}
}

// holds reports whether every stride-th value of a frame, taken together, is within reach.
func (r reach) holds(frame []float32, stride int) bool {
	var excess float64
	for i := 0; i < len(frame); i += stride {
		distance := float64(frame[i]) - r.level
		excess += distance*distance - r.radius*r.radius
	}
	return excess <= 0
}

// dropStrays hands the weight of the members that are out of reach to the others: a model that is stable on validation
// may still blow up from an unusual start. If those members have half of the weight, it is the field that has moved.
func dropStrays(weights []float64, within func(member int) bool) {
	kept := make([]float64, len(weights))
	for i, weight := range weights {
		if weight > 0 && within(i) {
			kept[i] = weight
		}
	}
	if sum := floats.Sum(kept); sum > 0.5 {
		floats.ScaleTo(weights, 1/sum, kept)
	}
}
