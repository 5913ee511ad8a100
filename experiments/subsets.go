package experiments

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/fieldcast/fieldcast/experiments/config"
)

// A subset is the same run on fewer training trajectories. It is a run folder of its own, inside the main one.
func subsetFolder(dir string, size int) string { return filepath.Join(dir, fmt.Sprint("train-", size)) }

// eachSubset collects the results of the sizes in train.subsets that are below data.train.
func eachSubset(c *config.Config, do func(size int) (*Results, error)) (all []*Results, err error) {
	for _, size := range c.Train.Subsets {
		if size >= c.Data.Train {
			continue
		}
		results, err := do(size)
		if err != nil {
			return nil, err
		}
		if results != nil {
			all = append(all, results)
		}
	}
	return all, nil
}

// compareSubsets gives each subset the steps that the main run has, whether or not a budget chose them.
func (l Lab) compareSubsets(ctx context.Context, c config.Config, dir string) ([]*Results, error) {
	return eachSubset(&c, func(size int) (*Results, error) {
		l.Logf("again, on %d training trajectories", size)
		smaller := c
		smaller.Data.Train, smaller.Train.Subsets, smaller.Train.Budget = size, nil, 0
		return l.Compare(ctx, smaller, subsetFolder(dir, size))
	})
}

func (l Lab) evaluateSubsets(ctx context.Context, run *Run, dir string, overrides []string) ([]*Results, error) {
	return eachSubset(&run.Config, func(size int) (*Results, error) {
		folder, out := subsetFolder(run.name, size), ""
		if !exists(filepath.Join(folder, resultsFile)) {
			return nil, nil
		}
		smaller, err := Open(folder)
		if err != nil {
			return nil, err
		}
		if dir != "" {
			out = subsetFolder(dir, size)
		}
		return l.Evaluate(ctx, smaller, out, overrides...)
	})
}

func (r *Results) readSubsets(dir string) error {
	c, err := r.Config()
	if err != nil {
		return err
	}
	r.Subsets, err = eachSubset(&c, func(size int) (*Results, error) {
		if folder := subsetFolder(dir, size); exists(filepath.Join(folder, resultsFile)) {
			return readResults(folder)
		}
		return nil, nil
	})
	return err
}
