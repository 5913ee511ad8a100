package formats

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/fieldcast/fieldcast/datasets"
)

// SaveNPY writes the canonical array of a set, float32 [trajectory, time, x, y, (z,) channel], or
// [trajectory, time, point, channel] for scattered points. The file appears whole or not at all.
func SaveNPY(path string, set *datasets.Set) error {
	file, err := os.Create(path + ".partial")
	if err != nil {
		return err
	}
	if err := errors.Join(writeValues(file, set), file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), path)
}

func writeValues(w io.Writer, set *datasets.Set) error {
	if len(set.Trajectories) == 0 {
		return errors.New("there are no trajectories to write")
	}
	first := set.Trajectories[0]
	space := set.Grid
	if space == nil {
		space = []int{len(first.Points) / set.Dims()}
	}
	shape := slices.Concat([]int{len(set.Trajectories), len(first.Times)}, space, []int{set.Channels()})
	if err := writeHeader(w, "<f4", shape); err != nil {
		return err
	}
	for _, t := range set.Trajectories {
		for k := range t.Times {
			if err := binary.Write(w, binary.LittleEndian, t.Frame(k)); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeHeader starts an .npy file. npyio writes only arrays that it holds whole in memory.
func writeHeader(w io.Writer, descr string, shape []int) error {
	const prefix, alignment = 10, 64
	sizes := ""
	for _, n := range shape {
		sizes += fmt.Sprintf("%d, ", n)
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr, strings.TrimSpace(sizes))
	text += strings.Repeat(" ", alignment-1-(prefix+len(text))%alignment) + "\n"
	header := binary.LittleEndian.AppendUint16(append(npy.Magic[:], 1, 0), uint16(len(text)))
	_, err := w.Write(append(header, text...))
	return err
}
