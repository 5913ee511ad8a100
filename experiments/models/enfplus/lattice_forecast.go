package enfplus

import (
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/experiments/models/internal/spectral"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A forecaster takes a series through time.
type forecaster struct {
	flow       *spectral.Flow
	statistics []float32 // those that it was made from, which training or a checkpoint may replace
	substeps   int
	team       *graphs.Team[stepper]

	whole        spectral.Basis // the modes that the grid resolves or the ODE moves
	seen, moved  []int          // the places of each of those two kinds in it
	correlations []float32      // [channel, mode]
}

// A stepper holds the ports of one step of the ODE.
type stepper struct {
	state, step, limits, scalars graphs.Port
	next                         []float32
}

func (m *latticeModel) newForecaster(c Settings) (f *forecaster, err error) {
	trained := m.statistics.Truncated(m.fine.With(c.Modes))
	c = c.forForecasts()
	moved := m.fine.With(c.Modes)
	f = &forecaster{flow: spectral.NewFlow(c.flowSizes(m.Task), trained, moved), substeps: c.Substeps, whole: m.fine}
	f.statistics = m.allStatistics()
	if len(c.Fine.Modes) > 0 {
		f.whole = moved
	}
	f.seen, f.moved = f.whole.Places(m.fine), f.whole.Places(moved)
	f.correlations = spectral.Pad(m.statistics.Correlations(), f.seen, f.whole.Modes())
	f.team, err = graphs.NewTeam(m.weights, m.Workers, func(s graphs.Scope) stepper {
		p := stepper{
			state: s.Input(moved.Blocks(), m.channels, 1, moved.Modes()), step: s.Steady(1),
			limits: s.Input(len(trained.Peak.Data)), scalars: m.scalarsPort(s, 1),
		}
		p.next = s.Output(f.flow.Apply(s, p.step.Node, p.limits.Node)(p.state.Node, p.scalars.Node, 1))
		return p
	})
	return f, err
}

// allStatistics returns a copy of them, end to end.
func (m *latticeModel) allStatistics() (all []float32) {
	for _, t := range m.statistics.Tensors() {
		all = append(all, t.Data...)
	}
	return all
}

// Forecast implements models.Model.
func (m *latticeModel) Forecast(requests []models.Request) ([]models.Forecast, error) {
	if m.forecaster == nil || !slices.Equal(m.forecaster.statistics, m.allStatistics()) {
		f, err := m.newForecaster(m.settings)
		if err != nil {
			return nil, err
		}
		m.forecaster = f
	}
	forecasts := make([]models.Forecast, len(requests))
	m.forecaster.team.Each(len(requests), func(job int, plan *graphs.Plan, p stepper) {
		forecasts[job].Values = m.forecast(requests[job], plan, p)
	})
	return forecasts, nil
}

// mostScattered is how many scattered points are decoded at a time, which bounds the memory of their waves.
const mostScattered = 1 << 16

func (m *latticeModel) forecast(r models.Request, plan *graphs.Plan, p stepper) []float32 {
	f := m.forecaster
	var start []float32
	if r.Window == nil {
		start = spectral.Pad(m.encode(r.Seen), f.seen, f.whole.Modes())
	} else {
		start = m.assimilate(r, plan, p)
	}
	positions, dims, channels := m.positions(r.Points), len(m.fine), m.Layout.Channels()
	count, block := len(r.Points)/dims, max(1, len(r.Points)/dims)
	if cells := m.cells(positions); cells != nil {
		positions = m.snap(cells)
	} else if _, cells := f.whole.Grid(positions); cells == nil {
		block = mostScattered
	}
	values, field := make([]float32, len(r.Times)*count*channels), make([]float32, len(start)/m.channels)
	for first := 0; first < count; first += block {
		read := make([]float32, min(block, count-first))
		sites := f.whole.NewSites(positions[first*dims:][:len(read)*dims])
		m.integrate(r, start, plan, p, func(k int, ahead float64, state []float32) {
			for channel := range channels {
				f.combine(field, state, start, m.channels-channels+channel, ahead)
				sites.Read(read, field)
				out := values[(k*count+first)*channels+channel:]
				for i, v := range read {
					out[i*channels] = m.Scale.Restore(v, channel)
				}
			}
		})
	}
	return values
}

// integrate hands use the state at each of a request's times, and how many frames ahead that is. It marches in the
// steps that training took, and reaches a time between two of them by a shorter step aside.
func (m *latticeModel) integrate(r models.Request, start []float32, plan *graphs.Plan, p stepper, use func(k int, ahead float64, state []float32)) {
	spectral.Truncate(p.state.Data, start, m.forecaster.moved)
	copy(p.limits.Data, m.forecaster.flow.Limits(p.state.Data))
	step, marched := 1/float64(m.forecaster.substeps), 0.0
	p.step.Data[0] = 0
	advance := func(length float64) {
		frames := math.Floor((marched + 0.5) * step)
		m.placeScalars(p.scalars, 0, r.Seen, r.Seen.Times[len(r.Seen.Times)-1]+frames*m.FrameTime)
		if p.step.Data[0] == float32(length) {
			plan.Rerun()
		} else {
			p.step.Data[0] = float32(length)
			plan.Refresh()
		}
	}
	for k, t := range r.Times {
		ahead := batching.Ahead(r.Seen, t, m.FrameTime)
		for ; (marched+1)*step < ahead+batching.TimeTolerance; marched++ {
			advance(step)
			copy(p.state.Data, p.next)
		}
		state := p.state.Data
		if left := ahead - marched*step; left > batching.TimeTolerance {
			advance(left)
			state = p.next
		}
		use(k, max(0, ahead), state)
	}
}

// combine sets field [block, mode] to one channel on the whole basis. A mode that the ODE does not move
// keeps what it held at the start, and fades as its correlation from frame to frame did in training.
func (f *forecaster) combine(field, state, start []float32, channel int, ahead float64) {
	modes, blocks, channels := f.whole.Modes(), f.whole.Blocks(), len(start)/len(field)
	fade := field[(blocks-1)*modes:] // the last block is written last
	for mode, correlation := range batching.Slot(f.correlations, channel, modes) {
		fade[mode] = float32(math.Pow(float64(correlation), ahead))
	}
	for block := range blocks {
		row := batching.Slot(field, block, modes)
		kernels.Mul(row, fade, batching.Slot(start, block*channels+channel, modes))
		for mode, v := range batching.Slot(state, block*channels+channel, len(f.moved)) {
			row[f.moved[mode]] = v
		}
	}
}
