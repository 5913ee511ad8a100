package results

import (
	"slices"

	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/score"
	"github.com/fieldcast/fieldcast/experiments/tables"
)

// benchmarkTable gives a benchmark's metric, with the published figures below ours.
func (r *Results) benchmarkTable() tables.Table {
	metric := r.Rows[0].Metric
	table := pivot(r.Dataset()+": "+metric.Name+r.conditions()+r.scope(), r.Rows, nil)
	column := slices.Index(table.Header, Column(score.Row{Metric: metric, Split: string(solvers.Test)}))
	if column < 0 {
		return table
	}
	for _, figure := range r.benchmarkFigures() {
		cells := make([]tables.Cell, len(table.Header))
		cells[0], cells[1], cells[column] = tables.Label(figure.Label+" (published)"), Percent(1), tables.Figure("%.3g", figure.Value)
		if figure.Approximate {
			cells[0].Text, cells[column].Text = figure.Label+" (published, approximate)", "~"+cells[column].Text
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}

// benchmarkFigures returns the figures that are registered with the PDE, if r is for the published problem.
func (r *Results) benchmarkFigures() []solvers.Figure {
	c, err := r.Config()
	if err != nil {
		return nil
	}
	pde, err := c.Data.PDE()
	exceeds := func(n, limit int) bool { return limit > 0 && n > limit }
	switch {
	case err != nil, pde.Protocol != c.Score.Protocol, c.Data.Initial != "", c.Score.Noise > 0, c.Score.Window > 1, !slices.Contains(c.Score.Observed, 1):
		return nil
	case exceeds(c.Data.Train, pde.MaxTrain), exceeds(source.Supervised(&c.Data, c.Data.Frames), pde.MaxSupervised):
		return nil
	case c.Score.Protocol == "apebench" && c.Data.History != 1: // its forecasts start from frame 0
		return nil
	}
	return pde.Published
}
