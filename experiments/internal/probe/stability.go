package probe

import (
	"context"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/internal/forecast"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/score"
)

// A Rollout is a model's error over whole trajectories, which an average alone would flatter if a few blow up.
type Rollout struct {
	Model    string       `json:"model"`
	Observed float64      `json:"observed"`
	MSE      score.Number `json:"mse"`
	Worst    score.Number `json:"worst"` // the largest MSE of any one trajectory
}

// stability forecasts each trajectory to its end, at each rate.
func stability(ctx context.Context, subject score.Subject, set *datasets.Set, settings score.Settings) ([]Rollout, error) {
	var rollouts []Rollout
	for _, observed := range subject.Shares(settings.Observed) {
		var all forecast.Tally
		var worst score.Number
		err := subject.Pairs(ctx, set, observed, settings.Seed, func(_ int, truth datasets.Trajectory, f models.Forecast) {
			var one forecast.Tally
			one.Add(truth.Values, f.Values)
			all.Merge(one)
			worst = max(worst, score.Number(one.MSE()))
		})
		if err != nil {
			return nil, err
		}
		rollouts = append(rollouts, Rollout{subject.Kind.Name, observed, score.Number(all.MSE()), worst})
	}
	return rollouts, nil
}
