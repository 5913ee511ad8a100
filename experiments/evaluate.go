package experiments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/fieldcast/fieldcast/datasets/disk"
	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/blend"
	"github.com/fieldcast/fieldcast/experiments/internal/folder"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/internal/machine"
	"github.com/fieldcast/fieldcast/experiments/internal/pictures"
	"github.com/fieldcast/fieldcast/experiments/internal/probe"
	"github.com/fieldcast/fieldcast/experiments/internal/results"
	"github.com/fieldcast/fieldcast/experiments/internal/runfolder"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/models/baseline"
	"github.com/fieldcast/fieldcast/experiments/score"
)

// Evaluate scores a run again, generating only the trajectories that it scores. The overrides may
// change what is scored but not what was trained: data.test_path scores a new file, and needs no other data. If dir is not empty, the results are written there.
func (l Lab) Evaluate(ctx context.Context, run *Run, dir string, overrides ...string) (*Results, error) {
	watch := machine.Start()
	c, err := run.Config.With(overrides...)
	if err != nil {
		return nil, err
	}
	for _, key := range keys.Of(&run.Config).Changed(keys.Of(&c)) {
		if !runfolder.OnlyScores(key.Name) {
			return nil, fmt.Errorf("%s was fixed at %s by training: evaluate takes models, workers, score.*, data.test, data.test_path, data.test_seed, data.frames and data.path",
				key.Name, key)
		}
	}
	newFile := c.Data.TestPath != run.Config.Data.TestPath
	if newFile {
		scoreNewFile(&c, &run.Config)
	}
	rescored := *run
	if rescored.Config = c; !sameReadings(c.Score, run.Config.Score) {
		rescored.choice.Ranking = nil // and with it the bands
	}
	run = &rescored
	for _, name := range c.Models {
		if run.checkpoints[name] == nil {
			_, err := run.Model(name)
			return nil, err
		}
	}
	data, err := l.openScored(ctx, run, &c)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	if newFile && data.Count(solvers.Train) == 0 { // the results are of that file, and not of the data that the run was trained on
		c.Data.Settings, c.Data.Viscosity, c.Data.Path = solvers.Settings{Frames: c.Data.Frames}, 0, c.Data.TestPath
	}
	run.Config = c
	if err := source.CheckParts(&c, data, source.Scored(&c, data)); err != nil {
		return nil, err
	}
	if _, _, err := probe.Sources(l.log(), &c, data); err != nil {
		return nil, err
	}
	if dir != "" {
		lock, err := folder.Lock(dir)
		if err != nil {
			return nil, err
		}
		defer lock.Close()
		mayChange := func(_ *config.Config, key string) bool {
			return key == "models" || key == "workers" || key == "data.path" && filepath.Clean(dir) == filepath.Clean(run.name)
		}
		if err := cmp.Or(results.CheckSettings(&c, dir, mayChange), disk.RemoveLeftovers(dir)); err != nil {
			return nil, err
		}
	}
	found, err := l.scoreRun(ctx, run, data, dir, watch, c.Score.Equivariance)
	if err == nil {
		found.Subsets, err = l.evaluateSubsets(ctx, run, dir, overrides)
	}
	return found, err
}

// scoreNewFile makes c, which names a new test file, score all of that and nothing else, unless it says otherwise.
func scoreNewFile(c, trained *config.Config) {
	if slices.Equal(c.Score.Splits, trained.Score.Splits) {
		c.Score.Splits = []string{string(solvers.Test)}
	}
	if c.Data.Test == trained.Data.Test {
		c.Data.Test = 0
	}
}

// openScored opens the data that c scores. A test file that is scored alone is all that it reads.
func (l Lab) openScored(ctx context.Context, run *Run, c *config.Config) (source.Source, error) {
	switch alone := slices.Equal(c.Score.Splits, []string{string(solvers.Test)}); {
	case c.Data.TestPath != "" && alone:
		return source.OpenTest(l.log(), c, run.training(c.Models[0]))
	case c.Data.TestPath != "" && c.Data.Name != "":
		return nil, errors.New("a run on generated data scores data.test_path alone: remove score.splits")
	}
	return source.Reopen(ctx, l.log(), c, run.checkpoints)
}

