// Package grid registers the models that step whole grids: "resnet" and "fno", and their Clifford forms.
package grid

import (
	"errors"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A model is a network that takes the last frames on a grid to the next one, and forecasts by feeding
// on its own output. It fills in unobserved points smoothly, and blends frames for the times between them.
// Where the network cannot run on the points of a request, it interpolates to and from a grid on which it can.
type model struct {
	models.Task
	network   network
	weights   *graphs.Weights
	optimiser *graphs.Optimiser

	trainer   *graphs.Trainer[ports]
	sampler   *batching.Sampler
	augmenter batching.Augmenter
	starts    []start

	trained  *lattice // the training grid
	asked    *lattice // the last request's points; nil if they were no grid
	steppers batching.Teams[[3]int, *stepper]
}

func newModel(n network) (models.Model, error) {
	n, _, err := n.matchTwin()
	if err != nil {
		return nil, err
	}
	m := &model{Task: n.task, network: n, trained: trainingLattice(n.task), steppers: batching.Teams[[3]int, *stepper]{}}
	if m.trained == nil {
		return nil, errors.New("a grid model needs a grid whose lines are all distinct: use enf-plus, enf or dino")
	}
	m.augmenter = batching.Augmenter{Layout: m.Layout, Seed: m.Seed}
	if m.augmenter.Generators, err = n.symmetries(); err != nil {
		return nil, err
	}
	if n.features == equivariant || m.augmenter.Turns() {
		if m.Scale.Mean, m.Scale.Spread, err = batching.Isotropic(m.Layout, m.Scale.Mean, m.Scale.Spread); err != nil {
			return nil, err
		}
	}
	if m.weights, err = n.newWeights(); err != nil {
		return nil, err
	}
	m.optimiser = graphs.NewOptimiser("adam", m.weights, graphs.AdamW{Beta2: 0.99, Decay: n.Decay, Clip: 1, SOAP: n.SOAP})
	return m, nil
}

// trainingLattice takes a grid to be even if the task does not say where its lines lie.
func trainingLattice(task models.Task) *lattice {
	layout := task.Layout
	if task.Lines != nil {
		layout.Lines = make([][]float64, len(task.Lines))
		for axis, line := range task.Lines {
			for _, x := range line {
				layout.Lines[axis] = append(layout.Lines[axis], layout.Axes[axis].Origin+float64(x))
			}
		}
	}
	return newLattice(layout.Axes, layout.GridPoints())
}

// Steps implements models.Model.
func (m *model) Steps() int { return m.network.Steps }

// Weights implements models.Model.
func (m *model) Weights() []*graphs.Tensor { return m.weights.Tensors() }

// State implements models.Model.
func (m *model) State() []*graphs.Tensor { return slices.Concat(m.Weights(), m.optimiser.State()) }

// gridded returns the last History frames of t as [frame, channel, cell], at unit size and with no gaps.
// Each point goes to its nearest cell.
func (m *model) gridded(l *lattice, t datasets.Trajectory) []float32 {
	channels, frames := len(m.Scale.Mean), t.Window(len(t.Times)-m.History, len(t.Times))
	values := make([]float32, 0, len(frames.Values))
	for k := range m.History {
		for c := range channels {
			for frame, i := frames.Frame(k), c; i < len(frame); i += channels {
				values = append(values, m.Scale.Normalise(frame[i], c))
			}
		}
	}
	return l.place(values, l.locate(t.Points))
}

// setHistory sets dst [cell, frame, input] to fields [frame, channel, cell], which are the last frames of t, and to their extras.
func (m *model) setHistory(dst []float32, l *lattice, fields []float32, t datasets.Trajectory) {
	channels, inputs, size := len(m.Scale.Mean), len(m.Scale.Mean)+m.network.extras(), kernels.Size(l.grid)
	stride := m.History * inputs
	for k := range m.History {
		for c := range channels {
			for cell, value := range batching.Slot(fields, k*channels+c, size) {
				dst[cell*stride+k*inputs+c] = value
			}
		}
		m.setExtras(dst, l, k, t, t.Times[len(t.Times)-m.History+k])
	}
}

// setExtras sets the extras of frame k of a history, which is at the given time. They tell what is known
// in the middle of the step that follows it.
func (m *model) setExtras(history []float32, l *lattice, k int, t datasets.Trajectory, time float64) {
	channels, extras, size := len(m.Scale.Mean), m.network.extras(), kernels.Size(l.grid)
	if extras == 0 {
		return
	}
	count, _ := m.KnownCounts()
	scalars, fields := make([]float32, count), m.knownFields(l, t, time+m.FrameTime/2)
	m.KnownScalars(scalars, t, time+m.FrameTime/2)
	for cell := range size {
		dst := batching.Slot(history, cell*m.History+k, channels+extras)[channels:]
		dst = dst[copy(dst, scalars):]
		for f := range len(fields) / size {
			dst[f] = fields[f*size+cell]
		}
		if m.network.Positions {
			copy(dst[len(fields)/size:], batching.Slot(l.positions(), cell, 2*len(l.axes)))
		}
	}
}

// knownFields returns those of t at a time as [field, cell]. From another whole grid they are interpolated.
// Otherwise each point goes to its nearest cell, and the gaps are filled.
func (m *model) knownFields(l *lattice, t datasets.Trajectory, time float64) []float32 {
	_, count := m.KnownCounts()
	if count == 0 {
		return nil
	}
	points, own := t.Known.Points, l
	if !slices.Equal(points, l.points) {
		if other := newLattice(l.axes, points); other != nil && other.covers() {
			own = other
		}
	}
	values := make([]float32, count*len(points)/len(l.axes))
	m.KnownFields(values, t, time)
	return own.resample(own.place(values, own.locate(points)), l)
}

// latest returns a cell's channels in the last frame of a history.
func (m *model) latest(history []float32, cell int) []float32 {
	channels := len(m.Scale.Mean)
	return batching.Slot(history, (cell+1)*m.History-1, channels+m.network.extras())[:channels]
}
