package experiments

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/blend"
	"github.com/fieldcast/fieldcast/experiments/internal/choice"
	"github.com/fieldcast/fieldcast/experiments/internal/forecast"
	"github.com/fieldcast/fieldcast/experiments/internal/machine"
	"github.com/fieldcast/fieldcast/experiments/internal/match"
	"github.com/fieldcast/fieldcast/experiments/internal/runfolder"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/score"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A Run is a set of trained models, with the config that they were trained under.
type Run struct {
	Config      config.Config // its Models are those that have a checkpoint
	name        string
	checkpoints runfolder.Checkpoints
	choice      choice.Choice
}

// Open reads a run folder, one checkpoint file, or the weights that come with a preset.
// Of a folder and a preset of one name, the folder wins if it holds checkpoints.
func Open(name string) (*Run, error) {
	checkpoints, configSource, err := runfolder.Find(name)
	if err != nil {
		return nil, err
	}
	run := &Run{Config: config.Defaults(), name: name, checkpoints: checkpoints}
	if configSource == "" && checkpoints[checkpoints.Models()[0]].Settings["data.path"] != "" {
		run.Config.Data.Validation, run.Config.Data.Test = 0, 0 // a file's shares, not the counts of generated data
	} else if configSource != "" {
		if run.Config, err = config.Read(configSource); err != nil {
			return nil, err
		}
	}
	if filepath.Base(configSource) == runfolder.ConfigFile { // only a whole folder has been through validation
		if run.choice, err = choice.Read(name); err != nil {
			return nil, err
		}
	}
	run.Config.Models = run.checkpoints.Models()
	for _, model := range run.Config.Models {
		if err := runfolder.Adopt(&run.Config, run.checkpoints[model]); err != nil {
			return nil, err
		}
	}
	return run, nil
}

// Model rebuilds one of the run's models, or their blend. Those of a record have learned from its validation split too.
func (r *Run) Model(name string) (subject score.Subject, err error) {
	if name == blend.Name {
		subject, err = blend.New(r.choice.Blend, r.restore)
	} else {
		subject, err = r.restore(name)
	}
	subject.Bands = r.choice.Bands(name)
	return subject, err
}

func (r *Run) restore(name string) (score.Subject, error) {
	file := r.checkpoints[name]
	if file == nil {
		return score.Subject{}, fmt.Errorf("models: %s holds no trained %s: choose from %s", r.name, name, strings.Join(r.checkpoints.Models(), ", "))
	}
	subject, err := forecast.Build(name, r.Config.Settings[name], file.Task, machine.Workers(r.Config.Workers))
	if err != nil {
		return subject, err
	}
	return subject, cmp.Or(r.choice.Refits[name], file).Restore(subject.Model.Weights())
}

// training returns what the run knows of a model's training data. A checkpoint of version 1 has
// neither the coordinates of a file's grid nor a mask, but the mean field stored beside it has both.
func (r *Run) training(model string) match.Training {
	if model == blend.Name {
		model = r.choice.Blend[0].Model
	}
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
