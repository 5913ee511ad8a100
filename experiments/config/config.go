package config

import (
	"slices"
	"strconv"
	"time"

	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/models"
	_ "github.com/fieldcast/fieldcast/experiments/models/builtin" // registers the models that presets name
	"github.com/fieldcast/fieldcast/experiments/score"
)

// A Config describes one experiment in full.
type Config struct {
	Models  []string       `json:"models"  validate:"min=1,unique"   doc:"Models to train and score. The baselines persistence and mean are always added, and for a file dmd and climatology."`
	Seed    uint64         `json:"seed"                              doc:"Seed of the models' weights and batches. Runs that differ only in it share their data."`
	Workers int            `json:"workers" validate:"min=0,max=1024" doc:"Threads that a model uses; 0 means every core. The same seed and count give the same bits."`
	Data    Data           `json:"data"`
	Train   Train          `json:"train"`
	Score   score.Settings `json:"score"`

	// Settings holds, by name, a pointer to the settings of each registered model. Change them through
	// [Config.With], which leaves the copies of a Config as they were.
	Settings map[string]any `validate:"dive"`

	// Sized lists, by model, the keys that train.auto_size chose. A run fills it in.
	Sized map[string][]string `json:"-"`

	given []string // the keys that a preset, a file, the environment or an override has set
}

// Data says where trajectories come from and how they are split.
type Data struct {
	solvers.Settings
	formats.Options
	Train      int    `json:"train"      validate:"min=0" doc:"Training trajectories. From a file, 0 means all that the other splits leave. For one long record, this key and the next two count frames."`
	Validation int    `json:"validation" validate:"min=0" doc:"Validation trajectories, drawn like the training ones. From a file, 0 means a tenth, or a sixth of a record."`
	Test       int    `json:"test"       validate:"min=0" doc:"Test trajectories. From a file, 0 means a tenth, or a sixth of a record."`
	Seed       uint64 `json:"seed"                        doc:"Seed of the training and validation trajectories. Above 0, it shuffles those of a file before they are split."`
	TestSeed   uint64 `json:"test_seed"                   doc:"Seed of the test trajectories."`
	Supervised int    `json:"supervised" validate:"min=0" doc:"Leading frames that training sees (t_in); the rest are t_out. 0 means half. For one long record, the frames of a training window."`
	Cut        int    `json:"cut"        validate:"min=0" doc:"Above 0, cut the trajectories of a file into pieces of this many frames, each of which then counts as one."`
	History    int    `json:"history"    validate:"min=1" doc:"Frames that a forecast starts from."`
	Initial    string `json:"initial"                     doc:"An .npy file of first frames, [N,X,Y] or [N,X,Y,C], to evolve as the test split, with no warm-up."`

	ValidationPath string `json:"validation_path" doc:"A file or pattern that holds the validation split, in place of a share of data.path."`
	TestPath       string `json:"test_path"       doc:"A file or pattern that holds the test split. With evaluate, any new file to score a run on."`

	// Viscosity reports the key data.viscosity, or 0 if the PDE has none. The value itself is among the Constants.
	Viscosity float64 `json:"-"`
}

// Train holds the settings of the training loop.
type Train struct {
	Budget          time.Duration `json:"budget" validate:"min=0s,max=8760h" doc:"Above 0, the time that the models share for training. It sets their steps, once for each run."`
	Subsets         []int         `json:"subsets" validate:"max=16,unique,dive,min=1" doc:"Repeat the run with each of these values of data.train that is below the main one, in the folder train-N. A sweep ignores it."`
	AutoSize        bool          `json:"auto_size" doc:"Let each model choose its sizes from the training data, where they are not given. A run keeps its first choice."`
	TryGrid         bool          `json:"try_grid" doc:"Under a budget, add a grid model to the models if the data suits one. Naming the models turns it off."`
	Validate        bool          `json:"validate" doc:"Follow the validation error while training, keep the best weights, and stop a model that overfits. A file turns it on."`
	From            string        `json:"from" doc:"A run's folder, a checkpoint or a preset with bundled weights, from which the models start. They keep their sizes and scale."`
	CheckpointEvery time.Duration `json:"checkpoint_every" validate:"min=0s" doc:"Time between checkpoints."`
}

// Defaults returns the config that every preset and file starts from.
func Defaults() Config {
	pde, _ := solvers.Defaults("diffusion") // a name that solvers always knows
	settings := map[string]any{}
	for _, kind := range models.Kinds() {
		settings[kind.Name] = kind.Defaults()
	}
	return Config{
		Models: []string{"enf", "dino"},
		Data:   Data{Settings: pde, Train: 2048, Validation: 128, Test: 128, History: 1},
		Train:  Train{CheckpointEvery: 30 * time.Second},
		Score: score.Settings{
			Protocol: "horizon", Splits: []string{"train", "test"}, Observed: []float64{1, 0.5, 0.05},
			Equivariance: 4, Refine: 1, Subframes: 1,
		},
		Settings: settings,
	}
}

// Given reports whether a key was set, rather than left at its default.
func (c *Config) Given(key string) bool { return slices.Contains(c.given, key) }

func (d Data) viscosity() float64 {
	value, _ := strconv.ParseFloat(keys.Of(&d).Values()["viscosity"], 64) // no such key gives 0
	return value
}
