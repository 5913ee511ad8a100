package experiments

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/experiments/checkpoint"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/score"
)

// bundled holds finished checkpoints as bundled/PRESET/MODEL.safetensors.
//
//go:embed bundled
var bundled embed.FS

// A Run is a set of trained models, with the config that they were trained under.
type Run struct {
	Config      config.Config // its Models are those that have a checkpoint
	name        string
	checkpoints map[string]*checkpoint.File
}

// Open reads a run folder, one checkpoint file, or the weights that come with a preset.
// Of a folder and a preset of one name, the folder wins if it holds checkpoints.
func Open(name string) (*Run, error) {
	run, err := &Run{Config: config.Defaults(), name: name}, error(nil)
	info, missing := os.Stat(name)
	switch {
	case missing == nil && !info.IsDir():
		file, err := readCheckpoint(os.DirFS(filepath.Dir(name)), filepath.Dir(name), filepath.Base(name))
		if err != nil {
			return nil, err
		}
		run.checkpoints = map[string]*checkpoint.File{file.Model: file}
	case missing == nil:
		if run.checkpoints, err = readCheckpoints(os.DirFS(name), name); err != nil {
			return nil, err
		}
		if saved := filepath.Join(name, configFile); exists(saved) {
			run.Config, err = config.Read(saved)
		}
	}
	if len(run.checkpoints) == 0 && slices.Contains(Bundled(), name) {
		folder, _ := fs.Sub(bundled, "bundled/"+name) // a valid path, as Bundled listed it
		if run.checkpoints, err = readCheckpoints(folder, name); err == nil {
			run.Config, err = config.Read(name)
		}
	}
	if err != nil {
		return nil, err
	}
	if len(run.checkpoints) == 0 {
		return nil, fmt.Errorf("%s holds no trained model: give the --out folder of `compare` or `train`, a checkpoint, or one of the bundled runs %v",
			name, Bundled())
	}
	run.Config.Models = nil
	for _, kind := range models.Kinds() {
		if file := run.checkpoints[kind.Name]; file != nil {
			run.Config.Models = append(run.Config.Models, kind.Name)
			if err := run.Config.Adopt(kind.Name, file.Settings); err != nil {
				return nil, err
			}
		}
	}
	return run, nil
}

// Bundled returns the presets whose trained weights come with the program.
func Bundled() []string {
	files, _ := fs.Glob(bundled, "bundled/*/*"+checkpoint.Extension) // the pattern is valid
	for i, file := range files {
		files[i] = path.Base(path.Dir(file))
	}
	return slices.Compact(files)
}

// Model rebuilds one of the run's models.
func (r *Run) Model(name string) (score.Subject, error) {
	file := r.checkpoints[name]
	if file == nil {
		return score.Subject{}, fmt.Errorf("models: %s holds no trained %s: choose from %s", r.name, name, strings.Join(r.trained(), ", "))
	}
	subject, err := build(&r.Config, name, file.Task, r.Config.Threads())
	if err != nil {
		return subject, err
	}
	return subject, file.Restore(subject.Model.Weights())
}

// trained returns the names of the models that have a checkpoint.
func (r *Run) trained() []string {
	var names []string
	for _, kind := range models.Kinds() {
		if r.checkpoints[kind.Name] != nil {
			names = append(names, kind.Name)
		}
	}
	return names
}

// build returns a model with its initial weights.
func build(c *config.Config, name string, task models.Task, workers int) (score.Subject, error) {
	kind, err := models.Find(name)
	if err != nil {
		return score.Subject{}, err
	}
	task.Workers = workers
	model, err := kind.New(c.Settings, task)
	if err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return score.Subject{Kind: kind, Model: model, Task: task}, err
}

// readCheckpoints returns the checkpoints in a folder, by model. The folder's name is for messages.
func readCheckpoints(folder fs.FS, dir string) (map[string]*checkpoint.File, error) {
	files := map[string]*checkpoint.File{}
	for _, kind := range models.Kinds() {
		name := kind.Name + checkpoint.Extension
		if _, err := fs.Stat(folder, name); err != nil {
			continue
		}
		file, err := readCheckpoint(folder, dir, name)
		if err != nil {
			return nil, err
		}
		if file.Model != kind.Name {
			return nil, fmt.Errorf("%s holds the model %s: name it %[2]s%s", filepath.Join(dir, name), file.Model, checkpoint.Extension)
		}
		files[kind.Name] = file
	}
	return files, nil
}

func readCheckpoint(folder fs.FS, dir, name string) (*checkpoint.File, error) {
	data, err := fs.ReadFile(folder, name)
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

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
