package source

import (
	"context"
	"fmt"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/checkpoint"
	"github.com/fieldcast/fieldcast/experiments/internal/match"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// Reopen is [Open] for a run that may have checkpoints. It refuses files whose data is not what those
// were trained on. Generated data needs no such check, as its settings determine it.
func Reopen(ctx context.Context, log progress.Log, c *config.Config, stored map[string]*checkpoint.File) (Source, error) {
	if c.Data.Name != "" {
		return NewSolver(log, c.Data)
	}
	var how reading
	for _, kind := range models.Kinds() {
		switch file := stored[kind.Name]; {
		case file == nil || file.Settings["data.path"] == "" || how != reading{}:
		case file.Data == nil || file.Data.Version1:
			how.version1 = file.Training().Like()
		case file.Settings["train.from"] != "":
			how.tuned = new(file.Training())
		}
	}
	s, err := openFiles(log, c, how)
	if err != nil {
		return nil, err
	}
	for _, file := range stored {
		if !s.trained(ctx, file) {
			s.Close()
			return nil, fmt.Errorf("the data in %s has changed, or other data keys read it: the model was trained on %s from %s. "+
				"Give that data as data.path, score new data with data.test_path, or train anew with another --out", c.Data.Path, formats.Describe(file.Task.Layout), file.Settings["data.path"])
		}
	}
	return s, nil
}

// OpenLike is [Open] for a new run whose models start from trained ones. It reads files in those models' terms.
func OpenLike(log progress.Log, c *config.Config, training match.Training) (Source, error) {
	if c.Data.Name != "" {
		return NewSolver(log, c.Data)
	}
	return openFiles(log, c, reading{tuned: &training})
}

// trained reports whether the files may be those that a model was trained on.
func (s *files) trained(ctx context.Context, file *checkpoint.File) bool {
	if file.Data != nil {
		return file.Data.Fingerprint == s.fingerprint
	}
	task := file.Task
	set, err := s.Load(ctx, Part{solvers.Train, min(task.Trajectories, s.Count(solvers.Train)), task.Frames})
	return err == nil && match.SameTask(task, models.NewTask(set, task.Frames, task.History))
}

// Describe describes a source's data, given its training part.
func Describe(data Source, train *datasets.Set) match.Description {
	s, ok := data.(*files)
	if !ok {
		return match.Describe(train, train.Trajectories)
	}
	d := match.Describe(train, s.Trajectories)
	d.Fingerprint, d.Version1 = s.fingerprint, s.version1
	return d
}

// Identity returns the part of a description that tells a source's data from any other.
func Identity(data Source) (fingerprint string, version1 bool) {
	if s, ok := data.(*files); ok {
		return s.fingerprint, s.version1
	}
	return "", false
}
