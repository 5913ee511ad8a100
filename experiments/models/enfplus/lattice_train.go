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

// A run is consecutive frames of a trajectory that are whole, on the training grid, and a frame's time apart.
type run = datasets.Trajectory

// runs returns the longest runs of usable frames that have one to forecast, and the share of the set's frames that they hold.
func (s series) runs(train *datasets.Set, usable func(frame []float32) bool) (runs []run, share float64) {
	const timeTolerance = 0.01 // of a frame
	if cells := s.cells(s.positions(train.Trajectories[0].Points)); cells == nil || !slices.IsSorted(cells) {
		return nil, 0
	}
	var held, all int
	for _, t := range train.Trajectories {
		t = t.Window(0, min(s.Frames, len(t.Times)))
		all += len(t.Times)
		if !slices.Equal(t.Points, train.Trajectories[0].Points) {
			continue
		}
		for first, last := 0, 0; first < len(t.Times); first = max(last, first+1) {
			for last = first; last < len(t.Times) && !slices.ContainsFunc(t.Frame(last), batching.Missing) && usable(t.Frame(last)); last++ {
				if last > first && math.Abs((t.Times[last]-t.Times[last-1])/s.FrameTime-1) > timeTolerance {
					break
				}
			}
			if last-first > s.History {
				runs, held = append(runs, t.Window(first, last)), held+last-first
			}
		}
	}
	return runs, float64(held) / float64(all)
}

// measure sets statistics from pairs of frames that are spread evenly over some runs.
func (s series) measure(statistics *spectral.Statistics, runs []run) {
	const (
		leastGroups, mostGroups = 16, 64
		mostPairs, mostValues   = 4096, 32 << 20
	)
	// A few long runs are cut into pieces, which then count as independent.
	groups, pieces := min(mostGroups, len(runs)), batching.Chunks(leastGroups, len(runs))
	pairs := max(2, min(mostPairs, mostValues/(s.points*s.channels))/(groups*pieces))
	values, scratch := make([]float32, s.channels*s.points), make([]float32, s.analysis.Scratch(s.channels))
	now, next := make([]float32, len(statistics.Mean.Data)), make([]float32, len(statistics.Mean.Data))
	analyse := func(dst []float32, r run, first int) {
		s.place(values, 0, r, first)
		s.analysis.Contract(dst, values, scratch)
	}
	statistics.Measure(groups*pieces, func(group int, use func(now, next []float32)) {
		r := runs[group/pieces*len(runs)/groups]
		starts := len(r.Times) - s.History
		count := min(pairs, batching.Chunks(starts, pieces))
		for i := range count {
			// Each run has its pairs a little later than the one before, from its very first frame to its last.
			delay := float64(group/pieces) / float64(max(1, groups-1))
			first := min(starts-1, int((float64(group%pieces*count+i)+delay)*float64(starts)/float64(pieces*count)))
			analyse(now, r, first)
			analyse(next, r, first+1)
			use(now, next)
		}
	})
}

type latticePorts struct {
	start   graphs.Port   // [block, channel, batch, mode]
	scalars []graphs.Port // [frame][scalar, batch]
	targets []graphs.Port // [frame], in the same shape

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
	var errors []graphs.Term
	for range frames {
		target, scalars := s.Input(graphs.Shape(state)...), m.scalarsPort(s, batch)
		state, p.targets, p.scalars = advance(state, scalars.Node, substeps), append(p.targets, target), append(p.scalars, scalars)
		miss := graphs.Mul(graphs.Sub(state, target.Node), emphasis)
		errors = append(errors, graphs.Term{Factor: factor, Node: graphs.MeanSquare(miss)})
	}
	s.Minimise(graphs.Combine(errors...))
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

// prepare finds the examples, measures them unless a checkpoint has brought the statistics, and makes the flow.
func (m *latticeModel) prepare(train *datasets.Set) error {
	runs, _ := m.runs(train, func([]float32) bool { return true })
	if runs == nil {
		return errors.New("enf-plus.modes needs frames in a row that are whole and evenly spaced, on one even grid: set it to []")
	}
	if slices.Max(m.statistics.Power.Data) == 0 {
		m.measure(&m.statistics, runs)
		m.analogues.Collect(func(index int) []float32 { return m.encode(m.example(runs, "analogue", index, m.History)) })
	}
	if len(m.settings.Fine.Modes) > 0 {
		if runs, _ = m.runs(train, m.resolves); runs == nil {
			return errors.New("enf-plus.fine.modes needs frames in a row that the grid resolves, and all are rough: raise enf-plus.fine.roughness, or set it to []")
		}
	}
	m.examples, m.flow, m.forecaster = runs, spectral.NewFlow(m.settings.flowSizes(m.Task), m.statistics.Truncated(m.basis), m.basis), nil
	return nil
}

// resolves reports whether a frame has next to nothing at the finest scales of the grid, and so nothing beyond them.
func (m *latticeModel) resolves(frame []float32) bool {
	channels, radii := m.Layout.Channels(), m.fine.Radii()
	for channel := range channels {
		values := make([]float32, m.points)
		for p := range values {
			values[p] = m.Scale.Normalise(frame[p*channels+channel], channel)
		}
		var rim, total float32
		for i, v := range m.analyse(values, batching.Range(0, m.points)) {
			if total += v * v; radii[i%len(radii)] > 0.75 {
				rim += v * v
			}
		}
		if rim > total*float32(m.settings.Fine.Roughness) {
			return false
		}
	}
	return true
}

// Train implements models.Model. It learns from single frames, which are cheap, and in its last quarter from rollouts.
func (m *latticeModel) Train(train *datasets.Set, step int) (float64, error) {
	if m.examples == nil {
		if err := m.prepare(train); err != nil {
			return 0, err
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

// scalarsPort returns a port [scalar, batch], whose node is nil if no scalar is known.
func (s series) scalarsPort(scope graphs.Scope, batch int) graphs.Port {
	if scalars, _ := s.KnownCounts(); scalars > 0 {
		return scope.Input(scalars, batch)
	}
	return graphs.Port{}
}

// placeScalars sets one sample's scalars to those in the middle of the frame that follows a time.
func (s series) placeScalars(port graphs.Port, sample int, t datasets.Trajectory, time float64) {
	count, _ := s.KnownCounts()
	scalars := make([]float32, count)
	s.KnownScalars(scalars, t, time+s.FrameTime/2)
	for i, v := range scalars {
		port.Data[i*len(port.Data)/count+sample] = v
	}
}
