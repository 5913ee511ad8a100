package score

import (
	"context"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// A Rollout is a model's error over whole trajectories, which an average alone would flatter if a few blow up.
type Rollout struct {
	Model    string  `json:"model"`
	Observed float64 `json:"observed"`
	MSE      Number  `json:"mse"`
	Worst    Number  `json:"worst"` // the largest MSE of any one trajectory
}

// Stability forecasts each trajectory to its end, at each rate.
func Stability(ctx context.Context, subject Subject, set *datasets.Set, settings Settings) ([]Rollout, error) {
	var rollouts []Rollout
	for _, observed := range subject.Rates(settings) {
		var all tally
		var worst Number
		err := subject.Pairs(ctx, set, observed, settings.Seed, func(_ int, truth datasets.Trajectory, f models.Forecast) {
			var one tally
			one.add(truth.Values, f.Values)
			all.merge(one)
			worst = max(worst, one.mse())
		})
		if err != nil {
			return nil, err
		}
		rollouts = append(rollouts, Rollout{subject.Kind.Name, observed, all.mse(), worst})
	}
	return rollouts, nil
}
