package experiments

import (
	"context"

	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/results"
)

// compareSubsets gives each subset the steps and the sizes of the main run, however those were chosen.
func (l Lab) compareSubsets(ctx context.Context, c config.Config, dir string) ([]*Results, error) {
	return results.EachSubset(&c, func(size int) (*Results, error) {
		l.log().Printf("again, with data.train=%d", size)
		smaller := c
		smaller.Data.Train, smaller.Train.Subsets, smaller.Train.Budget, smaller.Train.AutoSize = size, nil, 0, false
		return l.Compare(ctx, smaller, results.SubsetFolder(dir, size))
	})
}

func (l Lab) evaluateSubsets(ctx context.Context, run *Run, dir string, overrides []string) ([]*Results, error) {
	return results.EachSubset(&run.Config, func(size int) (*Results, error) {
		subset, out := results.SubsetFolder(run.name, size), ""
		if !results.In(subset) {
			return nil, nil
		}
		smaller, err := Open(subset)
		if err != nil {
			return nil, err
		}
		if dir != "" {
			out = results.SubsetFolder(dir, size)
		}
		return l.Evaluate(ctx, smaller, out, overrides...)
	})
}
