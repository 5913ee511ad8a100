// Package runfolder reads and writes the files of a run, and keeps apart those made under different settings.
package runfolder

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/fieldcast/fieldcast/datasets/disk"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/checkpoint"
	"github.com/fieldcast/fieldcast/experiments/internal/folder"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/internal/machine"
	"github.com/fieldcast/fieldcast/experiments/internal/results"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// ConfigFile is the name of a run's resolved config.
const ConfigFile = "config.yaml"

const configHeading = "# The resolved config of a fieldcast run.\n"

// Checkpoints holds a run's checkpoints by the names of their models.
type Checkpoints map[string]*checkpoint.File

// Models returns the names of the models that have a checkpoint, in the order of their registration.
func (c Checkpoints) Models() []string {
	var names []string
	for _, kind := range models.Kinds() {
		if c[kind.Name] != nil {
			names = append(names, kind.Name)
		}
	}
	return names
}

// PredateValidation reports whether [PredatesValidation] holds for any of the checkpoints.
func (c Checkpoints) PredateValidation() bool {
	return slices.ContainsFunc(c.Models(), func(name string) bool { return PredatesValidation(c[name].Settings) })
}

// CheckpointPath returns where a folder keeps a model's checkpoint.
func CheckpointPath(dir, model string) string { return filepath.Join(dir, model+checkpoint.Extension) }

// ReadCheckpoints returns the checkpoints in a folder, by model. The folder's name is for messages.
func ReadCheckpoints(files fs.FS, dir string) (Checkpoints, error) {
	found := Checkpoints{}
	for _, kind := range models.Kinds() {
		name := kind.Name + checkpoint.Extension
		if _, err := fs.Stat(files, name); err != nil {
			continue
		}
		file, err := ReadCheckpoint(files, dir, name)
		if err != nil {
			return nil, err
		}
		if file.Model != kind.Name {
			return nil, fmt.Errorf("%s holds the model %s: name it %[2]s%s", filepath.Join(dir, name), file.Model, checkpoint.Extension)
		}
		found[kind.Name] = file
	}
	return found, nil
}

// ReadCheckpoint reads one checkpoint of a registered model.
func ReadCheckpoint(files fs.FS, dir, name string) (*checkpoint.File, error) {
	data, err := fs.ReadFile(files, name)
	if err != nil {
		return nil, err
	}
	file, err := checkpoint.Decode(data)
	if err == nil {
		_, err = models.Find(file.Model)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w; restore it, or delete it and train again", filepath.Join(dir, name), err)
	}
	return file, nil
}

// Claim makes sure that a folder holds nothing trained under other settings, records the config
// there, clears what killed writers left, and returns the folder's checkpoints. Models that c does not name keep their own settings.
func Claim(c config.Config, dir string) (Checkpoints, error) {
	checkpoints, err := ReadCheckpoints(os.DirFS(dir), dir)
	if err != nil {
		return nil, err
	}
	for _, name := range checkpoints.Models() {
		old := c
		if err := Adopt(&old, checkpoints[name]); err != nil {
			return nil, err
		}
		if !slices.Contains(c.Models, name) {
			c.Settings = old.Settings
		}
		if err := folder.RefuseChange(dir, "a run", keys.Of(&c).Differences(keys.Of(&old))); err != nil {
			return nil, err
		}
	}
	path := filepath.Join(dir, ConfigFile)
	if old, err := os.ReadFile(path); err == nil && !bytes.HasPrefix(old, []byte(configHeading)) {
		return nil, fmt.Errorf("%s has a %s that is not a run's: choose another --out", dir, ConfigFile)
	}
	// Models that were tuned on validation data may go on to any test data, but tested ones keep theirs.
	err = results.CheckSettings(&c, dir, func(old *config.Config, key string) bool {
		return !slices.Contains(old.Score.Splits, "test") || !slices.Contains(testKeys, key)
	})
	if err != nil {
		return nil, err
	}
	if err := disk.RemoveLeftovers(dir); err != nil {
		return nil, err
	}
	return checkpoints, folder.WriteFile(path, append([]byte(configHeading), keys.Of(&c).YAML()...))
}

// CopyFinished copies a model from a donor's folder into dir, if it is finished there under the same
// settings and on data with the given fingerprint. Otherwise it returns nil, unless the donor shows
// that the file has changed: runs that are meant to be compared would then differ in their data.
func CopyFinished(c *config.Config, fingerprint, model, donor, dir string) (*checkpoint.File, error) {
	saved, _ := os.ReadFile(CheckpointPath(donor, model)) // no file decodes to no model
	file, err := checkpoint.Decode(saved)
	old := *c
	if err != nil || Adopt(&old, file) != nil {
		return nil, nil //nolint:nilerr // a checkpoint that cannot be read is no donor
	}
	trained := file.Training()
	if trained.Fingerprint != fingerprint && file.Data != nil && !trained.Version1 && file.Settings["data.path"] == c.Data.Path &&
		old.Data.FrameTime == c.Data.FrameTime && len(keys.Of(&old.Data.Options).Changed(keys.Of(&c.Data.Options))) == 0 {
		return nil, fmt.Errorf("the data in %s has changed since %s was trained: restore it, or choose another --out", c.Data.Path, donor)
	}
	if trained.Fingerprint != fingerprint || trained.Version1 || !file.Finished() || file.Workers != machine.Workers(c.Workers) ||
		!maps.Equal(Trained(&old, model), Trained(c, model)) {
		return nil, nil
	}
	if metrics := ReadMetrics(donor, model); metrics != nil {
		if err := WriteMetrics(dir, model, metrics); err != nil {
			return nil, err
		}
	}
	return file, folder.WriteFile(CheckpointPath(dir, model), saved)
}
