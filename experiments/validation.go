package experiments

import (
	"context"
	"slices"

	"github.com/fieldcast/fieldcast/experiments/internal/choice"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/score"
)

// choose ranks all the finished models in a run's folder on validation, and records the outcome there.
func (l Lab) choose(ctx context.Context, run *Run, data source.Source) error {
	if !run.Config.Train.Validate {
		return nil
	}
	set, settings, err := choice.Cases(ctx, data, run.Config.Score)
	if set == nil || err != nil {
		return err
	}
	stored, err := Open(run.name) // which has the settings of the models that this config does not name
	if err != nil {
		return err
	}
	var subjects []score.Subject
	for _, name := range stored.Config.Models {
		if stored.checkpoints[name].Finished() {
			subject, err := stored.beforeRefit().restore(name)
			if err != nil {
				return err
			}
			subjects = append(subjects, subject)
		}
	}
	if run.choice, err = choice.Make(ctx, subjects, set, settings, source.IsRecord(data)); err != nil {
		return err
	}
	run.Config.Settings = stored.Config.Settings
	l.log().Printf("errors on validation, of which predict takes the least: %s", run.choice)
	return run.choice.Save(run.name)
}

// calibrate gives some of the run's subjects the bands that they had before their refit, under other score settings.
func (r *Run) calibrate(ctx context.Context, settings score.Settings, data source.Source, subjects []score.Subject) (err error) {
	chosen := slices.Clone(subjects)
	for i := 0; i < len(chosen) && len(r.choice.Refits) > 0; i++ {
		if chosen[i], err = r.beforeRefit().Model(chosen[i].Kind.Name); err != nil {
			return err
		}
	}
	err = calibrate(ctx, settings, data, chosen)
	for i := range subjects {
		subjects[i].Bands = chosen[i].Bands
	}
	return err
}

// calibrate gives the subjects bands for the run's score settings, or none if the data has no validation split.
func calibrate(ctx context.Context, settings score.Settings, data source.Source, subjects []score.Subject) error {
	set, settings, err := choice.Cases(ctx, data, settings)
	for i := 0; i < len(subjects) && err == nil; i++ {
		if subjects[i].Bands = nil; set != nil {
			subjects[i].Bands, err = score.Calibrate(ctx, subjects[i], set, settings)
		}
	}
	return err
}

// sameReadings reports whether models are shown the same, and asked for the same, under both settings.
func sameReadings(a, b score.Settings) bool {
	return a.Protocol == b.Protocol && a.Horizon == b.Horizon && a.Noise == b.Noise && a.Window == b.Window && slices.Equal(a.Observed, b.Observed)
}
