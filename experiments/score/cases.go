package score

import (
	"math"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/internal/forecast"
)

// A caseMeter keeps the error of each forecast in a window, for its skill, and counts the values within the bands.
type caseMeter struct {
	subject         Subject
	observed        float64
	cases           []forecast.Tally
	covered, banded float64
}

func newCaseMeter(subject Subject, observed float64) *caseMeter {
	return &caseMeter{subject: subject, observed: observed}
}

// add takes in some frames of one forecast, which began at the time start.
func (m *caseMeter) add(start float64, truth datasets.Trajectory, predicted []float32) {
	var tally forecast.Tally
	for k, time := range truth.Times {
		frame := truth.Frame(k)
		if time > start {
			tally.Add(frame, predicted[k*len(frame):])
		}
		if m.subject.Bands != nil {
			m.cover((time-start)/m.subject.Task.FrameTime, frame, predicted[k*len(frame):])
		}
	}
	m.cases = append(m.cases, tally)
}

// addLater takes in all of a forecast but its first frame, which is its start.
func (m *caseMeter) addLater(truth datasets.Trajectory, predicted []float32) {
	m.add(truth.Times[0], truth.Window(1, len(truth.Times)), predicted[len(truth.Frame(0)):])
}

func (m *caseMeter) cover(lead float64, frame, predicted []float32) {
	channels := m.subject.Task.Layout.Channels()
	for c := range channels {
		width := m.subject.Bands.HalfWidth(lead, c, m.observed)
		for i := c; i < len(frame) && !math.IsNaN(width); i += channels {
			if !math.IsNaN(float64(frame[i])) {
				m.banded++
			}
			if math.Abs(float64(predicted[i]-frame[i])) <= width {
				m.covered++
			}
		}
	}
}

// describe completes a row. Runs of block cases depend on each other.
func (m *caseMeter) describe(row *Row, block int) {
	if row.cases, row.block = m.cases, block; m.banded > 0 {
		row.Coverage = new(m.covered / m.banded)
	}
}
