package experiments

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/checkpoint"
	"github.com/fieldcast/fieldcast/experiments/internal/folder"
	"github.com/fieldcast/fieldcast/experiments/internal/forecast"
	"github.com/fieldcast/fieldcast/experiments/internal/machine"
	"github.com/fieldcast/fieldcast/experiments/internal/match"
	"github.com/fieldcast/fieldcast/experiments/internal/runfolder"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/score"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// bundled holds finished checkpoints as bundled/PRESET/MODEL.safetensors.
//
//go:embed bundled
var bundled embed.FS

// A Run is a set of trained models, with the config that they were trained under.
type Run struct {
	Config      config.Config // its Models are those that have a checkpoint
	name        string
	checkpoints runfolder.Checkpoints
}

// Open reads a run folder, one checkpoint file, or the weights that come with a preset.
// Of a folder and a preset of one name, the folder wins if it holds checkpoints.
func Open(name string) (*Run, error) {
	run, err := &Run{Config: config.Defaults(), name: name}, error(nil)
	info, missing := os.Stat(name)
	switch {
	case missing == nil && !info.IsDir():
		file, err := runfolder.ReadCheckpoint(os.DirFS(filepath.Dir(name)), filepath.Dir(name), filepath.Base(name))
		if err != nil {
			return nil, err
		}
		run.checkpoints = runfolder.Checkpoints{file.Model: file}
	case missing == nil:
		if run.checkpoints, err = runfolder.ReadCheckpoints(os.DirFS(name), name); err != nil {
			return nil, err
		}
		if saved := filepath.Join(name, runfolder.ConfigFile); folder.Exists(saved) {
			run.Config, err = config.Read(saved)
		}
	}
	if len(run.checkpoints) == 0 && slices.Contains(bundledPresets(), name) {
		files, _ := fs.Sub(bundled, "bundled/"+name) // a valid path, as bundledPresets listed it
		if run.checkpoints, err = runfolder.ReadCheckpoints(files, name); err == nil {
			run.Config, err = config.Read(name)
		}
	}
	if err != nil {
		return nil, err
	}
	if len(run.checkpoints) == 0 {
		return nil, fmt.Errorf("%s holds no trained model: give the --out folder of `compare` or `train`, a checkpoint, or one of the bundled runs %v",
			name, bundledPresets())
	}
	run.Config.Models = run.checkpoints.Models()
	for _, model := range run.Config.Models {
		if err := runfolder.Adopt(&run.Config, run.checkpoints[model]); err != nil {
			return nil, err
		}
	}
	return run, nil
}

// bundledPresets returns the presets whose trained weights come with the program.
func bundledPresets() []string {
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
		return score.Subject{}, fmt.Errorf("models: %s holds no trained %s: choose from %s", r.name, name, strings.Join(r.checkpoints.Models(), ", "))
	}
	subject, err := forecast.Build(name, r.Config.Settings[name], file.Task, machine.Workers(r.Config.Workers))
	if err != nil {
		return subject, err
	}
	return subject, file.Restore(subject.Model.Weights())
}

// training returns what the run knows of a model's training data. A checkpoint of version 1 has
// neither the coordinates of a file's grid nor a mask, but the mean field stored beside it has both.
func (r *Run) training(model string) match.Training {
	training, mean := r.checkpoints[model].Training(), r.checkpoints["mean"]
	layout := &training.Layout
	if training.Lines != nil || layout.Grid == nil || r.Config.Data.Path == "" || mean == nil {
		return training
	}
	cells := kernels.Size(layout.Grid)
	sites, values := graphs.NewTensor("sites", cells, layout.Dims()), graphs.NewTensor("values", cells, layout.Channels())
	if mean.Restore([]*graphs.Tensor{sites, values}) != nil {
		return training
	}
	field := datasets.Trajectory{Times: []float64{0}, Points: sites.Data, Values: values.Data}
	training.Lines = models.NewTask(&datasets.Set{Layout: datasets.Layout{Axes: layout.Axes, Grid: layout.Grid}, Trajectories: []datasets.Trajectory{field}}, 1, 1).Lines
	training.Mask, layout.Lines = match.NewMask(values.Data), make([][]float64, layout.Dims())
	for a, line := range training.Lines {
		for _, x := range line {
			layout.Lines[a] = append(layout.Lines[a], float64(x))
		}
	}
	return training
}
