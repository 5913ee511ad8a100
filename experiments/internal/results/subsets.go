package results

import (
	"fmt"
	"path/filepath"

	"github.com/fieldcast/fieldcast/experiments/config"
)

// SubsetFolder returns the folder of the same run on fewer training trajectories, inside the main one.
func SubsetFolder(dir string, size int) string { return filepath.Join(dir, fmt.Sprint("train-", size)) }

// EachSubset collects the results of the sizes in train.subsets that are below data.train.
func EachSubset(c *config.Config, do func(size int) (*Results, error)) (all []*Results, err error) {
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

func (r *Results) readSubsets(dir string) error {
	c, err := r.Config()
	if err != nil {
		return err
	}
	r.Subsets, err = EachSubset(&c, func(size int) (*Results, error) {
		if subset := SubsetFolder(dir, size); In(subset) {
			return readResults(subset)
		}
		return nil, nil
	})
	return err
}
