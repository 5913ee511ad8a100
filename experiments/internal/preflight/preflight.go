// Package preflight refuses, before any work, a config that cannot be run on this machine.
package preflight

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/internal/machine"
	"github.com/fieldcast/fieldcast/experiments/internal/probe"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
	"github.com/fieldcast/fieldcast/experiments/internal/runfolder"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// Open checks a config, fills in what it leaves to the data, and returns the data. The checkpoints
// are those of the run that is being resumed, if any, and the data must be what they were trained on.
func Open(ctx context.Context, log progress.Log, c *config.Config, stored runfolder.Checkpoints) (source.Source, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	if stored.PredateValidation() {
		c.Train.Validate, c.Train.TryGrid = false, false
	}
	origins, err := Origins(c, stored)
	if err != nil {
		return nil, err
	}
	data, err := openData(ctx, log, c, stored, origins)
	if err != nil {
		return nil, err
	}
	if err := settle(ctx, log, c, data, stored, origins); err != nil {
		data.Close()
		return nil, err
	}
	return data, nil
}

func openData(ctx context.Context, log progress.Log, c *config.Config, stored, origins runfolder.Checkpoints) (source.Source, error) {
	if c.Data.Name != "" && c.Data.TestPath != "" {
		return nil, errors.New("data.test_path does not apply to training on generated data: remove it, and give it to evaluate afterwards")
	}
	trained := stored
	if len(stored) == 0 {
		trained = origins
	}
	if c.Train.From == "" || len(trained) == 0 {
		return source.Reopen(ctx, log, c, stored)
	}
	first := trained[trained.Models()[0]]
	if err := settleOrigin(c, first); err != nil {
		return nil, err
	}
	if len(stored) == 0 {
		return source.OpenLike(log, c, first.Training())
	}
	return source.Reopen(ctx, log, c, stored)
}

// settle decides on the models and their sizes, and holds them against the data.
func settle(ctx context.Context, log progress.Log, c *config.Config, data source.Source, stored, origins runfolder.Checkpoints) error {
	parts := append(source.Scored(c, data), source.Training(c, data))
	if validation := source.Whole(data, solvers.Validation); c.Train.Validate && validation.Count > 0 {
		parts = append(parts, validation)
	} else if c.Train.Validate {
		log.Printf("with no validation split, each model keeps its last weights")
	}
	if err := source.CheckParts(c, data, parts); err != nil {
		return err
	}
	if _, _, err := probe.Sources(log, c, data); err != nil {
		return err
	}
	task := source.OutlineTask(c, data)
	task.Workers = machine.Workers(c.Workers)
	if c.Train.TryGrid && c.Train.Budget > 0 && c.Train.From == "" {
		if err := addGridModel(ctx, c, data, task); err != nil {
			return err
		}
	}
	c.Train.TryGrid = false // the models now say it all
	for _, name := range c.Models {
		if c.Train.AutoSize || c.Train.From != "" {
			if err := chooseSizes(ctx, c, name, data, stored[name], origins[name]); err != nil {
				return err
			}
		}
		if err := checkModel(c, name, task); err != nil {
			return err
		}
	}
	return nil
}

func checkModel(c *config.Config, name string, task models.Task) error {
	kind, err := models.Find(name)
	if err != nil {
		return err
	}
	need, err := kind.Check(c.Settings[name], task)
	if err != nil {
		return err
	}
	job := []string{name, "with"}
	for _, key := range keys.Of(c).In(name).Changed(keys.Of(new(config.Defaults()))) {
		job = append(job, key.Name+"="+key.String())
	}
	return machine.CheckMemory(strings.TrimSuffix(strings.Join(job, " "), " with"), need, fmt.Sprintf("lower the sizes under %q, or data.train", name))
}
