package sweepfolder

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/results"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/score"
	"github.com/fieldcast/fieldcast/experiments/tables"
)

// A Summary is a sweep's results so far, gathered over seeds.
type Summary struct {
	Keys   []string    // those that vary, but for "seed" and "models"
	Rows   []score.Row // of every finished run
	Groups []*Group
}

// A Group is one line of a sweep's table: the runs of one model that differ only in their seed.
type Group struct {
	results.Line
	Values   []string // one for each of the summary's Keys; empty for a key of another model
	Baseline bool
	dataset  string
	seeds    map[string]Outcome
}

// Summarise reads the results that the sweep's folder holds. It refuses those of data that has since changed.
func (p *Plan) Summarise() (Summary, error) {
	summary := Summary{Keys: slices.DeleteFunc(slices.Clone(p.Keys), func(key string) bool { return key == "seed" || key == "models" })}
	if err := p.CheckData(p.Runs...); err != nil {
		return summary, err
	}
	for _, run := range p.Runs {
		outcome := p.Outcome(run)
		var lines []results.Line
		if outcome.Results != nil {
			summary.Rows = append(summary.Rows, outcome.Results.Rows...)
			lines = results.Distinct(outcome.Results.Rows, results.LineOf)
		} else if c, err := config.FromValues(run.Settings); err != nil {
			return summary, err
		} else {
			lines = expectedLines(&c)
		}
		for _, line := range lines {
			// A model that a key does not affect comes up in several runs, and counts once for each seed.
			if group, seed := summary.group(run, line), run.Settings["seed"]; group.seeds[seed].Results == nil {
				group.seeds[seed] = outcome
			}
		}
	}
	rank := func(g *Group) int {
		i := slices.IndexFunc(models.Kinds(), func(k models.Kind) bool { return k.Name == g.Model })
		if g.Baseline {
			i += len(models.Kinds())
		}
		return i
	}
	slices.SortStableFunc(summary.Groups, func(a, b *Group) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(b.Observed, a.Observed))
	})
	return summary, nil
}

func expectedLines(c *config.Config) []results.Line {
	var lines []results.Line
	for _, name := range c.Models {
		kind, _ := models.Find(name) // an unknown model is listed like any other
		for _, observed := range (score.Subject{Kind: kind}).Shares(c.Score.Observed) {
			lines = append(lines, results.Line{Model: name, Observed: observed})
		}
	}
	return lines
}

// group returns the group that a line of a run belongs to, adding it if it is new.
func (s *Summary) group(run Run, line results.Line) *Group {
	values := make([]string, len(s.Keys))
	for i, key := range s.Keys {
		if model := ModelOf(key); model == "" || model == line.Model {
			values[i] = run.Varied[key]
		}
	}
	i := slices.IndexFunc(s.Groups, func(g *Group) bool { return g.Line == line && slices.Equal(g.Values, values) })
	if i >= 0 {
		return s.Groups[i]
	}
	kind, _ := models.Find(line.Model) // as in expectedLines
	dataset := (&results.Results{Settings: run.Settings}).Dataset()
	s.Groups = append(s.Groups, &Group{line, values, kind.Baseline, dataset, map[string]Outcome{}})
	return s.Groups[len(s.Groups)-1]
}

// finished returns the results of the group's finished runs, in the order of their seeds' names.
func (g *Group) finished() []*results.Results {
	var list []*results.Results
	for _, seed := range slices.Sorted(maps.Keys(g.seeds)) {
		if found := g.seeds[seed].Results; found != nil {
			list = append(list, found)
		}
	}
	return list
}

// Mean returns the mean error in a column, with the sample standard deviation if several seeds finished.
func (g *Group) Mean(column string) tables.Cell {
	var values []float64
	for _, found := range g.finished() {
		if row, ok := g.Find(found.Rows, column); ok {
			values = append(values, row.Value())
		}
	}
	if values == nil {
		return tables.Cell{}
	}
	mean, deviation := stat.MeanStdDev(values, nil)
	cell := tables.Figure("%.3e", mean)
	if cell.Value != nil && results.Finite(score.Number(deviation)) && !g.Baseline {
		cell.Spread = &deviation
	}
	return cell
}

// cost returns the cells for the group's parameters and mean training time.
func (g *Group) cost() []tables.Cell {
	var seconds []float64
	parameters := 0
	for _, found := range g.finished() {
		for _, m := range found.Models {
			if m.Name == g.Model {
				parameters, seconds = m.Parameters, append(seconds, m.WallSeconds)
			}
		}
	}
	if seconds == nil || g.Baseline {
		return make([]tables.Cell, 2)
	}
	return []tables.Cell{tables.Figure("%.0f", float64(parameters)), results.Seconds(stat.Mean(seconds, nil))}
}

// state counts the group's seeds, as in "2, 1 failed".
func (g *Group) state() string {
	failed, done := 0, len(g.finished())
	for _, outcome := range g.seeds {
		if outcome.Failure != "" {
			failed++
		}
	}
	text := strconv.Itoa(done)
	if failed > 0 {
		text += fmt.Sprintf(", %d failed", failed)
	}
	if left := len(g.seeds) - done - failed; left > 0 {
		text += fmt.Sprintf(", %d to do", left)
	}
	return text
}

// Measure names the error of a row: the metric of its benchmark, or else the given name for the MSE.
func Measure(row score.Row, mse string) string {
	if row.Metric != nil {
		return row.Metric.Name
	}
	return mse
}

// Table has a line for each group. In each column it marks the least error among the lines that
// share a dataset and a share of observed points.
func (s Summary) Table() tables.Table {
	columns := results.Distinct(s.Rows, results.Column)
	measures := results.Distinct(s.Rows, func(row score.Row) string { return Measure(row, "Mean squared error") })
	if measures == nil {
		measures = []string{"Error"}
	}
	table := tables.Table{
		Title:  strings.Join(measures, ", ") + ": mean ± standard deviation over seeds, the best marked",
		Header: slices.Concat([]string{"model"}, s.Keys, []string{"observed"}, columns, []string{"parameters", "training", "seeds"}),
	}
	type contest struct {
		dataset, column string
		observed        float64
	}
	best := map[contest]*tables.Cell{}
	for _, g := range s.Groups {
		row := append(make([]tables.Cell, 0, len(table.Header)), tables.Label(g.Model))
		for _, value := range g.Values {
			row = append(row, tables.Label(value))
		}
		row = append(row, results.Percent(g.Observed))
		for _, column := range columns {
			row = append(row, g.Mean(column))
			cell, c := &row[len(row)-1], contest{g.dataset, column, g.Observed} // row has room, so cell stays valid
			if cell.Value != nil && (best[c] == nil || *cell.Value < *best[c].Value) {
				best[c] = cell
			}
		}
		table.Rows = append(table.Rows, append(append(row, g.cost()...), tables.Label(g.state())))
	}
	for _, cell := range best {
		cell.Best = true
	}
	return table
}
