// Package grid registers the models that step whole grids: "resnet" and "fno", and their Clifford forms.
package grid

import (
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
// A Fourier network runs on any grid over the domain, and a ResNet on the one that it was trained on.
type model struct {
	models.Task
	ops       operators
	network   network
	weights   *graphs.Weights
	optimiser *graphs.Optimiser

	trainer   *graphs.Trainer[ports]
	sampler   *batching.Sampler
	augmenter batching.Augmenter
	starts    []start
	trained   view // the training set's

	view     view // the last request's
	steppers batching.Teams[[3]int, *stepper]
}

func newModel(a architecture, o operators) (models.Model, error) {
	n, _, err := matchTwin(a, o)
	if err != nil {
		return nil, err
	}
	m := &model{Task: o.task, ops: o, network: n, steppers: batching.Teams[[3]int, *stepper]{}}
	if m.weights, err = newWeights(n, o); err != nil {
		return nil, err
	}
	m.optimiser = graphs.NewOptimiser("adam", m.weights, graphs.AdamW{Beta2: 0.99, Decay: o.Decay, Clip: 1, SOAP: o.SOAP})
	if o.Turns {
		m.augmenter = batching.Augmenter{Layout: m.Layout, Generators: m.Layout.Domain(false).Symmetries(), Seed: m.Seed}
	}
	return m, nil
}

// Steps implements models.Model.
func (m *model) Steps() int { return m.ops.Steps }

// Weights implements models.Model.
func (m *model) Weights() []*graphs.Tensor { return m.weights.Tensors() }

// State implements models.Model.
func (m *model) State() []*graphs.Tensor { return slices.Concat(m.Weights(), m.optimiser.State()) }

// A view is a lattice, and what the network is told of each cell.
type view struct {
	*lattice
	positions []float32 // [cell, number]; empty unless the network is shown positions
}

func (m *model) newView(points []float32) (v view, err error) {
	if v.lattice, err = newLattice(m.Layout.Axes, points); err == nil && m.ops.Positions {
		v.positions = v.lattice.positions()
	}
	return v, err
}

// setHistory sets dst [cell, frame, input] to the History frames of t that end with frame last.
func (m *model) setHistory(dst []float32, v view, t datasets.Trajectory, last int) {
	channels, inputs, cells := len(m.Scale.Mean), len(m.Scale.Mean)+m.ops.extras(), v.locate(t.Points)
	stride, field := m.History*inputs, make([]float32, kernels.Size(v.grid))
	for k := range m.History {
		frame := t.Frame(last + 1 - m.History + k)
		for c := range channels {
			graphs.Fill(float32(math.NaN()))(nil, field)
			for p, cell := range cells {
				field[cell] = m.Scale.Normalise(frame[p*channels+c], c)
			}
			if slices.ContainsFunc(field, batching.Missing) {
				v.fill(field)
			}
			for cell, value := range field {
				dst[cell*stride+k*inputs+c] = value
			}
		}
		for cell := 0; inputs > channels && cell < len(field); cell++ {
			extras := dst[cell*stride+k*inputs:][channels:inputs]
			m.Scale.NormaliseParameters(extras, t.Parameters)
			copy(extras[len(t.Parameters):], batching.Slot(v.positions, cell, len(extras)-len(t.Parameters)))
		}
	}
}

// latest returns a cell's channels in the last frame of a history.
func (m *model) latest(history []float32, cell int) []float32 {
	channels := len(m.Scale.Mean)
	return batching.Slot(history, (cell+1)*m.History-1, channels+m.ops.extras())[:channels]
}
