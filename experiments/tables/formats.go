package tables

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"
)

// A Format is a way to write tables.
type Format string

// The formats.
const (
	Text     Format = "text"
	Markdown Format = "markdown"
	CSV      Format = "csv"
	LaTeX    Format = "latex"
	JSON     Format = "json"
)

var writers = map[Format]func(Table, io.Writer) error{
	Text: Table.text, Markdown: Table.markdown, CSV: Table.csv, LaTeX: Table.latex, JSON: Table.json,
}

// Write writes the tables that have rows, with an empty line between them.
// CSV and JSON, which programs read, hold the first table only.
func (f Format) Write(w io.Writer, tables ...Table) error {
	if writers[f] == nil {
		return fmt.Errorf("choose from %v", slices.Sorted(maps.Keys(writers)))
	}
	var text bytes.Buffer // so that one checked write reports a full disk
	for i, t := range slices.DeleteFunc(slices.Clone(tables), func(t Table) bool { return len(t.Rows) == 0 }) {
		if i > 0 && (f == CSV || f == JSON) {
			break
		} else if i > 0 {
			text.WriteByte('\n')
		}
		if err := writers[f](t, &text); err != nil {
			return err
		}
	}
	_, err := text.WriteTo(w)
	return err
}

// lines returns the header and the rows, escaped, with the best cells put through the format mark.
func (t Table) lines(escape func(string) string, mark string) (header []string, rows [][]string) {
	for _, name := range t.Header {
		header = append(header, escape(name))
	}
	for _, row := range t.Rows {
		line := make([]string, len(row))
		for i, cell := range row {
			if line[i] = escape(cell.String()); cell.Best {
				line[i] = fmt.Sprintf(mark, line[i])
			}
		}
		rows = append(rows, line)
	}
	return header, rows
}

var control = regexp.MustCompile(`[[:cntrl:]]`)

func oneLine(s string) string { return control.ReplaceAllString(s, " ") }

func (t Table) text(w io.Writer) error {
	header, rows := t.lines(oneLine, "%s *")
	fmt.Fprintln(w, oneLine(t.Title))
	table := tablewriter.NewTable(w, tablewriter.WithHeaderAutoFormat(tw.Off), tablewriter.WithHeaderAlignment(tw.AlignLeft))
	table.Header(header)
	if err := table.Bulk(rows); err != nil {
		return err
	}
	return table.Render()
}

// An underscore inside a word means nothing to Markdown, so only those at the ends of one are escaped.
var markup = regexp.MustCompile("[][\\\\`*<>|&~$]|\\b_|_\\b")

func (t Table) markdown(w io.Writer) error {
	escape := func(s string) string { return markup.ReplaceAllString(oneLine(s), `\$0`) }
	header, rows := t.lines(escape, "**%s**")
	var text strings.Builder
	text.WriteString(escape(t.Title) + "\n\n")
	for _, line := range slices.Concat([][]string{header, slices.Repeat([]string{"---"}, len(header))}, rows) {
		text.WriteString("| " + strings.Join(line, " | ") + " |\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// Brackets and stars are braced, because after \\ or \toprule they would be read as an argument.
var latexEscaper = strings.NewReplacer(
	`\`, `\textbackslash{}`, "&", `\&`, "%", `\%`, "$", `\$`, "#", `\#`, "_", `\_`, "{", `\{`, "}", `\}`,
	"~", `\textasciitilde{}`, "^", `\textasciicircum{}`, "<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`,
	"[", "{[}", "]", "{]}", "*", "{*}", "±", `$\pm$`)

func (t Table) latex(w io.Writer) error {
	header, rows := t.lines(func(s string) string { return latexEscaper.Replace(oneLine(s)) }, `\textbf{%s}`)
	var text strings.Builder
	fmt.Fprintf(&text, "%% %s\n\\begin{tabular}{%s}\n\\toprule\n%s \\\\\n\\midrule\n",
		oneLine(t.Title), strings.Repeat("l", len(header)), strings.Join(header, " & "))
	for _, line := range rows {
		fmt.Fprintf(&text, "%s \\\\\n", strings.Join(line, " & "))
	}
	_, err := io.WriteString(w, text.String()+"\\bottomrule\n\\end{tabular}\n")
	return err
}

// flat returns the table with one plain value in a cell: spreads and ratios get columns of their own.
func (t Table) flat() Table {
	out := Table{Title: t.Title, Rows: make([][]Cell, len(t.Rows))}
	for column, name := range t.Header {
		for i, part := range []func(Cell) Cell{
			func(c Cell) Cell { return c },
			func(c Cell) Cell { return Cell{Value: c.Spread} },
			func(c Cell) Cell { return Cell{Value: c.Ratio} },
		} {
			if i == 0 || t.any(column, func(c Cell) bool { return part(c).Value != nil }) {
				out.Header = append(out.Header, name+[]string{"", " sd", " ratio"}[i])
				for r, row := range t.Rows {
					out.Rows[r] = append(out.Rows[r], part(row[column]))
				}
			}
		}
	}
	return out
}

func (t Table) csv(w io.Writer) error {
	// A spreadsheet runs a label that starts like a formula, unless an apostrophe comes first.
	inert := func(s string) string {
		lead := strings.TrimSpace(s)
		if _, err := strconv.ParseFloat(s, 64); err != nil && lead != "" && strings.ContainsAny(lead[:1], "=+-@") {
			return "'" + s
		}
		return s
	}
	t = t.flat()
	header, _ := t.lines(inert, "%s")
	records := [][]string{header}
	for _, row := range t.Rows {
		record := make([]string, len(row))
		for i, cell := range row {
			if record[i] = inert(cell.Text); cell.Value != nil {
				record[i] = strconv.FormatFloat(*cell.Value, 'g', -1, 64)
			}
		}
		records = append(records, record)
	}
	return csv.NewWriter(w).WriteAll(records)
}

func (t Table) json(w io.Writer) error {
	t = t.flat()
	rows := make([]map[string]any, len(t.Rows))
	for r, row := range t.Rows {
		rows[r] = map[string]any{}
		for i, cell := range row {
			if rows[r][t.Header[i]] = cell.Value; cell.Value == nil && cell.Text != "" {
				rows[r][t.Header[i]] = cell.Text
			}
		}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		Title   string           `json:"title"`
		Columns []string         `json:"columns"`
		Rows    []map[string]any `json:"rows"`
	}{t.Title, t.Header, rows})
}
