package experiments

import (
	"github.com/fieldcast/fieldcast/experiments/score"
	"github.com/fieldcast/fieldcast/experiments/tables"
)

// channelTable gives the errors of each channel, on the last split that was scored.
func (r *Results) channelTable() tables.Table {
	table := tables.Table{Header: []string{"model", "observed", "window", "channel", "RMSE", "nRMSE", "VRMSE", "correlation time"}}
	figure := func(n score.Number) tables.Cell { return tables.Figure("%.3g", float64(n)) }
	for _, row := range r.Rows {
		if row.Split != r.Rows[len(r.Rows)-1].Split {
			continue
		}
		table.Title = "Errors by channel in the data's units, " + row.Split + " split"
		for _, c := range row.Channels {
			ratio := func(n score.Number) tables.Cell {
				if c.RMSE.Finite() && !n.Finite() {
					return tables.Cell{} // the truth is flat
				}
				return figure(n)
			}
			time := figure(c.CorrelationTime)
			if c.Correlated {
				time.Text = "> " + time.Text
			}
			cells := []tables.Cell{
				tables.Label(row.Model), Percent(row.Observed), tables.Label("t_" + row.Window), tables.Label(c.Name),
				figure(c.RMSE), ratio(c.NRMSE), ratio(c.VRMSE), time,
			}
			for _, band := range c.Bands {
				cells = append(cells, figure(band))
			}
			table.Header = append(table.Header, []string{"low k", "middle k", "high k"}[:len(cells)-len(table.Header)]...)
			table.Rows = append(table.Rows, cells)
		}
	}
	return table
}
