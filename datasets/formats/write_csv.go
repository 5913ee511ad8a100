package formats

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats/internal/reading"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

func writeCSV(w io.Writer, set *datasets.Set) error {
	out := csv.NewWriter(w)
	err := out.Write(csvHeader(set.Layout))
	channels := set.Channels()
	for n, t := range set.Trajectories {
		places := csvPlaces(set.Layout, t)
		for k, time := range csvTimes(set.Clock, t) {
			for p := 0; p < len(places) && err == nil; p++ {
				cells := append([]string{strconv.Itoa(n), time}, places[p]...)
				for c, v := range slices.Concat(t.Frame(k)[p*channels:][:channels], t.Parameters) {
					if c < len(set.Offsets) && set.Offsets[c] != 0 {
						cells = append(cells, strconv.FormatFloat(set.Offsets[c]+float64(v), 'g', -1, 64))
					} else {
						cells = append(cells, strconv.FormatFloat(float64(v), 'g', -1, 32))
					}
				}
				err = out.Write(cells)
			}
		}
	}
	out.Flush()
	return errors.Join(err, out.Error())
}

func csvHeader(layout datasets.Layout) []string {
	header, names := []string{"trajectory", "t"}, slices.Concat(layout.ChannelNames(), layout.Parameters)
	if slices.Contains(names, "t") {
		header[1] = "time"
	}
	for a := range layout.Axes {
		header = append(header, reading.AxisName("XYZ"[a]))
	}
	for _, name := range names {
		if strings.IndexAny(name, "=+-@\t\r") == 0 {
			name = "'" + name // or a spreadsheet would run it as a formula
		}
		header = append(header, name)
	}
	return header
}

// csvTimes returns a cell for each frame: a date if it is one of the usual calendar, and else a number.
func csvTimes(clock datasets.Clock, t datasets.Trajectory) (cells []string) {
	for k, number := range timesOf(clock, t) {
		if reading.Gregorian(clock) {
			cells = append(cells, reading.Dates.Date(t.Times[k]))
		} else {
			cells = append(cells, strconv.FormatFloat(number, 'g', 15, 64))
		}
	}
	return cells
}

// csvPlaces returns the cells of the coordinates, [point][axis].
func csvPlaces(layout datasets.Layout, t datasets.Trajectory) [][]string {
	places := make([][]string, len(t.Points)/layout.Dims())
	for a := range layout.Axes {
		line, stride := coordinatesOf(layout, t, a), 1
		if layout.Grid != nil {
			stride = kernels.Size(layout.Grid[a+1:])
		}
		for p := range places {
			places[p] = append(places[p], strconv.FormatFloat(line[p/stride%len(line)], 'g', 15, 64))
		}
	}
	return places
}
