package models

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A GridModel is a network that takes the last frames on a grid to the next one, and forecasts by feeding
// on its own output. It fills in unobserved points smoothly, and blends frames for the times between them.
// A Fourier network runs on any grid over the domain, and a ResNet on the one that it was trained on.
type GridModel struct {
	space
	network   network
	weights   *graphs.Weights
	optimiser *graphs.Optimiser

	trainer *graphs.Trainer[gridPorts]
	deck    *deck
	starts  []gridStart
	trained gridView // the training set's

	view     gridView // the last request's
	steppers teams[[3]int, *gridStepper]
}

// NewResNet returns an untrained resnet, cresnet, cresnet-rot or cresnet-eq: the one whose section of
// [Settings] c comes from.
func NewResNet(c ResNetSettings, task Task) (*GridModel, error) { return newGridModel(c.network(task)) }

// NewFNO returns an untrained fno or cfno: the one whose section of [Settings] c comes from.
func NewFNO(c FNOSettings, task Task) (*GridModel, error) { return newGridModel(c.network(task)) }

func newGridModel(n network) (m *GridModel, err error) {
	m = &GridModel{space: newSpace(n.task, false), steppers: teams[[3]int, *gridStepper]{}}
	if m.network, err = n.sized(); err != nil {
		return nil, err
	}
	m.weights, err = m.network.weights()
	m.optimiser = graphs.NewOptimiser("adam", m.weights, graphs.AdamW{Beta2: 0.99, Decay: n.Decay, Clip: 1, SOAP: n.SOAP})
	return m, err
}

// Steps implements Model.
func (m *GridModel) Steps() int { return m.network.Steps }

// Weights implements Model.
func (m *GridModel) Weights() []*graphs.Tensor { return m.weights.Tensors() }

// State implements Model.
func (m *GridModel) State() []*graphs.Tensor { return slices.Concat(m.Weights(), m.optimiser.State()) }

// A gridView is a lattice, and what the network is told of each cell.
type gridView struct {
	*lattice
	positions []float32 // [cell, number]; empty unless the network is shown positions
}

func (m *GridModel) newView(points []float32) (v gridView, err error) {
	if v.lattice, err = newLattice(m.Layout.Axes, points); err == nil && m.network.Positions {
		v.positions = v.lattice.positions()
	}
	return v, err
}

// setHistory sets dst [cell, frame, number] to the History frames of t that end with frame last.
func (m *GridModel) setHistory(dst []float32, v gridView, t datasets.Trajectory, last int) {
	channels, numbers, cells := len(m.Scale.Mean), len(m.Scale.Mean)+m.network.extras(), v.locate(t.Points)
	stride, field := m.History*numbers, make([]float32, graphs.Size(v.grid))
	for k := range m.History {
		frame := t.Frame(last + 1 - m.History + k)
		for c := range channels {
			graphs.Fill(float32(math.NaN()))(nil, field)
			for p, cell := range cells {
				field[cell] = m.Scale.Normalise(frame[p*channels+c], c)
			}
			if slices.ContainsFunc(field, missing) {
				v.fill(field)
			}
			for cell, value := range field {
				dst[cell*stride+k*numbers+c] = value
			}
		}
		for cell := 0; numbers > channels && cell < len(field); cell++ {
			extras := dst[cell*stride+k*numbers:][channels:numbers]
			m.placeContext(extras, t.Parameters)
			copy(extras[len(t.Parameters):], slot(v.positions, cell, len(extras)-len(t.Parameters)))
		}
	}
}

// latest returns a cell's channels in the last frame of a history.
func (m *GridModel) latest(history []float32, cell int) []float32 {
	channels := len(m.Scale.Mean)
	return slot(history, (cell+1)*m.History-1, channels+m.network.extras())[:channels]
}

// A gridStart is a training example: the frame that follows frame last of a trajectory.
type gridStart struct{ trajectory, last int }

type gridPorts struct {
	history      graphs.Port // [batch, grid..., frame, number]
	change, mask graphs.Port // [batch, grid..., channel]; both are 0 where nothing is known
}

func (m *GridModel) prepare(train *datasets.Set) (err error) {
	m.starts = nil
	for i, t := range train.Trajectories {
		for last := m.History - 1; last+1 < min(len(t.Times), m.Frames); last++ {
			// The network takes steps of one length, so it learns only from frames that far apart.
			if math.Abs((t.Times[last+1]-t.Times[last+1-m.History])/m.FrameTime-float64(m.History)) < 0.1 {
				m.starts = append(m.starts, gridStart{i, last})
			}
		}
	}
	if m.starts == nil {
		return fmt.Errorf("a grid model learns from %d frames in a row, %g apart, and no trajectory has them: use enf or dino", m.History+1, m.FrameTime)
	}
	if m.trained, err = m.newView(train.Trajectories[0].Points); err != nil {
		return err
	}
	m.deck = newDeck(m.Seed, "grid", len(m.starts), m.network.Batch)
	newTrainer := graphs.NewTrainer[gridPorts]
	if m.network.modes > 0 && m.deck.batch <= 2*m.Workers { // each worker then reads the weights of only its own modes
		newTrainer = graphs.NewJointTrainer
	}
	m.trainer, err = newTrainer(m.optimiser, m.deck.batch, m.Workers, func(s graphs.Scope, share graphs.Share) gridPorts {
		history := m.network.input(s, share.Count, m.trained.grid)
		change := m.network.apply(s, history.Node)
		p := gridPorts{history, s.Input(graphs.Shape(change)...), s.Input(graphs.Shape(change)...)}
		s.Minimise(graphs.MeanSquare(graphs.Mul(graphs.Sub(change, p.change.Node), p.mask.Node)))
		return p
	})
	return err
}

