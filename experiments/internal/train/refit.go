package train

import (
	"context"
	"errors"
	"path/filepath"
	"strconv"

	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/checkpoint"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/internal/preflight"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// RefitShare bounds a refit to 1/RefitShare of the steps of the training before it.
const RefitShare = 8

// minRefit is the fewest steps for which a refit is worth its checks.
const minRefit = 10

// Refit trains a finished model on [source.ThroughValidation], in a folder of its own, where resume is its checkpoint or nil.
//
// A baseline is fitted anew. A model is fine-tuned for half as many steps as led to its best weights, since nothing is held
// out that would show it overfitting. Its checks only guard against harm. One without the key steps is left as it is.
func Refit(ctx context.Context, log progress.Log, c config.Config, dir string, data source.Source, chosen, resume *checkpoint.File) error {
	name, record := chosen.Model, source.ThroughValidation(data)
	job := Job{Model: name, Data: data, Set: record, Training: chosen.Training(), Resume: resume}
	if kind, _ := models.Find(name); kind.Baseline {
		job.Training.Frames = len(record.Trajectories[0].Times)
		return Finish(ctx, log, &c, dir, job)
	}
	if _, ok := chosen.Settings[name+".steps"]; !ok || chosen.Kept == nil {
		return nil
	}
	steps := min(*chosen.Kept/2, chosen.Steps/RefitShare)
	if steps < minRefit {
		return nil
	}
	keys.Of(&c).Unshare()
	if err := errors.Join(keys.Of(&c).Set(name+".steps", strconv.Itoa(steps)), preflight.LowerRate(&c, chosen)); err != nil {
		return err
	}
	log.Printf("%s: going on to learn from the validation frames too", name)
	c.Train.From, job.Origin = filepath.Dir(dir), chosen
	job.Set, job.Training.Task = source.Examples(&c, data, record, chosen.Task)
	return Finish(ctx, log, &c, dir, job)
}
