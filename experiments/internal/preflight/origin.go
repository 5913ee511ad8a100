package preflight

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/checkpoint"
	"github.com/fieldcast/fieldcast/experiments/internal/folder"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/internal/runfolder"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// Origins returns the checkpoints of train.from for the config's models that have none of their own yet.
// Once all have, the run no longer needs them.
func Origins(c *config.Config, stored runfolder.Checkpoints) (runfolder.Checkpoints, error) {
	names := slices.DeleteFunc(slices.Clone(c.Models), func(name string) bool {
		kind, _ := models.Find(name) // the config is valid
		return kind.Baseline || stored[name] != nil
	})
	if c.Train.From == "" || len(names) == 0 {
		return nil, nil
	}
	found, _, err := runfolder.Find(c.Train.From)
	if err != nil {
		return nil, fmt.Errorf("train.from: %w", err)
	}
	origins := runfolder.Checkpoints{}
	for _, name := range names {
		if origins[name] = found[name]; found[name] == nil {
			return nil, fmt.Errorf("train.from: %s holds no trained %s: choose models from %s", c.Train.From, name, strings.Join(found.Models(), ", "))
		}
	}
	return origins, nil
}

// settleOrigin makes train.from independent of the working folder, and takes over the history of its models.
func settleOrigin(c *config.Config, trained *checkpoint.File) (err error) {
	if c.Given("data.history") && c.Data.History != trained.Task.History {
		return fmt.Errorf("data.history=%d, and the models of train.from start from %d frames: remove the key", c.Data.History, trained.Task.History)
	}
	if c.Data.History = trained.Task.History; folder.Exists(c.Train.From) {
		c.Train.From, err = filepath.Abs(c.Train.From)
	}
	return err
}

// augmentationKeys state symmetries of one PDE, which other data need not have.
var augmentationKeys = []string{"augment", "turns", "glide"}

// inherit gives a model the settings of its origin that are not given, and returns their keys.
func inherit(c *config.Config, origin *checkpoint.File, layout datasets.Layout) ([]string, error) {
	was := origin.Task.Layout
	sameAxis := func(a, b datasets.Axis) bool { return a.Periodic == b.Periodic && a.Min == b.Min && a.Max == b.Max }
	if layout.Channels() != was.Channels() || len(layout.Parameters) != len(was.Parameters) || !slices.EqualFunc(layout.Axes, was.Axes, sameAxis) {
		return nil, fmt.Errorf("train.from: the data has %s, and %s was trained on %s: it needs the same fields and domain",
			formats.Describe(layout), origin.Model, formats.Describe(was))
	}
	trained, err := config.FromValues(origin.Settings)
	if err != nil {
		return nil, err
	}
	inherited := []string{}
	for _, key := range keys.Of(&trained).In(origin.Model) {
		otherPhysics := trained.Data.Name != c.Data.Name && slices.Contains(augmentationKeys, strings.TrimPrefix(key.Name, origin.Model+"."))
		if c.Given(key.Name) || otherPhysics {
			continue
		}
		if err := keys.Of(c).Set(key.Name, key.String()); err != nil {
			return nil, err
		}
		inherited = append(inherited, key.Name)
	}
	return inherited, nil
}

// Tuned returns the task of a model that starts from an origin: that of the new data, with all that the weights are tied to.
func Tuned(task models.Task, origin *checkpoint.File) models.Task {
	was := origin.Task
	task.Scale, task.Cycles, task.Layout.Inputs = was.Scale, was.Cycles, was.Layout.Inputs
	task.FrameTime = was.FrameTime
	return task
}
