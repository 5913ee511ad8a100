package experiments

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/experiments/checkpoint"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// Compare trains a config's models in a folder, scores them and writes the results there. It resumes
// the models that were stopped and reuses the finished ones, and refuses a folder whose models were
// trained under other settings. When ctx ends, it saves a checkpoint and returns the cause.
func (l Lab) Compare(ctx context.Context, c config.Config, dir string) (*Results, error) {
	watch := startStopwatch()
	data, err := l.prepare(&c)
	if err != nil {
		return nil, err
	}
	defer release(data)
	lock, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if err := l.spendBudget(ctx, &c, dir, data); err != nil {
		return nil, err
	}
	checkpoints, err := claimRun(c, dir)
	if err != nil {
		return nil, err
	}
	if err := l.borrow(&c, dir, checkpoints); err != nil {
		return nil, err
	}
	if err := l.trainAll(ctx, &c, dir, data, checkpoints); err != nil {
		return nil, err
	}
	subsets, err := l.compareSubsets(ctx, c, dir)
	if err != nil {
		return nil, err
	}
	// Score what was saved rather than what is in memory, so that `evaluate` prints the same table.
	run := &Run{Config: c, name: dir}
	if run.checkpoints, err = readCheckpoints(os.DirFS(dir), dir); err != nil {
		return nil, err
	}
	results, err := l.finish(ctx, run, data, dir, watch, 0)
	if err == nil {
		results.Subsets = subsets
	}
	return results, err
}

// Train is Compare for the first of the config's models alone.
func (l Lab) Train(ctx context.Context, c config.Config, dir string) (*Results, error) {
	if len(c.Models) > 1 {
		l.Logf("training %s, the first of %v: models=NAME chooses another", c.Models[0], c.Models)
		c.Models = c.Models[:1]
	}
	return l.Compare(ctx, c, dir)
}

// Check reports what would stop Compare before it does any work, and writes nothing.
func (l Lab) Check(c config.Config) error {
	data, err := l.prepare(&c)
	if err == nil {
		release(data)
	}
	return err
}

// prepare checks that a config can be run on this machine, and opens its data.
func (l Lab) prepare(c *config.Config) (source, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	data, err := l.openSource(c)
	if err != nil {
		return nil, err
	}
	training := trainingPart(c, data)
	if err := checkParts(c, data, append(scoredParts(c, data), training)); err != nil {
		return nil, err
	}
	if _, _, err := l.probeSources(c, data); err != nil {
		return nil, err
	}
	layout, _ := data.outline()
	task := models.Task{Layout: layout, Trajectories: training.count, Frames: training.frames, History: c.Data.History, Workers: c.Threads()}
	for _, name := range c.Models {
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
	if kind.Grid && task.Layout.Grid == nil {
		return fmt.Errorf("models: %s needs data on a grid, and these points are scattered: choose another model", name)
	}
	need, err := kind.Check(c.Settings, task)
	if err != nil {
		return err
	}
	job, standard := name+" with", config.Defaults()
	for i, key := range c.Keys() {
		if strings.HasPrefix(key.Name, name+".") && key.String() != standard.Keys()[i].String() {
			job += " " + key.Name + "=" + key.String()
		}
	}
	return checkMemory(strings.TrimSuffix(job, " with"), need, fmt.Sprintf("lower the sizes under %q, or data.train", name))
}

// claimRun makes sure that a folder holds nothing trained under other settings, records the config
// there, and returns the folder's checkpoints. Models that c does not name keep their own settings.
func claimRun(c config.Config, dir string) (map[string]*checkpoint.File, error) {
	checkpoints, err := readCheckpoints(os.DirFS(dir), dir)
	if err != nil {
		return nil, err
	}
	record := c
	for _, kind := range models.Kinds() {
		file := checkpoints[kind.Name]
		if file == nil {
			continue
		}
		old := record
		if err := old.Adopt(kind.Name, file.Settings); err != nil {
			return nil, err
		}
		if !slices.Contains(c.Models, kind.Name) {
			record.Settings = old.Settings
		}
		if err := RefuseChange(dir, "a run", record.Differences(&old)); err != nil {
			return nil, err
		}
	}
	path := filepath.Join(dir, configFile)
	if old, err := os.ReadFile(path); err == nil && !bytes.HasPrefix(old, []byte(configHeading)) {
		return nil, fmt.Errorf("%s has a %s that is not a run's: choose another --out", dir, configFile)
	}
	// Models that were tuned on validation data may go on to any test data, but tested ones keep theirs.
	err = claimResults(&record, dir, func(was *config.Config) {
		data, tested := was.Data, slices.Contains(was.Score.Splits, "test")
		if *was = record; tested {
			was.Data.Test, was.Data.TestSeed, was.Data.Initial = data.Test, data.TestSeed, data.Initial
		}
	})
	if err != nil {
		return nil, err
	}
	return checkpoints, WriteFile(path, append([]byte(configHeading), record.YAML()...))
}

const configHeading = "# The resolved config of a fieldcast run.\n"

// borrow copies into a folder the models that it lacks and that a donor has finished under the same settings.
func (l Lab) borrow(c *config.Config, dir string, checkpoints map[string]*checkpoint.File) error {
	for _, donor := range l.Donors {
		for _, name := range withBaselines(c.Models) {
			if checkpoints[name] != nil {
				continue
			}
			saved, _ := os.ReadFile(filepath.Join(donor, name+checkpoint.Extension)) // no file decodes to no model
			file, err := checkpoint.Decode(saved)
			if err != nil || !file.Finished() || file.Workers != c.Threads() || !maps.Equal(file.Settings, c.Trained(name)) {
				continue
			}
			if log, err := os.ReadFile(filepath.Join(donor, name+metricsSuffix)); err == nil {
				if err := WriteFile(filepath.Join(dir, name+metricsSuffix), log); err != nil {
					return err
				}
			}
			if err := WriteFile(filepath.Join(dir, name+checkpoint.Extension), saved); err != nil {
				return err
			}
			checkpoints[name] = file
		}
	}
	return nil
}

// trainAll finishes each of the config's models, and the baselines, that is not finished yet.
func (l Lab) trainAll(ctx context.Context, c *config.Config, dir string, data source, checkpoints map[string]*checkpoint.File) error {
	names := slices.DeleteFunc(withBaselines(c.Models), func(name string) bool {
		return checkpoints[name] != nil && checkpoints[name].Finished()
	})
	if len(names) == 0 {
		return nil
	}
	training := trainingPart(c, data)
	set, err := data.load(ctx, training)
	if err != nil {
		return err
	}
	task := models.NewTask(set, training.frames, c.Data.History)
	task.Seed = c.Seed
	for _, name := range names {
		from := checkpoints[name]
		if from != nil && !reflect.DeepEqual(from.Task.Scale, task.Scale) {
			return fmt.Errorf("%s holds a run that began on other data: choose another --out, or delete the old one", dir)
		}
		if err := l.train(ctx, c, dir, name, from, task, set); err != nil {
			return err
		}
	}
	return nil
}

// withBaselines returns the names followed by those of the baselines that they lack.
func withBaselines(names []string) []string {
	names = slices.Clone(names)
	for _, kind := range models.Kinds() {
		if kind.Baseline && !slices.Contains(names, kind.Name) {
			names = append(names, kind.Name)
		}
	}
	return names
}
