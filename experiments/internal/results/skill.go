package results

import (
	"fmt"
	"slices"

	"github.com/fieldcast/fieldcast/experiments/score"
	"github.com/fieldcast/fieldcast/experiments/tables"
)

// skillTable gives the skill of each model and the coverage of its bands, on the last split that was scored.
func (r *Results) skillTable() tables.Table {
	rows := slices.DeleteFunc(slices.Clone(r.Rows), func(row score.Row) bool {
		return row.Split != r.lastSplit() || row.Skill == nil && row.Coverage == nil
	})
	if len(rows) == 0 {
		return tables.Table{}
	}
	skill := slices.ContainsFunc(rows, func(row score.Row) bool { return row.Skill != nil })
	bands := slices.ContainsFunc(rows, func(row score.Row) bool { return row.Coverage != nil })
	table := tables.Table{Title: "Values within the 90% bands, " + r.lastSplit() + " split", Header: []string{"model", "observed", "window"}}
	if skill {
		table.Title = "Skill after lead 0, " + r.lastSplit() + " split: 1 - MSE / the best baseline's, so above 0 is better"
		table.Header = append(table.Header, "best baseline", "skill", "95% interval")
	}
	if bands {
		table.Header = append(table.Header, "within 90% band")
	}
	for _, window := range Distinct(rows, func(row score.Row) string { return row.Window }) {
		for _, row := range rows {
			if row.Window != window {
				continue
			}
			cells := make([]tables.Cell, len(table.Header))
			copy(cells, append([]tables.Cell{tables.Label(row.Model), Percent(row.Observed), tables.Label(windowName(window))}, skillCells(row)...))
			if row.Coverage != nil {
				cells[len(cells)-1] = tables.Cell{Text: fmt.Sprintf("%.1f%%", 100**row.Coverage), Value: row.Coverage}
			}
			table.Rows = append(table.Rows, cells)
		}
	}
	return table
}

// skillCells returns those of the best baseline, the skill and its interval that a row has.
func skillCells(row score.Row) []tables.Cell {
	s := row.Skill
	if s == nil {
		return nil
	}
	if s.Against == row.Model {
		return []tables.Cell{tables.Label(s.Against), tables.Figure("%.0f", 0)}
	}
	cells := []tables.Cell{tables.Label(s.Against), tables.Figure("%+.3g", float64(s.Value))}
	if Finite(s.Low) && Finite(s.High) {
		cells = append(cells, tables.Label(fmt.Sprintf("%+.3g to %+.3g", s.Low, s.High)))
	}
	return cells
}
