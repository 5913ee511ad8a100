package results

import (
	"slices"

	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/score"
)

// counterpart names the model of the paper that each of ours is measured against.
var counterpart = map[string]string{"enf": "enf", "enf-plus": "enf", "dino": "dino"}

// paperSupervised is the length of t_in in the ENF paper.
const paperSupervised = 10

// paperRows returns the errors that are registered with the PDE, if the config poses the paper's problem.
func paperRows(c *config.Config) []score.Row {
	pde, err := c.Data.PDE()
	if err != nil || pde.Protocol != c.Score.Protocol || pde.Protocol != "horizon" || source.Supervised(&c.Data, c.Data.Frames) != paperSupervised ||
		c.Data.History != 1 || c.Data.Initial != "" || c.Score.Noise > 0 || c.Score.Window > 1 {
		return nil
	}
	var rows []score.Row
	for _, f := range pde.Published {
		if split := string(f.Split); slices.Contains(c.Score.Splits, split) && slices.Contains(c.Score.Observed, f.Observed) {
			rows = append(rows, score.Row{Model: f.Label, Observed: f.Observed, Split: split, Window: f.Window, MSE: score.Number(f.Value)})
		}
	}
	return rows
}
