// Package grid registers the models that step whole grids: "resnet" and "fno", and their Clifford forms.
package grid

import (
	"errors"
	"math"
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
	channels, cells, size := len(m.Scale.Mean), l.locate(t.Points), kernels.Size(l.grid)
	fields := slices.Repeat([]float32{float32(math.NaN())}, m.History*channels*size)
	for k := range m.History {
		frame := t.Frame(len(t.Times) - m.History + k)
		for c := range channels {
			field := batching.Slot(fields, k*channels+c, size)
			for p, cell := range cells {
				field[cell] = m.Scale.Normalise(frame[p*channels+c], c)
			}
			if slices.ContainsFunc(field, batching.Missing) {
				l.fill(field)
			}
		}
	}
	return fields
}

// setHistory sets dst [cell, frame, input] to fields [frame, channel, cell], the parameters and any positions.
func (m *model) setHistory(dst []float32, l *lattice, fields, parameters []float32) {
	channels, inputs, size := len(m.Scale.Mean), len(m.Scale.Mean)+m.network.extras(), kernels.Size(l.grid)
	stride := m.History * inputs
	for k := range m.History {
		for c := range channels {
			for cell, value := range batching.Slot(fields, k*channels+c, size) {
				dst[cell*stride+k*inputs+c] = value
			}
		}
		for cell := 0; inputs > channels && cell < size; cell++ {
			extras := dst[cell*stride+k*inputs:][channels:inputs]
			m.Scale.NormaliseParameters(extras, parameters)
			if m.network.Positions {
				copy(extras[len(parameters):], batching.Slot(l.positions(), cell, 2*len(l.axes)))
			}
		}
	}
}

// latest returns a cell's channels in the last frame of a history.
func (m *model) latest(history []float32, cell int) []float32 {
	channels := len(m.Scale.Mean)
	return batching.Slot(history, (cell+1)*m.History-1, channels+m.network.extras())[:channels]
}
