package experiments

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/fieldcast/fieldcast/datasets/disk"
	"github.com/fieldcast/fieldcast/experiments/internal/choice"
	"github.com/fieldcast/fieldcast/experiments/internal/runfolder"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/internal/train"
)

// refit lets a record's models and baselines learn from its validation split too, once the choices have been made:
// those frames are the latest, and the most like what is to come. The run keeps the earlier weights beside the new.
func (l Lab) refit(ctx context.Context, run *Run, data source.Source) error {
	record := source.ThroughValidation(data)
	if record == nil || run.choice.Ranking == nil {
		return nil
	}
	dir := choice.RefitDir(run.name)
	if err := errors.Join(os.MkdirAll(dir, 0o755), disk.RemoveLeftovers(dir)); err != nil {
		return err
	}
	begun, err := runfolder.ReadCheckpoints(os.DirFS(dir), dir)
	if err != nil {
		return err
	}
	for _, name := range run.checkpoints.Models() {
		if chosen := run.checkpoints[name]; chosen.Finished() && (begun[name] == nil || !begun[name].Finished()) {
			if err := train.Refit(ctx, l.log(), run.Config, dir, data, chosen, begun[name]); err != nil {
				return err
			}
		}
	}
	run.choice.Refits, err = choice.ReadRefits(run.name)
	return err
}

// dropRefit removes the refit of a model that is about to be trained, as it would be that of other weights.
func dropRefit(dir, model string) error {
	if err := os.Remove(runfolder.CheckpointPath(choice.RefitDir(dir), model)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// beforeRefit returns the run as it was chosen. Only then is the validation split new to its models,
// and fit for scoring or calibrating them.
func (r *Run) beforeRefit() *Run {
	chosen := *r
	chosen.choice.Refits = nil
	return &chosen
}
