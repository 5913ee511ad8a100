package experiments

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/score"
)

// Evaluate scores a run again, generating only the trajectories that it scores. The overrides may
// change what is scored but not what was trained. If dir is not empty, the results are written there.
func (l Lab) Evaluate(ctx context.Context, run *Run, dir string, overrides ...string) (*Results, error) {
	watch := startStopwatch()
	c, err := run.Config.With(overrides...)
	if err != nil {
		return nil, err
	}
	trained := run.Config.Keys()
	for i, key := range c.Keys() {
		if key.String() != trained[i].String() && !config.Scores(key.Name) {
			return nil, fmt.Errorf("%s was fixed at %s by training: evaluate takes models, workers, score.*, data.test, data.test_seed, data.frames and data.path",
				key.Name, trained[i])
		}
	}
	run = &Run{c, run.name, run.checkpoints}
	for _, name := range c.Models {
		if run.checkpoints[name] == nil {
			_, err := run.Model(name)
			return nil, err
		}
	}
	data, err := l.openSource(&c)
	if err != nil {
		return nil, err
	}
	defer release(data)
	if err := checkParts(&c, data, scoredParts(&c, data)); err != nil {
		return nil, err
	}
	if _, _, err := l.probeSources(&c, data); err != nil {
		return nil, err
	}
	if dir != "" {
		lock, err := lockFolder(dir)
		if err != nil {
			return nil, err
		}
		defer lock.Close()
		if err := claimResults(&c, dir, func(was *config.Config) { was.Models, was.Workers = c.Models, c.Workers }); err != nil {
			return nil, err
		}
	}
	results, err := l.finish(ctx, run, data, dir, watch, c.Score.Equivariance)
	if err == nil {
		results.Subsets, err = l.evaluateSubsets(ctx, run, dir, overrides)
	}
	return results, err
}

// claimResults refuses a folder whose results come from other settings than c, once forgive has
// made those that do not matter the same.
func claimResults(c *config.Config, dir string, forgive func(was *config.Config)) error {
	if !exists(filepath.Join(dir, resultsFile)) {
		return nil
	}
	old, err := readResults(dir)
	if err != nil {
		return err
	}
	was, err := old.Config()
	if err != nil {
		return err
	}
	forgive(&was)
	return RefuseChange(dir, "results", c.Differences(&was))
}

// finish scores a run's models and, if dir is not empty, writes the results and figures there.
// It measures equivariance on the given number of trajectories.
func (l Lab) finish(ctx context.Context, run *Run, data source, dir string, watch stopwatch, equivariance int) (*Results, error) {
	results := &Results{
		Version: resultsVersion, Program: Version(), Command: l.Command, Machine: describeMachine(), Settings: run.Config.Values(),
	}
	var subjects []score.Subject
	for _, name := range withBaselines(run.Config.Models) {
		file := run.checkpoints[name]
		if file == nil {
			continue // a lone checkpoint comes without baselines
		}
		if !file.Finished() {
			l.Logf("%s: not finished, so scored as it was at step %d of %d", name, file.Step, file.Steps)
		}
		if layout, _ := data.outline(); run.Config.Data.Path != "" {
			if err := checkLayout(layout, file.Task.Layout); err != nil {
				return nil, err
			}
		}
		subject, err := run.Model(name)
		if err != nil {
			return nil, err
		}
		subjects = append(subjects, subject)
		results.Models = append(results.Models, Trained{Name: name, Parameters: parameters(subject.Model), Progress: file.Progress})
	}
	if err := l.scoreAll(ctx, &run.Config, data, subjects, results); err != nil {
		return nil, err
	}
	var err error
	if results.Probes, err = l.probe(ctx, &run.Config, data, subjects, equivariance); err != nil || dir == "" {
		return results, err
	}
	if results.Spectra, err = drawForecasts(ctx, &run.Config, data, subjects, dir); err != nil {
		return nil, err
	}
	results.WallSeconds, results.CPUSeconds = watch.seconds()
	return results, results.save(dir)
}

func (l Lab) scoreAll(ctx context.Context, c *config.Config, data source, subjects []score.Subject, results *Results) error {
	for _, p := range scoredParts(c, data) {
		set, err := data.load(ctx, p)
		if err != nil {
			return err
		}
		for i, subject := range subjects {
			if !subject.Kind.Baseline {
				l.Logf("%s: scoring %d %s trajectories", subject.Kind.Name, p.count, p.split)
			}
			watch := startStopwatch()
			rows, err := score.Split(ctx, subject, string(p.split), set, c.Score)
			if err != nil {
				return err
			}
			wall, _ := watch.seconds()
			results.Rows, results.Models[i].ScoringSeconds = append(results.Rows, rows...), results.Models[i].ScoringSeconds+wall
		}
	}
	return nil
}