// scoreRun scores a run's models and, if dir is not empty, writes the results and figures there.
// It measures equivariance on the given number of trajectories.
func (l Lab) scoreRun(ctx context.Context, run *Run, data source.Source, dir string, watch machine.Stopwatch, equivariance int) (*Results, error) {
	if slices.Contains(run.Config.Score.Splits, string(solvers.Validation)) {
		run = run.beforeRefit()
	}
	found := results.New(&run.Config, l.Command)
	var subjects []score.Subject
	for _, name := range withBaselines(run.Config.Models) {
		file := run.checkpoints[name]
		if file == nil {
			continue // a lone checkpoint comes without baselines
		}
		if !file.Finished() {
			l.log().Printf("%s: not finished, so scored as it was at step %d of %d", name, file.Step, file.Steps)
		}
		subject, err := run.Model(name)
		if err != nil {
			return nil, err
		}
		subjects = append(subjects, subject)
		found.Models = append(found.Models, results.Trained{Name: name, Parameters: subject.Parameters(), Progress: file.Progress})
	}
	if run.choice.Blend != nil && !slices.ContainsFunc(run.choice.Blend, func(m blend.Member) bool { return run.checkpoints[m.Model] == nil }) {
		subject, err := run.Model(blend.Name)
		if err != nil {
			return nil, err
		}
		subjects = slices.Insert(subjects, 0, subject)
		found.Models = slices.Insert(found.Models, 0, results.Trained{Name: blend.Name, Parameters: subject.Parameters()})
	}
	if s := run.Config.Score; run.choice.Ranking == nil && (run.Config.Train.Validate || s.Noise > 0 || s.Window > 1) {
		if err := run.calibrate(ctx, s, data, subjects); err != nil {
			return nil, err
		}
	}
	if err := l.scoreAll(ctx, &run.Config, data, subjects, found); err != nil {
		return nil, err
	}
	var err error
	if found.Findings, err = probe.Run(ctx, l.log(), &run.Config, data, subjects, equivariance); err != nil || dir == "" {
		return found, err
	}
	if found.Spectra, err = pictures.Draw(ctx, &run.Config, data, subjects, dir); err != nil {
		return nil, err
	}
	found.WallSeconds, found.CPUSeconds = watch.Wall(), watch.CPU()
	return found, found.Save(dir)
}

func (l Lab) scoreAll(ctx context.Context, c *config.Config, data source.Source, subjects []score.Subject, found *Results) error {
	for _, p := range source.Scored(c, data) {
		set, err := data.Load(ctx, p)
		if err != nil {
			return err
		}
		settings := c.Score
		if p.Split == solvers.Train && settings.Protocol == "starts" {
			settings.Starts = cmp.Or(settings.Starts, source.ScoredTrain)
		}
		for i, subject := range subjects {
			if !subject.Kind.Baseline && settings.Protocol == "starts" {
				l.log().Printf("%s: scoring the %s split", subject.Kind.Name, p.Split)
			} else if !subject.Kind.Baseline {
				l.log().Printf("%s: scoring %d %s trajectories", subject.Kind.Name, p.Count, p.Split)
			}
			watch := machine.Start()
			rows, err := score.Split(ctx, subject, string(p.Split), set, settings)
			if err != nil {
				return err
			}
			found.Rows, found.Models[i].ScoringSeconds = append(found.Rows, rows...), found.Models[i].ScoringSeconds+watch.Wall()
		}
	}
	if slices.ContainsFunc(subjects, func(s score.Subject) bool { return baseline.Strong(s.Kind.Name) }) {
		score.AddSkill(found.Rows)
	}
	return nil
}

// Results are what scoring found: Rows of errors, and the size and cost of each of the Models.
// Their method Tables lays them out as the commands print them.
type Results = results.Results

// Column names the column of a table in which a row's error stands, such as "t_in test".
func Column(row score.Row) string { return results.Column(row) }
