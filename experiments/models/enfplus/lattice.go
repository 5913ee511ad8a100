package enfplus

import (
	"slices"

	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/experiments/models/internal/spectral"
	"github.com/fieldcast/fieldcast/graphs"
)

// A latticeModel is enf-plus with an anchor for every ripple of the field. Its field is still linear in its state,
// but the state is a Fourier series, which a ridge fit finds and a spectral.Flow moves.
// Each channel of each frame of the history is a channel of the state.
type latticeModel struct {
	series
	settings   Settings
	statistics spectral.Statistics // on every mode that the grid resolves
	analogues  spectral.Analogues
	weights    *graphs.Weights

	forecaster *forecaster

	basis     spectral.Basis // the modes that the ODE is trained on
	flow      *spectral.Flow
	optimiser *graphs.Optimiser
	augmenter batching.Augmenter
	monitor   monitor
	trainers  batching.Plans[int, *graphs.Trainer[*latticePorts]] // by the frames in a rollout
	examples  []run
}

func newLatticeModel(c Settings, task models.Task) (models.Model, error) {
	generators, err := c.symmetries(task.Layout)
	if err != nil {
		return nil, err
	}
	m := &latticeModel{
		series: newSeries(task), settings: c, weights: graphs.NewWeights(task.Seed), monitor: newMonitor(),
		augmenter: batching.Augmenter{Layout: task.Layout, Generators: generators, Seed: task.Seed},
		trainers:  batching.Plans[int, *graphs.Trainer[*latticePorts]]{},
	}
	m.statistics, m.basis = spectral.NewStatistics(m.fine, m.channels), m.fine.With(c.Modes)
	m.analogues = spectral.NewAnalogues(m.statistics, c.Analogues)
	adam := c.AdamW()
	// A direction in which the gradient is next to nothing would otherwise wander at full speed, into instability.
	adam.WholeRows, adam.Epsilon = true, c.Clip/1000
	m.optimiser = graphs.NewOptimiser("adam", m.weights, adam)

	// The weights' shapes depend on neither the statistics nor the lattice, so the smallest flow makes them.
	c.Modes, c.Anchors, c.Fine.Modes = slices.Repeat([]int{1}, len(m.fine)), slices.Repeat([]int{1}, len(m.fine)), nil
	_, err = m.newForecaster(c)
	return m, err
}

// Weights implements models.Model.
func (m *latticeModel) Weights() []*graphs.Tensor {
	tensors := append(m.weights.Tensors(), m.statistics.Tensors()...)
	if m.settings.Analogues > 0 {
		tensors = append(tensors, m.analogues.Tensor)
	}
	return tensors
}
