package preflight

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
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
	if c.Given(origin.Model + ".rate") {
		return inherited, nil
	}
	return inherited, LowerRate(c, origin)
}

// tuningSlowdown divides the learning rate of a model that goes on training. At its first rate it would forget much of what it knew.
const tuningSlowdown = 3

// LowerRate gives a model that has the key rate the one for fine-tuning from an origin. An origin that was fine-tuned
// itself has it already, so the rate does not dwindle along a chain of runs.
func LowerRate(c *config.Config, origin *checkpoint.File) error {
	key := origin.Model + ".rate"
	rate, err := strconv.ParseFloat(origin.Settings[key], 64)
	if err != nil || origin.Settings["train.from"] != "" {
		return nil //nolint:nilerr // the model has no such rate
	}
	return keys.Of(c).Set(key, strconv.FormatFloat(rate/tuningSlowdown, 'g', 2, 64))
}

// Tuned returns the task of a model that starts from an origin: that of the new data, with all that the weights are tied to.
func Tuned(task models.Task, origin *checkpoint.File) models.Task {
	was := origin.Task
	task.Scale, task.Cycles, task.Layout.Inputs = was.Scale, was.Cycles, was.Layout.Inputs
	task.FrameTime = was.FrameTime
	return task
}
