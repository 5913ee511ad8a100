package experiments

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/score"
	"github.com/fieldcast/fieldcast/experiments/tables"
)

// Tables returns the errors, beside the paper's where it has any, then what each model cost, then any probes.
// Those of each subset follow.
func (r *Results) Tables() []tables.Table {
	var all []tables.Table
	for _, run := range append([]*Results{r}, r.Subsets...) {
		for _, table := range []tables.Table{run.errorTable(), run.channelTable(), run.costTable(), run.equivarianceTable(), run.finerTable(), run.rolloutTable()} {
			if len(r.Subsets) > 0 {
				table.Title += ", with " + run.Settings["data.train"] + " training trajectories"
			}
			all = append(all, table)
		}
	}
	return all
}

// Column names the column in which a row's error stands, such as "t_in test".
func Column(row score.Row) string {
	window := row.Window
	if window == "in" || window == "out" {
		window = "t_" + window
	}
	return strings.Join(strings.Fields(window+" "+row.Part+" "+row.Split), " ")
}

// Percent returns a cell for the share of points that a model was shown.
func Percent(share float64) tables.Cell {
	return tables.Cell{Text: fmt.Sprintf("%.4g%%", 100*share), Value: &share}
}

// Distinct returns the values that key takes on the rows, in the order of their first use.
func Distinct[T any, K comparable](rows []T, key func(T) K) []K {
	var keys []K
	for _, row := range rows {
		if k := key(row); !slices.Contains(keys, k) {
			keys = append(keys, k)
		}
	}
	return keys
}

// A Line is a model at one share of observed points: one line of a table.
type Line struct {
	Model    string
	Observed float64
}

// LineOf returns the line in which a row's error stands.
func LineOf(row score.Row) Line { return Line{row.Model, row.Observed} }

// Find returns the row that stands in the given column of l.
func (l Line) Find(rows []score.Row, column string) (score.Row, bool) {
	i := slices.IndexFunc(rows, func(row score.Row) bool { return LineOf(row) == l && Column(row) == column })
	if i < 0 {
		return score.Row{}, false
	}
	return rows[i], true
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
	title, paper := r.Dataset()+": mean squared error", r.publishedRows()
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
					cell = tables.Figure("%.3e", float64(row.MSE))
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

// Seconds returns a cell for a length of time.
func Seconds(seconds float64) tables.Cell {
	return tables.Cell{Text: Duration(seconds), Value: &seconds}
}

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
