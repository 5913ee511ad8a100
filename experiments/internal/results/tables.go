package results

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fieldcast/fieldcast/experiments/internal/probe"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/score"
	"github.com/fieldcast/fieldcast/experiments/tables"
)

// Tables returns the errors, beside the paper's where it has any, then what each model cost, then any probes.
// Those of each subset follow.
func (r *Results) Tables() []tables.Table {
	var all []tables.Table
	for _, run := range append([]*Results{r}, r.Subsets...) {
		for _, table := range []tables.Table{
			run.errorTable(), run.skillTable(), run.channelTable(), run.costTable(), run.equivarianceTable(), run.finerTable(), run.rolloutTable(),
		} {
			if len(r.Subsets) > 0 {
				table.Title += ", with " + run.Settings["data.train"] + " training trajectories"
			}
			all = append(all, table)
		}
	}
	return all
}

// publishedRows returns the ENF paper's errors for the models that r has a counterpart of, if r is for the paper's problem.
func (r *Results) publishedRows() []score.Row {
	c, err := r.Config()
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(paperRows(&c), func(row score.Row) bool {
		return !slices.ContainsFunc(r.Models, func(m Trained) bool { return counterpart[m.Name] == row.Model })
	})
}

func (r *Results) errorTable() tables.Table {
	if len(r.Rows) > 0 && r.Rows[0].Metric != nil {
		return r.benchmarkTable()
	}
	title, paper := r.Dataset()+": mean squared error"+r.conditions()+r.scope(), r.publishedRows()
	if len(paper) > 0 {
		title += " (in brackets, over the ENF paper's)"
	}
	return pivot(title, r.Rows, paper)
}

// PaperTable returns the ENF paper's errors alone. It has no rows unless r is for the paper's problem.
func (r *Results) PaperTable() tables.Table {
	return pivot("The ENF paper's mean squared error on "+r.Dataset(), nil, r.publishedRows())
}

// pivot lays errors out by line and column, each with its ratio to the paper's, and the paper's below.
func pivot(title string, ours, paper []score.Row) tables.Table {
	columns := Distinct(slices.Concat(ours, paper), Column)
	table := tables.Table{Title: title, Header: append([]string{"model", "observed"}, columns...)}
	add := func(rows, published []score.Row, suffix string) {
		for _, line := range Distinct(rows, LineOf) {
			cells := append(make([]tables.Cell, 0, len(table.Header)), tables.Label(line.Model+suffix), Percent(line.Observed))
			for _, column := range columns {
				var cell tables.Cell
				if row, ok := line.Find(rows, column); ok {
					cell = tables.Figure("%.3e", row.Value())
				}
				if theirs, ok := (Line{counterpart[line.Model], line.Observed}).Find(published, column); ok && cell.Value != nil {
					cell.Ratio = new(*cell.Value / float64(theirs.MSE))
				}
				cells = append(cells, cell)
			}
			table.Rows = append(table.Rows, cells)
		}
	}
	add(ours, paper, "")
	add(paper, nil, " (paper)")
	return table
}

// Dataset names the data that the results are for.
func (r *Results) Dataset() string { return cmp.Or(r.Settings["data.path"], r.Settings["data.name"]) }

func (r *Results) costTable() tables.Table {
	table := tables.Table{Title: "Cost", Header: []string{"model", "parameters", "steps", "training", "training CPU", "scoring"}}
	for _, m := range r.Models {
		if kind, _ := models.Find(m.Name); kind.Baseline {
			continue
		}
		steps := tables.Figure("%.0f", float64(m.Step))
		if !m.Finished() {
			steps.Text += fmt.Sprintf(" of %d", m.Steps)
		}
		table.Rows = append(table.Rows, []tables.Cell{
			tables.Label(m.Name), tables.Figure("%.0f", float64(m.Parameters)), steps,
			Seconds(m.WallSeconds), Seconds(m.CPUSeconds), Seconds(m.ScoringSeconds),
		})
	}
	return table
}

// channelTable gives the errors of each channel, on the last split that was scored.
func (r *Results) channelTable() tables.Table {
	table := tables.Table{Header: []string{"model", "observed", "window", "channel", "RMSE", "nRMSE", "VRMSE", "correlation time"}}
	figure := func(n score.Number) tables.Cell { return tables.Figure("%.3g", float64(n)) }
	for _, row := range r.Rows {
		if row.Split != r.lastSplit() {
			continue
		}
		table.Title = "Errors by channel in the data's units, " + row.Split + " split"
		for _, c := range row.Channels {
			ratio := func(n score.Number) tables.Cell {
				if Finite(c.RMSE) && !Finite(n) {
					return tables.Cell{} // the truth is flat
				}
				return figure(n)
			}
			time := figure(c.CorrelationTime)
			if c.Correlated {
				time.Text = "> " + time.Text
			}
			cells := []tables.Cell{
				tables.Label(row.Model), Percent(row.Observed), tables.Label(windowName(row.Window)), tables.Label(c.Name),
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

func (r *Results) equivarianceTable() tables.Table {
	families := Distinct(r.Equivariance, func(a probe.Asymmetry) string { return a.Family })
	table := tables.Table{Title: "Equivariance error: relative, of the worst trajectory", Header: append([]string{"model"}, families...)}
	for _, model := range Distinct(r.Equivariance, func(a probe.Asymmetry) string { return a.Model }) {
		cells := make([]tables.Cell, len(table.Header))
		cells[0] = tables.Label(model)
		for _, a := range r.Equivariance {
			if a.Model == model {
				cells[1+slices.Index(families, a.Family)] = tables.Figure("%.1e", float64(a.Error))
			}
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}

func (r *Results) finerTable() tables.Table {
	title := fmt.Sprintf("Mean squared error with the solver %sx finer in space and %sx in time",
		r.Settings["score.refine"], r.Settings["score.subframes"])
	return pivot(title, r.Finer, nil)
}

func (r *Results) rolloutTable() tables.Table {
	table := tables.Table{
		Title:  "Mean squared error over " + r.Settings["score.rollout"] + " frames (in brackets, over the mean row's)",
		Header: []string{"model", "observed", "all trajectories", "worst trajectory"},
	}
	mean := slices.IndexFunc(r.Rollouts, func(rollout probe.Rollout) bool { return rollout.Model == "mean" })
	for _, rollout := range r.Rollouts {
		cells := []tables.Cell{tables.Label(rollout.Model), Percent(rollout.Observed)}
		for _, mse := range []score.Number{rollout.MSE, rollout.Worst} {
			cell := tables.Figure("%.3e", float64(mse))
			if mean >= 0 && Finite(mse/r.Rollouts[mean].MSE) {
				cell.Ratio = new(float64(mse / r.Rollouts[mean].MSE))
			}
			cells = append(cells, cell)
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}
