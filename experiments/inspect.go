package experiments

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/figures"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/internal/source"
	"github.com/fieldcast/fieldcast/experiments/tables"
)

// Inspect prints what a file holds, how it is read, and a config to start from. Of several files
// it lists the arrays of the first.
func (Lab) Inspect(w io.Writer, file formats.Options) error {
	title, rows, err := formats.Inspect(file.Path)
	if err != nil {
		return err
	}
	contents := tables.Table{Title: title, Header: rows[0], Rows: make([][]tables.Cell, len(rows)-1)}
	for i, row := range rows[1:] {
		for _, text := range row {
			contents.Rows[i] = append(contents.Rows[i], tables.Label(text))
		}
	}
	if err := tables.Text.Write(w, contents); err != nil {
		return err
	}
	reading := file
	reading.Select.N = cmp.Or(file.Select.N, inspected)
	data, err := formats.Load(reading)
	if ambiguous, ok := errors.AsType[ambiguity](err); ok && len(ambiguous.Candidates()) > 0 {
		file.Axes = ambiguous.Candidates()[0]
		fmt.Fprintf(w, "\nThe file does not say enough: %v\n", ambiguous)
		return printConfig(w, file, " if "+file.Axes+" is right")
	} else if err != nil {
		return err
	}
	defer data.Close()
	describeReading(w, data)
	file.Fields = nil
	for _, field := range data.Fields {
		file.Fields = append(file.Fields, field.Name)
	}
	if data.Convention == "" {
		file.Axes = data.Order
	}
	return printConfig(w, file, "")
}

// inspected selects the trajectories that Inspect assembles.
const inspected = ":4"

// An ambiguity is the error of a file whose axes can be read in several orders.
type ambiguity interface {
	error
	Candidates() []string
}

func describeReading(w io.Writer, data *formats.Data) {
	first := data.Trajectories[0]
	line := func(name, format string, args ...any) {
		fmt.Fprintf(w, "  %-13s%s\n", name, fmt.Sprintf(format, args...))
	}
	fmt.Fprintf(w, "\nRead as %s\n", source.Origin(data))
	line("trajectories", "%d", data.Stored)
	line("fields", "%s", formats.Describe(data.Layout))
	if data.Units != nil {
		line("units", "%s", strings.Join(data.Units, ", "))
	}
	spacing := ""
	for k := 2; k < len(first.Times); k++ {
		if step := first.Times[1] - first.Times[0]; math.Abs(first.Times[k]-first.Times[k-1]-step) > step/100 {
			spacing = ", uneven"
		}
	}
	when := func(t float64) string { return strings.TrimPrefix(figures.Time(data.Clock, t), "t = ") }
	if data.Clock.Calendar != "" {
		spacing += fmt.Sprintf(", counted in %s of the %s calendar", data.Clock.Unit, data.Clock.Calendar)
	}
	line("t", "%s to %s in %d frames%s", when(first.Times[0]), when(first.Times[len(first.Times)-1]), len(first.Times), spacing)
	for a, axis := range data.Axes {
		ends := "not periodic"
		if axis.Periodic {
			ends = "periodic"
		} else if slices.Contains(data.Seamless, axis.Name) {
			ends = "taken as not periodic, yet the ends join up: consider data.periodic=" + strings.Join(data.Seamless, ",")
		}
		if data.Lines != nil && !slices.IsSorted(data.Lines[a]) {
			ends = "stored falling, " + ends
		}
		digits := 6
		if axis.Origin != 0 {
			digits = 12
		}
		extent := fmt.Sprintf("%s %.*g to %.*g %s", axis.Label, digits, axis.Origin+axis.Min, digits, axis.Origin+axis.Max, axis.Unit)
		line(axis.Name, "%s, %s", strings.TrimSpace(extent), ends)
	}
	for _, note := range data.Notes {
		line("note", "%s", note)
	}
}

// printConfig prints the keys in which reading the file departs from the custom preset.
func printConfig(w io.Writer, file formats.Options, condition string) error {
	base, err := config.Read("custom")
	if err != nil {
		return err
	}
	c := base
	c.Data.Options, c.Data.FrameTime = file, file.Step
	fmt.Fprintf(w, "\n# A config to start from%s: save it as flow.yaml, and run `fieldcast compare flow.yaml --out runs/flow`.\n", condition)
	fmt.Fprintf(w, "extends: custom\n%strain:\n  budget: %s\n", keys.Of(&c).Changed(keys.Of(&base)).YAML(), c.Train.Budget)
	return nil
}
