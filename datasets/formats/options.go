package formats

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/fieldcast/fieldcast/datasets"
)

// Options say what to read. Only Path is needed. Errors name them by their keys in a config.
type Options struct {
	Path       string    `json:"path" doc:"A file of trajectories, or a pattern such as runs/*.h5."`
	Fields     []string  `json:"fields" doc:"The arrays or columns to read; u.0 is one channel of u, and vx+vy a vector. Empty: all that vary in time."`
	Axes       string    `json:"axes" doc:"The order of the file's axes, such as NXYT: N trajectory, T time, X Y Z grid, P scattered point, C channel."`
	Periodic   []string  `json:"periodic" doc:"The axes that wrap around, such as [x, y], or [none]. Empty: as the file says."`
	Domain     []string  `json:"domain" doc:"The extent of each axis, such as [0:1, 0:2]. Empty: from the coordinates."`
	Parameters []string  `json:"parameters" doc:"The scalars that each trajectory carries, or [none]. Empty: those that the layout names, if they vary."`
	Select     Selection `json:"select"`

	// Step, if above 0, is the time between frames, whatever the file says: data.frame_time in a config.
	Step float64 `json:"-"`

	// Like describes the data that a model was trained on, when the file is an input to that model.
	Like *Likeness `json:"-"`
}

// A Selection keeps a part of each axis, written as in Python: "3", "0:100" or "::2".
type Selection struct {
	N string `json:"n" doc:"The trajectories to keep, counted across all files, as start:stop:step."`
	T string `json:"t" doc:"The frames to keep, as start:stop:step."`
	X string `json:"x" doc:"The grid points to keep along x, as start:stop:step."`
	Y string `json:"y" doc:"The grid points to keep along y, as start:stop:step."`
	Z string `json:"z" doc:"The grid points to keep along z, as start:stop:step."`
	P string `json:"p" doc:"The scattered points to keep, as start:stop:step."`
}

// A Likeness supplies what a file leaves unsaid: its axes, the names of its fields, its
// coordinates and its times.
type Likeness struct {
	datasets.Layout
	Order     string // the Axes of the training data, if it came from a file
	FrameTime float64
}

// none is the one item of a list that is empty on purpose.
const none = "none"

// A span is the indices start, start+step, ... below stop.
type span struct{ start, stop, step int }

// spans parses the selection, by axis letter.
func (s Selection) spans() (map[byte]span, error) {
	spans := map[byte]span{}
	for i, text := range []string{s.N, s.T, s.X, s.Y, s.Z, s.P} {
		letter := "NTXYZP"[i]
		var ok bool
		if spans[letter], ok = parseSpan(text); !ok {
			return nil, fmt.Errorf("data.select.%s=%s: give start:stop:step, counted from 0, such as 0:100 or ::2", axisName(letter), text)
		}
	}
	return spans, nil
}

func parseSpan(text string) (s span, ok bool) {
	bounds := [3]int{0, math.MaxInt32, 1}
	parts := strings.Split(text, ":")
	if len(parts) > len(bounds) {
		return s, false
	}
	for i, part := range parts {
		if part = strings.TrimSpace(part); part == "" {
			continue
		}
		n, err := strconv.ParseUint(part, 10, 30)
		if err != nil {
			return s, false
		}
		if bounds[i] = int(n); len(parts) == 1 {
			bounds[1] = bounds[0] + 1
		}
	}
	return span{bounds[0], bounds[1], bounds[2]}, bounds[2] > 0
}

// count returns how many of the indices below n are kept.
func (s span) count(n int) int { return (max(min(n, s.stop)-s.start, 0) + s.step - 1) / s.step }

// position returns the place of index i among those kept, and whether it is kept.
func (s span) position(i int) (int, bool) {
	return (i - s.start) / s.step, i >= s.start && i < s.stop && (i-s.start)%s.step == 0
}

// after returns the span for what follows the first n indices, counted from 0 again.
func (s span) after(n int) span {
	return span{s.start + s.count(n)*s.step - n, s.stop - n, s.step}
}

// keep returns the items that s keeps.
func keep[T any](items []T, s span) []T {
	kept := make([]T, s.count(len(items)))
	for i := range kept {
		kept[i] = items[s.start+i*s.step]
	}
	return kept
}
