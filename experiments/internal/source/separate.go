package source

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/match"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// fingerprintJoin stands between the fingerprints of data.path and data.validation_path.
const fingerprintJoin = "+"

// OpenTest returns a source that has only the test split, from data.test_path, in the terms of a trained model.
func OpenTest(log progress.Log, c *config.Config, training match.Training) (Source, error) {
	s := &files{splits: map[solvers.Split][]datasets.Trajectory{}, layouts: map[solvers.Split]datasets.Layout{}}
	data, fingerprint, err := s.readSplit(log, &c.Data, solvers.Test, &c.Data.TestPath, c.Data.Test, training)
	if err != nil {
		return nil, err
	}
	if slices.Contains(strings.Split(training.Fingerprint, fingerprintJoin), fingerprint) {
		s.Close()
		return nil, errSameData(solvers.Test, data)
	}
	s.Set = data.Set
	return s, nil
}

// readSeparate reads the splits that have files of their own. Training depends on the validation file, so that
// joins the fingerprint.
func (s *files) readSeparate(log progress.Log, d *config.Data) error {
	training := match.Training{Task: models.Task{Layout: s.Layout, FrameTime: cmp.Or(s.Clock.Step, 1)}}
	trainedOn, validatedOn := s.fingerprint, ""
	if d.ValidationPath != "" {
		data, fingerprint, err := s.readSplit(log, d, solvers.Validation, &d.ValidationPath, d.Validation, training)
		if err != nil {
			return err
		}
		if fingerprint == trainedOn {
			return errSameData(solvers.Validation, data)
		}
		s.fingerprint, validatedOn = trainedOn+fingerprintJoin+fingerprint, fingerprint
	}
	if d.TestPath == "" {
		return nil
	}
	data, fingerprint, err := s.readSplit(log, d, solvers.Test, &d.TestPath, d.Test, training)
	if err == nil && (fingerprint == trainedOn || fingerprint == validatedOn) {
		return errSameData(solvers.Test, data)
	}
	return err
}

func errSameData(split solvers.Split, data *formats.Data) error {
	return fmt.Errorf("data.%s_path: %s holds the data of another split: give other data, or remove the key to split data.path", split, data.Paths[0])
}

// readSplit fills a split with the first count trajectories of a file, or all if count is 0, and makes the
// path absolute. It reads them with the keys of data.path, but for data.select.n.
func (s *files) readSplit(log progress.Log, d *config.Data, split solvers.Split, path *string, count int, training match.Training) (
	data *formats.Data, fingerprint string, err error,
) {
	options := FileOptions(*d)
	options.Path, options.Select.N = *path, ""
	if d.Name != "" {
		options.Step = 0 // that of the solver says nothing about the file
	}
	if data, err = loadLike(log, options, training); err != nil {
		return nil, "", fmt.Errorf("data.%s_path: %w", split, err)
	}
	s.open, s.layouts[split] = append(s.open, data), data.Layout
	pieces, err := cut(d, data.Trajectories)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", *path, err)
	}
	for _, record := range pieces {
		s.splits[split] = append(s.splits[split], record...)
	}
	if count > s.Count(split) {
		return nil, "", fmt.Errorf("data.%s=%d, and %s holds %d trajectories: lower it, or give 0 for all", split, count, *path, s.Count(split))
	}
	s.splits[split] = s.splits[split][:cmp.Or(count, s.Count(split))]
	*path, err = filepath.Abs(*path)
	return data, match.Fingerprint(&data.Set), err
}

// loadLike reads a file, and brings it into the terms of a model's training data.
func loadLike(log progress.Log, options formats.Options, training match.Training) (*formats.Data, error) {
	options.Like = training.Like()
	data, err := formats.Load(options)
	if err != nil {
		return nil, err
	}
	LogReading(log, options.Path, data)
	if err := training.Conform(&data.Set); err != nil {
		data.Close()
		return nil, fmt.Errorf("%s: %w", options.Path, err)
	}
	return data, nil
}
