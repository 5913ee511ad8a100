package results

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/experiments/internal/progress"
	"github.com/fieldcast/fieldcast/experiments/score"
	"github.com/fieldcast/fieldcast/experiments/tables"
)

// Column names the column in which a row's error stands, such as "t_in test".
func Column(row score.Row) string {
	name := windowName(row.Window)
	if row.Metric != nil {
		name = row.Metric.Name
	}
	return strings.Join(strings.Fields(name+" "+row.Part+" "+row.Split), " ")
}

func windowName(window string) string {
	if window == "in" || window == "out" {
		return "t_" + window
	}
	return window
}

// Percent returns a cell for the share of points that a model was shown.
func Percent(share float64) tables.Cell {
	return tables.Cell{Text: fmt.Sprintf("%.4g%%", 100*share), Value: &share}
}

// Seconds returns a cell for a length of time.
func Seconds(seconds float64) tables.Cell {
	return tables.Cell{Text: progress.Duration(seconds), Value: &seconds}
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

// Finite reports whether an error is neither NaN nor infinite.
func Finite(n score.Number) bool { return math.Abs(float64(n)) <= math.MaxFloat64 }
