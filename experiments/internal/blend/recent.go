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
		requests[i].Seen = meanFrame(requests[i].Seen)
	}
	return m.Model.Forecast(requests)
}

// meanFrame returns a trajectory's last frame with each value replaced by the mean of those measured at its point.
func meanFrame(t datasets.Trajectory) datasets.Trajectory {
	mean := t.Window(len(t.Times)-1, len(t.Times))
	mean.Values = make([]float32, len(mean.Values))
	counts := make([]float32, len(mean.Values))
	for k := range t.Times {
		for i, v := range t.Frame(k) {
			if !math.IsNaN(float64(v)) {
				mean.Values[i] += v
				counts[i]++
			}
		}
	}
	for i, count := range counts {
		mean.Values[i] /= count // NaN where nothing was measured
	}
	return mean
}
