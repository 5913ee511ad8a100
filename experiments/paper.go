package experiments

import (
	"reflect"
	"slices"

	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/score"
)

// published holds Tables 1 and 2 of the ENF paper, by dataset: the MSE at t_in train, t_out train,
// t_in test and t_out test.
var published = map[string][]struct {
	model    string
	observed float64
	mse      [4]score.Number
}{
	"diffusion": {
		{"enf", 1, [4]score.Number{2.547e-5, 9.808e-4, 6.424e-5, 9.221e-4}},
		{"enf", 0.5, [4]score.Number{7.000e-5, 2.004e-3, 9.721e-5, 2.066e-3}},
		{"enf", 0.05, [4]score.Number{9.000e-5, 2.000e-3, 1.034e-4, 2.159e-3}},
		{"dino", 1, [4]score.Number{5.922e-4, 2.400e-4, 3.849e-3, 5.115e-3}},
		{"dino", 0.5, [4]score.Number{4.132e-4, 2.920e-4, 3.977e-3, 5.144e-3}},
		{"dino", 0.05, [4]score.Number{7.568e-4, 7.160e-4, 5.786e-3, 6.861e-3}},
	},
	"navier-stokes": {
		{"enf", 1, [4]score.Number{2.009e-2, 1.429e-1, 4.030e-2, 2.029e-1}},
		{"enf", 0.5, [4]score.Number{4.557e-2, 1.812e-1, 4.454e-2, 2.400e-1}},
		{"enf", 0.05, [4]score.Number{5.541e-2, 2.086e-1, 4.475e-2, 2.369e-1}},
		{"dino", 1, [4]score.Number{2.585e-1, 5.477e-1, 5.381e-1, 8.988e-1}},
		{"dino", 0.5, [4]score.Number{4.463e-1, 7.632e-1, 4.807e-1, 8.719e-1}},
		{"dino", 0.05, [4]score.Number{4.717e-1, 7.792e-1, 4.658e-1, 8.642e-1}},
	},
}

// counterpart names the model of the paper that each of ours is measured against.
var counterpart = map[string]string{"enf": "enf", "enf-plus": "enf", "dino": "dino"}

const paperSupervised = 10

// paperRows returns the paper's errors, if the config poses the paper's problem.
func paperRows(c *config.Config) []score.Row {
	standard, _ := solvers.Defaults(c.Data.Name) // an unknown name has no published rows either
	if !reflect.DeepEqual(c.Data.Settings, standard) || c.Data.SupervisedFrames(c.Data.Frames) != paperSupervised ||
		c.Data.History != 1 || c.Data.Initial != "" || c.Score.Protocol != "horizon" {
		return nil
	}
	var rows []score.Row
	for _, line := range published[c.Data.Name] {
		for i, mse := range line.mse {
			split, window := []string{"train", "test"}[i/2], []string{"in", "out"}[i%2]
			if slices.Contains(c.Score.Splits, split) && slices.Contains(c.Score.Observed, line.observed) {
				rows = append(rows, score.Row{Model: line.model, Observed: line.observed, Split: split, Window: window, MSE: mse})
			}
		}
	}
	return rows
}
