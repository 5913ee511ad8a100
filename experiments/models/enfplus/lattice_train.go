package enfplus

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/experiments/models/internal/spectral"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// Steps implements models.Model.
func (m *latticeModel) Steps() int { return m.settings.Steps }

// State implements models.Model.
func (m *latticeModel) State() []*graphs.Tensor {
	return slices.Concat(m.Weights(), m.optimiser.State(), m.monitor.state())
}

type latticePorts struct {
	start   graphs.Port   // [block, channel, batch, mode]
	targets []graphs.Port // [frame], in the same shape
	scalars []graphs.Port // [frame][scalar, batch]

	analysis        spectral.Transform
	values, scratch []float32
}

// lossScale keeps the squares of gradients clear of float32's smallest numbers, as errors fall to 1e-6.
const lossScale = 1e6

// objective is the mean square error of a forecast of so many frames.
func (m *latticeModel) objective(s graphs.Scope, batch, frames int) *latticePorts {
	p := &latticePorts{
		start:    s.Input(m.basis.Blocks(), m.channels, batch, m.basis.Modes()),
		analysis: m.basis.Analysis(m.Layout.Grid), values: make([]float32, m.channels*batch*m.points),
	}
	p.scratch = make([]float32, p.analysis.Scratch(m.channels*batch))
	limits, substeps := m.flow.Limits(nil), m.settings.Substeps
	advance := m.flow.Apply(s, s.Constant([]float32{1 / float32(substeps)}, 1), s.Constant(limits, len(limits)))
	state, emphasis := p.start.Node, s.Constant(m.emphasis(), m.basis.Modes())
	factor := lossScale * float32(m.basis.Blocks()*m.basis.Modes()) / float32(frames) // squares add up over waves to the mean over points
	var terms []graphs.Term
	for range frames {
		target, scalars := s.Input(graphs.Shape(state)...), m.scalarsPort(s, batch)
		state, p.targets, p.scalars = advance(state, scalars.Node, substeps), append(p.targets, target), append(p.scalars, scalars)
		miss := graphs.Mul(graphs.Sub(state, target.Node), emphasis)
		terms = append(terms, graphs.Term{Factor: factor, Node: graphs.MeanSquare(miss)})
	}
	s.Minimise(graphs.Combine(terms...))
	return p
}

// emphasis returns the weight of each mode's error. A field that outgrows its grid shows what lies beyond as noise
// in the grid's finest modes, so those then count for little.
func (m *latticeModel) emphasis() []float32 {
	weights := slices.Repeat([]float32{1}, m.basis.Modes())
	if len(m.settings.Fine.Modes) > 0 {
		const halfway = 0.4 // the share of the grid's wavenumbers at which the weight is 1/2
		radii := m.fine.Radii()
		for mode, place := range m.fine.Places(m.basis) {
			weights[mode] = float32(1 / (1 + radii[place]*radii[place]/(halfway*halfway)))
		}
	}
	return weights
}

// prepare finds the examples, measures them unless training is resuming, and makes the flow.
func (m *latticeModel) prepare(train *datasets.Set, step int) error {
	runs, _ := m.runs(train, func([]float32) bool { return true })
	if runs == nil {
		return errors.New("enf-plus.modes needs frames in a row that are whole and evenly spaced, on one even grid: set it to []")
	}
	if step == 0 || slices.Max(m.statistics.Power.Data) == 0 {
		measured := spectral.NewStatistics(m.fine, m.channels)
		m.measure(&measured, runs)
		m.statistics.Widen(measured) // a model that is fine-tuned has some already
		m.analogues.Collect(func(index int) []float32 { return m.encode(m.example(runs, "analogue", index, m.History)) })
	}
	if len(m.settings.Fine.Modes) > 0 {
		if runs, _ = m.runs(train, m.resolves); runs == nil {
			return errors.New("enf-plus.fine.modes needs frames in a row that the grid resolves, and all are rough: raise enf-plus.fine.roughness, or set it to []")
		}
	}
	m.examples, m.flow = runs, spectral.NewFlow(m.settings.flowSizes(m.Task), m.statistics.Truncated(m.basis), m.basis)
	return nil
}

