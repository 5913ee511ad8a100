// Package preflight refuses, before any work, a config that cannot be run on this machine.
package preflight

import (
	"context"
	"fmt"
	"strings"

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
	data, err := source.Reopen(ctx, log, c, stored)
	if err != nil {
		return nil, err
	}
	training := source.Training(c, data)
	if err := source.CheckParts(c, data, append(source.Scored(c, data), training)); err != nil {
		return nil, err
	}
	if _, _, err := probe.Sources(log, c, data); err != nil {
		return nil, err
	}
	layout, _ := data.Outline()
	task := models.Task{Layout: layout, Trajectories: training.Count, Frames: training.Frames, History: c.Data.History, Workers: machine.Workers(c.Workers)}
	for _, name := range c.Models {
		if c.Train.AutoSize {
			if err := autoSize(ctx, c, name, data, stored[name]); err != nil {
				return nil, err
			}
		}
		if err := checkModel(c, name, task); err != nil {
			return nil, err
		}
	}
	return data, nil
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
