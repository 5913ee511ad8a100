package experiments

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/datasets/formats/arrays"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/tables"
)

// Inspect prints what a file holds, how it is read, and a config to start from. Of several files
// it lists the arrays of the first.
func (Lab) Inspect(w io.Writer, file formats.Options) error {
	paths, err := formats.Files(file.Path)
	if err != nil {
		return err
	}
	contents, err := listArrays(paths[0])
	isCSV := errors.Is(err, arrays.ErrUnknownFormat)
	if err != nil && !isCSV {
		return fmt.Errorf("%s: %w", paths[0], err)
	}
	reading := file
	if !isCSV && file.Select.N == "" {
		reading.Select.N = ":" + fmt.Sprint(inspected)
	}
	data, err := formats.Load(reading)
	if isCSV && err == nil {
		contents = listChannels(file.Path, &data.Set)
	}
	if err := tables.Text.Write(w, contents); err != nil {
		return err
	}
	if ambiguous, ok := errors.AsType[*formats.AmbiguousError](err); ok && len(ambiguous.Candidates) > 0 {
		file.Axes = ambiguous.Candidates[0]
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

// inspected is how many trajectories Inspect assembles.
const inspected = 4

var summaryHeader = []string{"shape", "type", "min", "max", "missing"}

func summaryCells(name, shape, kind string, s arrays.Summary) []tables.Cell {
	cells := []tables.Cell{tables.Label(name), tables.Label(shape), tables.Label(kind), {}, {}, tables.Figure("%.0f", float64(s.Missing))}
	if s.Min <= s.Max {
		cells[3], cells[4] = tables.Label(fmt.Sprintf("%.6g", s.Min)), tables.Label(fmt.Sprintf("%.6g", s.Max))
	}
	return cells
}

// listArrays gives each array a row. Arrays that differ in the number of their group share one.
func listArrays(path string) (tables.Table, error) {
	file, err := arrays.Open(path)
	if err != nil {
		return tables.Table{}, err
	}
	defer file.Close()
	table := tables.Table{Title: path + ": " + file.Format, Header: append([]string{"array"}, summaryHeader...)}
	type kind struct{ name, shape, element string }
	var kinds []kind
	summaries := map[kind]arrays.Summary{}
	for _, a := range file.Arrays {
		k := kind{a.Name, fmt.Sprint(a.Shape), a.Type}
		if group, rest, ok := strings.Cut(a.Name, "/"); ok && strings.TrimRight(group, "0123456789") != group {
			k.name = strings.TrimRight(group, "0123456789") + "*/" + rest
		}
		if len(a.Dims) > 0 {
			k.shape += " (" + strings.Join(a.Dims, ", ") + ")"
		}
		s := arrays.NoValues
		if a.Numeric() {
			if s, err = a.Summarise(); err != nil {
				return table, err
			}
		}
		before, seen := summaries[k]
		if !seen {
			kinds, before = append(kinds, k), arrays.NoValues
		}
		summaries[k] = arrays.Summary{Min: min(s.Min, before.Min), Max: max(s.Max, before.Max), Missing: s.Missing + before.Missing}
	}
	for _, k := range kinds {
		table.Rows = append(table.Rows, summaryCells(k.name, k.shape, k.element, summaries[k]))
	}
	return table, nil
}

func listChannels(path string, set *datasets.Set) tables.Table {
	table := tables.Table{Title: path + ": CSV", Header: append([]string{"column"}, summaryHeader...)}
	shape, _ := formats.Shape(set)
	for c, name := range formats.ChannelNames(set.Layout) {
		s := arrays.NoValues
		for _, t := range set.Trajectories {
			for point := range slices.Chunk(t.Values, set.Channels()) {
				s.Add(float64(point[c]))
			}
		}
		table.Rows = append(table.Rows, summaryCells(name, fmt.Sprint(shape[:len(shape)-1]), "number", s))
	}
	return table
}

func describeReading(w io.Writer, data *formats.Data) {
	first := data.Trajectories[0]
	line := func(name, format string, args ...any) {
		fmt.Fprintf(w, "  %-13s%s\n", name, fmt.Sprintf(format, args...))
	}
	fmt.Fprintf(w, "\nRead as %s\n", source.Origin(data))
	line("trajectories", "%d", data.Stored)
	line("fields", "%s", formats.Describe(data.Layout))
	spacing := ""
	for k := 2; k < len(first.Times); k++ {
		if step := first.Times[1] - first.Times[0]; math.Abs(first.Times[k]-first.Times[k-1]-step) > step/100 {
			spacing = ", uneven"
		}
	}
	line("t", "%g to %g in %d frames%s", float32(first.Times[0]), float32(first.Times[len(first.Times)-1]), len(first.Times), spacing)
	seamless := formats.Seamless(data.Layout, first)
	for _, axis := range data.Axes {
		ends := "not periodic"
		if axis.Periodic {
			ends = "periodic"
		} else if slices.Contains(seamless, axis.Name) {
			ends = "taken as not periodic, yet the ends join up: consider data.periodic=" + strings.Join(seamless, ",")
		}
		line(axis.Name, "%.6g to %.6g, %s", axis.Min, axis.Max, ends)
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
