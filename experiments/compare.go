package experiments

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/budget"
	"github.com/fieldcast/fieldcast/experiments/internal/folder"
	"github.com/fieldcast/fieldcast/experiments/internal/machine"
	"github.com/fieldcast/fieldcast/experiments/internal/match"
	"github.com/fieldcast/fieldcast/experiments/internal/preflight"
	"github.com/fieldcast/fieldcast/experiments/internal/runfolder"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/internal/train"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/baseline"
)

// Compare trains a config's models in a folder, scores them and writes the results there. It resumes
// the models that were stopped and reuses the finished ones, and refuses a folder whose models were
// trained under other settings or on other data. When ctx ends, it saves a checkpoint and returns the cause.
func (l Lab) Compare(ctx context.Context, c config.Config, dir string) (*Results, error) {
	watch := machine.Start()
	stored, err := runfolder.ReadCheckpoints(os.DirFS(dir), dir)
	if err != nil {
		return nil, err
	}
	data, err := preflight.Open(ctx, l.log(), &c, stored)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	lock, err := folder.Lock(dir)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if err := budget.SetSteps(ctx, l.log(), &c, dir, data); err != nil {
		return nil, err
	}
	checkpoints, err := runfolder.Claim(c, dir)
	if err != nil {
		return nil, err
	}
	if err := l.copyFromDonors(&c, dir, data, checkpoints); err != nil {
		return nil, err
	}
	if err := l.trainAll(ctx, &c, dir, data, checkpoints); err != nil {
		return nil, err
	}
	subsets, err := l.compareSubsets(ctx, c, dir)
	if err != nil {
		return nil, err
	}
	// Score what was saved rather than what is in memory, so that `evaluate` prints the same table.
	run := &Run{Config: c, name: dir}
	if run.checkpoints, err = runfolder.ReadCheckpoints(os.DirFS(dir), dir); err != nil {
		return nil, err
	}
	if err := l.choose(ctx, run, data); err != nil {
		return nil, err
	}
	if err := l.refit(ctx, run, data); err != nil {
		return nil, err
	}
	found, err := l.scoreRun(ctx, run, data, dir, watch, 0)
	if err == nil {
		found.Subsets = subsets
	}
	return found, err
}

// copyFromDonors copies into a folder the models that it lacks and that a donor has finished.
func (l Lab) copyFromDonors(c *config.Config, dir string, data source.Source, checkpoints runfolder.Checkpoints) (err error) {
	fingerprint, version1 := source.Identity(data)
	for _, name := range toTrain(c) {
		for _, donor := range l.Donors {
			if checkpoints[name] == nil && err == nil && !version1 {
				checkpoints[name], err = runfolder.CopyFinished(c, fingerprint, name, donor, dir)
			}
		}
	}
	return err
}

// trainAll finishes each of the config's models, and the baselines, that is not finished yet.
func (l Lab) trainAll(ctx context.Context, c *config.Config, dir string, data source.Source, checkpoints runfolder.Checkpoints) error {
	names := slices.DeleteFunc(toTrain(c), func(name string) bool {
		return checkpoints[name] != nil && checkpoints[name].Finished()
	})
	if len(names) == 0 {
		return nil
	}
	origins, err := preflight.Origins(c, checkpoints)
	if err != nil {
		return err
	}
	whole, task, err := source.LoadTraining(ctx, c, data)
	if err != nil {
		return err
	}
	description := source.Describe(data, whole)
	for _, name := range names {
		job := train.Job{Model: name, Data: data, Set: whole, Training: match.Training{Task: task, Description: description}, Resume: checkpoints[name], Origin: origins[name]}
		if kind, _ := models.Find(name); !kind.Baseline {
			job.Set, job.Training.Task = source.Examples(c, data, whole, task)
		}
		if job.Origin != nil {
			job.Training.Task = preflight.Tuned(job.Training.Task, job.Origin)
		}
		if job.Resume != nil && c.Train.From == "" && !match.SameTask(job.Resume.Task, task) {
			return fmt.Errorf("%s holds a run that began on other data: choose another --out, or delete the old one", dir)
		}
		if err := dropRefit(dir, name); err != nil {
			return err
		}
		if err := train.Finish(ctx, l.log(), c, dir, job); err != nil {
			return err
		}
	}
	return nil
}

// toTrain returns a config's models and the baselines that go with them. The strong ones come with validation.
func toTrain(c *config.Config) []string {
	return slices.DeleteFunc(withBaselines(c.Models), func(name string) bool {
		return baseline.Strong(name) && !c.Train.Validate && !slices.Contains(c.Models, name)
	})
}

// withBaselines returns the names followed by those of the baselines that they lack.
func withBaselines(names []string) []string {
	names = slices.Clone(names)
	for _, kind := range models.Kinds() {
		if kind.Baseline && !slices.Contains(names, kind.Name) {
			names = append(names, kind.Name)
		}
	}
	return names
}
