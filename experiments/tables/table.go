// Package tables holds a table of results and writes it as text, Markdown, CSV, LaTeX or JSON.
// A label stays text in every format, whatever characters it holds.
package tables

import (
	"fmt"
	"math"
	"slices"
)

// A Table is a titled grid of cells.
type Table struct {
	Title  string
	Header []string
	Rows   [][]Cell
}

// A Cell is a label or a figure. The zero Cell is empty.
type Cell struct {
	Text   string   // as people read it
	Value  *float64 // as programs read it; nil for a label
	Spread *float64 // the standard deviation, where Value is a mean
	Ratio  *float64 // Value over a published figure
	Best   bool
}

// Label returns a cell of text.
func Label(text string) Cell { return Cell{Text: text} }

// Figure returns a cell that shows a value in the given format. One that is not finite reads "diverged".
func Figure(format string, value float64) Cell {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return Label("diverged")
	}
	return Cell{Text: fmt.Sprintf(format, value), Value: &value}
}

// String returns the cell as people read it, without the mark of the best.
func (c Cell) String() string {
	switch {
	case c.Value == nil:
	case c.Spread != nil:
		return fmt.Sprintf("%s ± %.1e", c.Text, *c.Spread)
	case c.Ratio != nil && *c.Ratio >= 100:
		return fmt.Sprintf("%s (%.0fx)", c.Text, *c.Ratio)
	case c.Ratio != nil:
		return fmt.Sprintf("%s (%.3gx)", c.Text, *c.Ratio)
	}
	return c.Text
}

// any reports whether some cell of a column passes a test.
func (t Table) any(column int, test func(Cell) bool) bool {
	return slices.ContainsFunc(t.Rows, func(row []Cell) bool { return test(row[column]) })
}