// Train implements models.Model. It learns from single frames, which are cheap, and in its last quarter from rollouts.
func (m *latticeModel) Train(train *datasets.Set, step int) (float64, error) {
	if m.examples == nil {
		if err := m.prepare(train, step); err != nil {
			return 0, err
		}
		// A trial of the time that steps take starts in mid-schedule, and must not meet SOAP's slow first steps.
		if count := m.optimiser.State()[0].Data; count[0] == 0 {
			count[0] = float32(step)
		}
	}
	c, frames := m.settings, 1
	if 4*step >= 3*c.Steps {
		longest := slices.MaxFunc(m.examples, func(a, b run) int { return cmp.Compare(len(a.Times), len(b.Times)) })
		frames = min(c.Rollout, len(longest.Times)-m.History)
	}
	trainer, err := m.trainers.Get(frames, func() (*graphs.Trainer[*latticePorts], error) {
		return graphs.NewTrainer(m.optimiser, c.Batch, m.Workers, func(s graphs.Scope, share graphs.Share) *latticePorts {
			return m.objective(s, share.Count, frames)
		})
	})
	if err != nil {
		return 0, err
	}
	// The square of the schedule leaves more steps for the small rates, at which the last digits are found.
	pace := c.Schedule(step, c.Steps)
	pace *= pace
	loss := trainer.Step(c.Rate*pace*m.monitor.caution(), func(share graphs.Share, p *latticePorts) {
		m.fill(p, step*c.Batch+share.First, share.Count)
	}) / lossScale
	// Persistence's error grows at most as the square of the lead, and at most to twice the variance.
	persistence := min(2, m.statistics.MeanChange()*float64((frames+1)*(2*frames+1))/6)
	if m.monitor.unstable(loss, min(2, 2*persistence)) {
		m.flow.Weaken(m.weights, 1-float32(pace)/5)
	}
	if math.IsNaN(loss) { // the step was skipped
		return 2 * persistence, nil
	}
	return loss, nil
}

// example returns so many frames from a random place in the runs, of which at least one is that long.
func (m *latticeModel) example(runs []run, purpose string, index, frames int) run {
	r := graphs.Random(m.Seed, purpose, index)
	t := runs[r.IntN(len(runs))]
	for len(t.Times) < frames {
		t = runs[r.IntN(len(runs))]
	}
	first := r.IntN(len(t.Times) - frames + 1)
	t = t.Window(first, first+frames)
	if motion := m.augmenter.Motion(index); motion != nil {
		t = motion.MoveGrid(m.Layout, t)
	}
	return t
}

// fill sets the ports to count examples, from the one with the given number on.
func (m *latticeModel) fill(p *latticePorts, example, count int) {
	windows := make([]run, count)
	for sample := range count {
		windows[sample] = m.example(m.examples, "example", example+sample, m.History+len(p.targets))
		for k, port := range p.scalars {
			m.placeScalars(port, sample, windows[sample], windows[sample].Times[m.History-1+k])
		}
	}
	for k, port := range append([]graphs.Port{p.start}, p.targets...) {
		for sample, t := range windows {
			m.place(p.values, sample, t, k)
		}
		p.analysis.Contract(port.Data, p.values, p.scratch)
	}

	// White noise, a fraction of the model's own error, teaches it to damp the modes that the data leaves empty.
	const noiseShare, mostNoise = 0.2, 0.02
	modes, noise := m.basis.Blocks()*m.basis.Modes(), make([]float32, len(p.start.Data)/count)
	spread := min(mostNoise, noiseShare*m.monitor.typicalError()) + m.settings.Noise
	for sample := range count {
		graphs.Uniform(spread*math.Sqrt(3/float64(modes)))(graphs.Random(m.Seed, "noise", example+sample), noise)
		for row := range m.basis.Blocks() * m.channels {
			start := batching.Slot(p.start.Data, row*count+sample, m.basis.Modes())
			kernels.Add(start, start, noise[row*m.basis.Modes():])
		}
	}
}
