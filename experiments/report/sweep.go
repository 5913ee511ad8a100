package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"gonum.org/v1/plot"

	"github.com/fieldcast/fieldcast/experiments/internal/figures"
	"github.com/fieldcast/fieldcast/experiments/internal/results"
	"github.com/fieldcast/fieldcast/experiments/internal/sweepfolder"
	"github.com/fieldcast/fieldcast/experiments/score"
	"github.com/fieldcast/fieldcast/experiments/tables"
)

// maxAnimations is about how many a sweep's page holds, at up to a megabyte each. Later runs get only tables.
const maxAnimations = 12

func (p *page) describeSweep(dir string) error {
	s, err := sweepfolder.Open(dir)
	if err != nil {
		return err
	}
	summary, err := s.Summarise()
	if err != nil {
		return err
	}
	p.Title = "Sweep over " + cmp.Or(strings.Join(s.Keys, ", "), "one run")
	overview, runs, losses := []tables.Table{summary.Table()}, section{Title: "Runs"}, lossChart()
	animations := 0
	for _, run := range s.Runs {
		outcome, folder := s.Outcome(run), s.Folder(run)
		detail, found := section{Title: s.Label(run)}, outcome.Results
		switch {
		case outcome.Failure != "":
			detail.Title, detail.Code = detail.Title+": failed", outcome.Failure
		case found == nil:
			detail.Title += ": not finished"
		default:
			detail.Tables, p.Note = found.Tables(), provenance(found)
			if len(overview) == 1 && !slices.Contains(s.Keys, "data.name") {
				overview = append(overview, found.PaperTable())
			}
			if run.Settings["seed"] == s.Runs[0].Settings["seed"] && animations < maxAnimations {
				films := forecasts(folder, found, false)
				detail.Pictures, animations = append(p.curves(folder, found), films...), animations+max(1, len(films))
				for _, m := range found.Models {
					losses.Curves = appendLoss(losses.Curves, folder, m.Name, m.Name+" "+s.Label(run))
				}
			}
		}
		runs.Folded = append(runs.Folded, detail)
	}
	p.add(section{Title: "Results", Tables: overview})
	p.add(section{Title: "Curves", Pictures: p.draw(append(keyCharts(summary), losses)...)})
	p.add(runs)
	p.add(section{Title: "To reproduce", Code: shellescape.QuoteCommand(s.Command)})
	return nil
}

// keyCharts plots the error against each key that varies, for each window of the last split.
func keyCharts(summary sweepfolder.Summary) []figures.Chart {
	rows := slices.DeleteFunc(slices.Clone(summary.Rows), func(row score.Row) bool {
		return row.Split != summary.Rows[len(summary.Rows)-1].Split || row.Part != ""
	})
	var charts []figures.Chart
	for key := range summary.Keys {
		for _, column := range results.Distinct(rows, results.Column) {
			charts = append(charts, keyChart(summary, key, column))
		}
	}
	return charts
}

// keyChart has a curve for each learned model and each combination of the other keys, at the densest observation.
func keyChart(summary sweepfolder.Summary, key int, column string) figures.Chart {
	groups := slices.DeleteFunc(slices.Clone(summary.Groups), func(g *sweepfolder.Group) bool {
		return g.Baseline || g.Values[key] == "" || g.Mean(column).Value == nil
	})
	if len(groups) == 0 {
		return figures.Chart{}
	}
	name := summary.Keys[key]
	if name == "data.train" {
		name = "training-set size (data.train)"
	}
	row := summary.Rows[slices.IndexFunc(summary.Rows, func(row score.Row) bool { return results.Column(row) == column })]
	chart := figures.Chart{Title: fmt.Sprintf("%s against %s", column, name), X: name, Y: sweepfolder.Measure(row, "MSE")}
	if summary.Keys[key] != "score.observed" {
		observed := groups[0].Observed
		groups = slices.DeleteFunc(groups, func(g *sweepfolder.Group) bool { return g.Observed != observed })
		chart.Title += ", " + results.Percent(observed).Text + " observed"
	}
	values := results.Distinct(groups, func(g *sweepfolder.Group) string { return g.Values[key] })
	chart.Ticks, chart.LogX = ticks(values)
	place := func(g *sweepfolder.Group) float64 { return chart.Ticks[slices.Index(values, g.Values[key])].Value }
	slices.SortStableFunc(groups, func(a, b *sweepfolder.Group) int { return cmp.Compare(place(a), place(b)) })
	for _, g := range groups {
		words := []string{g.Model}
		for other, value := range g.Values {
			if other != key && value != "" {
				words = append(words, summary.Keys[other]+"="+value)
			}
		}
		label := strings.Join(words, " ")
		i := slices.IndexFunc(chart.Curves, func(c figures.Curve) bool { return c.Name == label })
		if i < 0 {
			i, chart.Curves = len(chart.Curves), append(chart.Curves, figures.Curve{Name: label, Group: label})
		}
		curve, cell := &chart.Curves[i], g.Mean(column)
		curve.X, curve.Y, curve.Spread = append(curve.X, place(g)), append(curve.Y, *cell.Value), append(curve.Spread, *cmp.Or(cell.Spread, new(0.0)))
	}
	return chart
}

// ticks places numbers at their values, on a log axis if they span a factor of 8, and other labels evenly.
func ticks(values []string) (list []plot.Tick, logarithmic bool) {
	numbers := make([]float64, 0, len(values))
	for i, value := range values {
		list = append(list, plot.Tick{Value: float64(i), Label: value})
		if number, err := strconv.ParseFloat(value, 64); err == nil && results.Finite(score.Number(number)) {
			numbers = append(numbers, number)
		}
	}
	if len(numbers) < len(values) {
		return list, false
	}
	for i, number := range numbers {
		list[i].Value = number
	}
	return list, slices.Min(numbers) > 0 && slices.Max(numbers) >= 8*slices.Min(numbers)
}
