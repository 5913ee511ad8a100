package source

import (
	"context"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// Training returns all that a model may learn from.
func Training(c *config.Config, data Source) Part {
	part := Whole(data, solvers.Train)
	if !IsRecord(data) {
		_, frames := data.Outline()
		part.Frames = min(part.Frames, Supervised(&c.Data, frames))
	}
	return part
}

// LoadTraining returns the training part, uncut, and its task.
func LoadTraining(ctx context.Context, c *config.Config, data Source) (*datasets.Set, models.Task, error) {
	part := Training(c, data)
	set, err := data.Load(ctx, part)
	if err != nil {
		return nil, models.Task{}, err
	}
	task := models.NewTask(set, part.Frames, c.Data.History)
	task.Seed = c.Seed
	return set, task, nil
}

// Examples turns what [LoadTraining] returns into what a model other than a baseline learns from: for a
// record, its overlapping windows. The scale stays that of the record, in which each frame counts once.
func Examples(c *config.Config, data Source, set *datasets.Set, task models.Task) (*datasets.Set, models.Task) {
	if IsRecord(data) {
		set = &datasets.Set{Layout: set.Layout, Trajectories: windows(set.Trajectories[0], c.Data.Supervised, c.Data.History)}
		task.Trajectories, task.Frames = len(set.Trajectories), c.Data.Supervised
	}
	return set, task
}

// LoadExamples is [LoadTraining] followed by [Examples].
func LoadExamples(ctx context.Context, c *config.Config, data Source) (*datasets.Set, models.Task, error) {
	set, task, err := LoadTraining(ctx, c, data)
	if err == nil {
		set, task = Examples(c, data, set, task)
	}
	return set, task, err
}

// OutlineTask returns the task of [LoadExamples] without its scale, and without generating any data.
func OutlineTask(c *config.Config, data Source) models.Task {
	layout, _ := data.Outline()
	part := Training(c, data)
	task := models.Task{Layout: layout, Trajectories: part.Count, Frames: part.Frames, History: c.Data.History}
	if s, ok := data.(*files); ok {
		task.Gaps = models.FindGaps(s.splits[solvers.Train], layout.Channels())
		_, task = Examples(c, data, &datasets.Set{Trajectories: s.splits[solvers.Train]}, task)
	}
	return task
}
