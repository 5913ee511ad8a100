package blend

import (
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// persistence names the baseline that the recent mean is made with.
const persistence = "persistence"

// recentMean is persistence of the mean of the frames seen. Where frames scatter about a level that drifts,
// it has less of their noise than the last one alone, and follows a drift that no training has seen.
type recentMean struct{ models.Model }

func (m recentMean) Forecast(requests []models.Request) ([]models.Forecast, error) {
	requests = slices.Clone(requests)
	for i := range requests {
		requests[i].Seen = endingInMean(requests[i].Seen)
	}
	return m.Model.Forecast(requests)
}

// endingInMean returns a copy of a trajectory in whose last frame each value is the mean of those measured at its point.
func endingInMean(t datasets.Trajectory) datasets.Trajectory {
	t.Values = slices.Clone(t.Values)
	last := t.Frame(len(t.Times) - 1)
	for i := range last {
		var sum, count float32
		for j := i; j < len(t.Values); j += len(last) {
			if v := t.Values[j]; !math.IsNaN(float64(v)) {
				sum, count = sum+v, count+1
			}
		}
		last[i] = sum / count // NaN where nothing was measured
	}
	return t
}