// Train implements Model.
func (m *GridModel) Train(train *datasets.Set, step int) (float64, error) {
	if m.trainer == nil {
		if err := m.prepare(train); err != nil {
			return 0, err
		}
	}
	items := m.deck.deal(step)
	return m.trainer.Step(m.network.Rate*graphs.Cosine(step, m.Steps()), func(share graphs.Share, p gridPorts) {
		for i, item := range items[share.First:][:share.Count] {
			own := func(port graphs.Port) []float32 { return slot(port.Data, i, len(port.Data)/share.Count) }
			r := graphs.Random(m.Seed, "example", step*len(items)+share.First+i)
			m.setExample(own(p.history), own(p.change), own(p.mask), train, m.starts[item], r)
		}
	}), nil
}

// setExample fills one sample's part of the gridPorts.
func (m *GridModel) setExample(history, change, mask []float32, train *datasets.Set, start gridStart, r *rand.Rand) {
	t, channels := train.Trajectories[start.trajectory], len(m.Scale.Mean)
	m.setHistory(history, m.trained, t, start.last)
	if noise := float32(m.network.Noise * math.Sqrt(12)); noise > 0 { // the width of a uniform distribution
		for frame := range slices.Chunk(history, channels+m.network.extras()) {
			for c := range channels {
				frame[c] += noise * (r.Float32() - 0.5)
			}
		}
	}
	clear(change)
	clear(mask)
	next := t.Frame(start.last + 1)
	for point, cell := range m.trained.locate(t.Points) {
		for c, now := range m.latest(history, cell) {
			if v := next[point*channels+c]; !missing(v) {
				change[cell*channels+c], mask[cell*channels+c] = m.Scale.Normalise(v, c)-now, 1
			}
		}
	}
	if m.network.Turns {
		turn := randomTurn(r, m.Layout.Dims())
		turn.apply(history, m.Layout, m.History)
		turn.apply(change, m.Layout, 1)
		turn.apply(mask, m.Layout, 1) // its signs vanish in the square
	}
}

type gridStepper struct {
	history graphs.Port
	change  []float32 // [cell, channel]
}

// Forecast implements Model.
func (m *GridModel) Forecast(requests []Request) ([]Forecast, error) {
	forecasts := make([]Forecast, len(requests))
	// Neighbours on one grid go together.
	for first, last := 0, 0; first < len(requests); first = last {
		for ; last < len(requests) && slices.Equal(requests[last].Points, requests[first].Points); last++ {
			if err := m.check(requests[last]); err != nil {
				return nil, err
			}
		}
		team, err := m.teamFor(requests[first].Points)
		if err != nil {
			return nil, err
		}
		team.Each(last-first, func(job int, plan *graphs.Plan, p *gridStepper) {
			forecasts[first+job].Values = m.rollOut(requests[first+job], plan, p)
		})
	}
	return forecasts, nil
}

// teamFor turns the view to the grid of the given points, and returns the plans for it.
func (m *GridModel) teamFor(points []float32) (*graphs.Team[*gridStepper], error) {
	if m.view.lattice == nil || !slices.Equal(m.view.points, points) {
		view, err := m.newView(points)
		switch {
		case err != nil:
			return nil, err
		case slices.Equal(view.grid, m.Layout.Grid):
		case m.network.modes == 0:
			return nil, fmt.Errorf("a ResNet works on its own grid of %v alone, not %v: fno and cfno take any", m.Layout.Grid, view.grid)
		case !view.spansDomain():
			return nil, fmt.Errorf("the grid of %v does not span the domain that the model was trained on", view.grid)
		}
		m.view = view
	}
	var key [3]int
	copy(key[:], m.view.grid)
	return m.steppers.get(key, m.weights, m.Workers, func(s graphs.Scope) *gridStepper {
		history := m.network.input(s, 1, m.view.grid)
		return &gridStepper{history: history, change: s.Output(m.network.apply(s, history.Node))}
	})
}

func (m *GridModel) rollOut(r Request, plan *graphs.Plan, p *gridStepper) []float32 {
	m.setHistory(p.history.Data, m.view, r.Seen, len(r.Seen.Times)-1)
	clear(p.change)
	values, steps := make([]float32, 0, len(r.Times)*len(m.view.cells)*len(m.Scale.Mean)), 0.0
	for _, t := range r.Times {
		for ; steps < m.ahead(r, t)-timeTolerance; steps++ {
			if steps == 0 {
				plan.Refresh()
			} else {
				plan.Rerun()
			}
			m.advance(p)
		}
		back := float32(steps - m.ahead(r, t))
		for _, cell := range m.view.cells {
			for c, v := range m.latest(p.history.Data, cell) {
				values = append(values, m.Scale.Restore(v-back*p.change[cell*len(m.Scale.Mean)+c], c))
			}
		}
	}
	return values
}

// advance drops the oldest frame of the history, and appends the last one plus the change.
func (m *GridModel) advance(p *gridStepper) {
	channels := len(m.Scale.Mean)
	numbers := channels + m.network.extras()
	for cell := range len(p.change) / channels {
		frames := slot(p.history.Data, cell, m.History*numbers)
		copy(frames, frames[numbers:])
		now := m.latest(p.history.Data, cell)
		kernels.Add(now, now, p.change[cell*channels:])
	}
}
