package grid

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/graphs"
)

// A start is a training example: the frame that follows frame last of a trajectory.
type start struct{ trajectory, last int }

type ports struct {
	history      graphs.Port // [batch, grid..., frame, input]
	change, mask graphs.Port // [batch, grid..., channel]; both are 0 where nothing is known
}

func (m *model) prepare(train *datasets.Set) (err error) {
	m.starts = nil
	for i, t := range train.Trajectories {
		for last := m.History - 1; last+1 < len(t.Times); last++ {
			// The network takes steps of one length, so it learns only from frames that far apart.
			if math.Abs((t.Times[last+1]-t.Times[last+1-m.History])/m.FrameTime-float64(m.History)) < 0.1 && !batching.Empty(t.Frame(last)) {
				m.starts = append(m.starts, start{i, last})
			}
		}
	}
	if m.starts == nil {
		return fmt.Errorf("a grid model learns from %d frames in a row, %g apart, and no trajectory has them: use enf or dino", m.History+1, m.FrameTime)
	}
	if m.trained = newLattice(m.Layout.Axes, train.Trajectories[0].Points); m.trained == nil {
		return errors.New("a grid model learns from whole grids, and these points are not one: use enf-plus, enf or dino")
	}
	m.sampler = batching.NewSampler(m.Seed, "grid", len(m.starts), m.network.Batch)
	newTrainer := graphs.NewTrainer[ports]
	if m.network.family.traits().spectral && m.sampler.Size <= 2*m.Workers { // each worker then reads the weights of only its own modes
		newTrainer = graphs.NewJointTrainer
	}
	m.trainer, err = newTrainer(m.optimiser, m.sampler.Size, m.Workers, func(s graphs.Scope, share graphs.Share) ports {
		history := m.network.input(s, share.Count, m.trained.grid)
		change := m.network.apply(s, history.Node)
		p := ports{history, s.Input(graphs.Shape(change)...), s.Input(graphs.Shape(change)...)}
		s.Minimise(graphs.MeanSquare(graphs.Mul(graphs.Sub(change, p.change.Node), p.mask.Node)))
		return p
	})
	return err
}

// Train implements models.Model.
func (m *model) Train(train *datasets.Set, step int) (float64, error) {
	if m.trainer == nil {
		if err := m.prepare(train); err != nil {
			return 0, err
		}
	}
	items := m.sampler.Batch(step)
	return m.trainer.Step(m.network.Rate*graphs.Cosine(step, m.Steps()), func(share graphs.Share, p ports) {
		for i, item := range items[share.First:][:share.Count] {
			own := func(port graphs.Port) []float32 { return batching.Slot(port.Data, i, len(port.Data)/share.Count) }
			example, from := step*len(items)+share.First+i, m.starts[item]
			t := train.Trajectories[from.trajectory].Window(from.last+1-m.History, from.last+2)
			if motion := m.augmenter.Motion(example); motion != nil {
				t = motion.MoveGrid(m.Layout, t)
			}
			m.setExample(own(p.history), own(p.change), own(p.mask), t, graphs.Random(m.Seed, "example", example))
		}
	}), nil
}

// setExample fills one sample's part of the ports from a history and the frame that follows it.
func (m *model) setExample(history, change, mask []float32, t datasets.Trajectory, r *rand.Rand) {
	channels := len(m.Scale.Mean)
	seen := t.Window(0, m.History)
	m.setHistory(history, m.trained, m.gridded(m.trained, seen), seen)
	if noise := float32(m.network.Noise * math.Sqrt(12)); noise > 0 { // the width of a uniform distribution
		for frame := range slices.Chunk(history, channels+m.network.extras()) {
			for c := range channels {
				frame[c] += noise * (r.Float32() - 0.5)
			}
		}
	}
	clear(change)
	clear(mask)
	next := t.Frame(m.History)
	for point, cell := range m.trained.locate(t.Points) {
		for c, now := range m.latest(history, cell) {
			if v := next[point*channels+c]; !batching.Missing(v) {
				change[cell*channels+c], mask[cell*channels+c] = m.Scale.Normalise(v, c)-now, 1
			}
		}
	}
}

// Trace is for models.Trace.
func (m *model) Trace() (*graphs.Plan, []*graphs.Tensor) {
	if m.trainer == nil {
		return nil, nil
	}
	p := m.trainer.Ports[0]
	return m.trainer.Plans[0], []*graphs.Tensor{batching.Named("history", p.history), batching.Named("change", p.change), batching.Named("mask", p.mask)}
}
