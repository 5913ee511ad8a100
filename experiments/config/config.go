package config

import (
	"cmp"
	"runtime"
	"time"

	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/score"
)

// A Config describes one experiment in full.
type Config struct {
	Models  []string       `json:"models"  validate:"min=1,unique"   doc:"Models to train and score. The baselines persistence and mean are always added."`
	Seed    uint64         `json:"seed"                              doc:"Seed of the models' weights and batches. Runs that differ only in it share their data."`
	Workers int            `json:"workers" validate:"min=0,max=1024" doc:"Threads that a model uses; 0 means every core. The same seed and count give the same bits."`
	Data    Data           `json:"data"`
	Train   Train          `json:"train"`
	Score   score.Settings `json:"score"`
	models.Settings

	given []string // the keys that have been set, which Suit leaves alone
}

// Data says where trajectories come from and how they are split.
type Data struct {
	solvers.Settings
	formats.Options
	Train      int    `json:"train"      validate:"min=0" doc:"Training trajectories. From a file, 0 means all that the other splits leave."`
	Validation int    `json:"validation" validate:"min=0" doc:"Validation trajectories, drawn like the training ones. From a file, 0 means a tenth."`
	Test       int    `json:"test"       validate:"min=0" doc:"Test trajectories. From a file, 0 means a tenth."`
	Seed       uint64 `json:"seed"                        doc:"Seed of the training and validation trajectories. Above 0, it shuffles those of a file before they are split."`
	TestSeed   uint64 `json:"test_seed"                   doc:"Seed of the test trajectories."`
	Supervised int    `json:"supervised" validate:"min=0" doc:"Leading frames that training sees (t_in); the rest are t_out. 0 means half."`
	Cut        int    `json:"cut"        validate:"min=0" doc:"Above 0, cut the trajectories of a file into pieces of this many frames, each of which then counts as one."`
	History    int    `json:"history"    validate:"min=1" doc:"Frames that a forecast starts from."`
	Initial    string `json:"initial"                     doc:"An .npy file of first frames, [N,X,Y] or [N,X,Y,C], to evolve as the test split, with no warm-up."`
}

// Train holds the settings of the training loop.
type Train struct {
	Budget          time.Duration `json:"budget" validate:"min=0s,max=8760h" doc:"Above 0, the time that the models share for training. It sets their steps, once for each run."`
	Subsets         []int         `json:"subsets" validate:"max=16,unique,dive,min=1" doc:"Repeat the run with each of these values of data.train that is below the main one, in the folder train-N. A sweep ignores it."`
	AutoSize        bool          `json:"auto_size" doc:"Choose the sizes of enf-plus from the data of a file, where they are not given."`
	CheckpointEvery time.Duration `json:"checkpoint_every" validate:"min=0s" doc:"Time between checkpoints."`
}

// Defaults returns the config that every preset and file starts from.
func Defaults() Config {
	pde, _ := solvers.Defaults("diffusion") // a name that solvers always knows
	return Config{
		Models:   []string{"enf", "dino"},
		Data:     Data{Settings: pde, Train: 2048, Validation: 128, Test: 128, History: 1},
		Train:    Train{CheckpointEvery: 30 * time.Second},
		Score:    score.Defaults(),
		Settings: models.Defaults(),
	}
}

// Threads returns the number of workers that c asks for.
func (c *Config) Threads() int { return cmp.Or(c.Workers, runtime.GOMAXPROCS(0)) }

// SupervisedFrames returns the length of t_in, for trajectories of the given length.
func (d Data) SupervisedFrames(frames int) int {
	return min(frames, cmp.Or(d.Supervised, (frames+1)/2))
}
