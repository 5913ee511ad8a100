package formats

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/fieldcast/fieldcast/datasets/formats/internal/arrays"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/csv"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/layouts"
)

// Inspect lists the arrays, or the CSV columns, of the first file that a pattern matches. The title
// gives its path and format. The first row is a header, and each other has a name, shape, type, least
// and greatest value, and count of missing values. Arrays that differ in the number of their group share a row.
func Inspect(pattern string) (title string, rows [][]string, err error) {
	paths, err := findFiles(pattern)
	if err != nil {
		return "", nil, err
	}
	var list listing
	format, kind := "CSV", "column"
	file, err := arrays.Open(paths[0])
	if err == nil {
		format, kind = file.Format, "array"
		err = errors.Join(list.addArrays(file), file.Close())
	} else if errors.Is(err, arrays.ErrUnknownFormat) {
		err = list.addColumns(paths[0])
	}
	if err != nil {
		return "", nil, fmt.Errorf("%s: %w", paths[0], err)
	}
	rows = [][]string{{kind, "shape", "type", "min", "max", "missing"}}
	for _, s := range list {
		row := []string{s.name, s.shape, s.kind, "", "", strconv.Itoa(s.missing)}
		if s.low <= s.high {
			row[3], row[4] = fmt.Sprintf("%.6g", s.low), fmt.Sprintf("%.6g", s.high)
		}
		rows = append(rows, row)
	}
	return paths[0] + ": " + format, rows, nil
}

// A summary is the range of the values of an array or a column.
type summary struct {
	name, shape, kind string
	low, high         float64
	missing           int
}

func (s *summary) add(values []float64) {
	for _, v := range values {
		if math.IsNaN(v) {
			s.missing++
		} else {
			s.low, s.high = min(s.low, v), max(s.high, v)
		}
	}
}

type listing []*summary

// row returns the summary with that description, which it adds if there is none.
func (l *listing) row(name, shape, kind string) *summary {
	for _, s := range *l {
		if s.name == name && s.shape == shape && s.kind == kind {
			return s
		}
	}
	*l = append(*l, &summary{name: name, shape: shape, kind: kind, low: math.Inf(1), high: math.Inf(-1)})
	return (*l)[len(*l)-1]
}

func (l *listing) addArrays(file *arrays.File) error {
	for _, a := range file.Arrays {
		name, shape := a.Name, fmt.Sprint(a.Shape)
		if group, rest, ok := layouts.NumberedGroup(name); ok {
			name = strings.TrimRight(group, "0123456789") + "*/" + rest
		}
		if len(a.Dims) > 0 {
			shape += " (" + strings.Join(a.Dims, ", ") + ")"
		}
		if s := l.row(name, shape, a.Type); a.Numeric() {
			if err := a.Visit(s.add); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *listing) addColumns(path string) error {
	var columns []*summary
	rows := 0
	err := csv.Visit(path, func(header []string, values []float64) {
		for i := range values {
			if rows == 0 {
				columns = append(columns, l.row(header[i], "", "number"))
			}
			columns[i].add(values[i : i+1])
		}
		rows++
	})
	for _, s := range columns {
		if s.shape = fmt.Sprint([]int{rows}); s.missing == rows {
			s.kind, s.missing = "text", 0
		}
	}
	return err
}
