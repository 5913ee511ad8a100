package preflight

import (
	"context"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// gridModel is the one that train.try_grid adds.
const gridModel = "fno"

// addGridModel adds a grid model to the config's models, if the data suits one and the machine can hold it.
func addGridModel(ctx context.Context, c *config.Config, data source.Source, task models.Task) error {
	if slices.Contains(c.Models, gridModel) || checkModel(c, gridModel, task) != nil {
		return nil //nolint:nilerr // a model that was not asked for need not suit
	}
	set, task, err := source.LoadTraining(ctx, c, data)
	if err != nil || !suitsGrid(set, task) {
		return err
	}
	c.Models = append(slices.Clip(c.Models), gridModel)
	// Between walls, and in one record of a real place, the dynamics differ from point to point.
	walled := slices.ContainsFunc(task.Layout.Axes, func(a datasets.Axis) bool { return !a.Periodic })
	if key := gridModel + ".positions"; walled && !c.Given(key) {
		return keys.Of(c).Set(key, "true")
	}
	return nil
}

// suitsGrid reports whether all trajectories share a grid, and most frames are evenly spaced.
func suitsGrid(set *datasets.Set, task models.Task) bool {
	const tolerance = 0.02
	if task.Lines == nil {
		return false
	}
	var even, all int
	for _, t := range set.Trajectories {
		if !slices.Equal(t.Points, set.Trajectories[0].Points) {
			return false
		}
		for k := task.History; k < len(t.Times); k++ {
			if all++; math.Abs((t.Times[k]-t.Times[k-task.History])/task.FrameTime-float64(task.History)) < tolerance {
				even++
			}
		}
	}
	return 2*even > all
}
