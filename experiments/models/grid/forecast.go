package grid

import (
	"slices"

	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

type stepper struct {
	history graphs.Port
	change  []float32 // [cell, channel]
}

// A route is the way of one request through the network.
type route struct {
	seen *lattice // where the observations are completed
	run  *lattice // where the network runs
}

// Forecast implements models.Model.
func (m *model) Forecast(requests []models.Request) ([]models.Forecast, error) {
	forecasts, routes := make([]models.Forecast, len(requests)), make([]route, len(requests))
	for i, r := range requests {
		routes[i] = m.route(r)
	}
	// Neighbours that run on grids of one shape go together.
	for first, last := 0, 0; first < len(requests); first = last {
		var shape [3]int
		grid := routes[first].run.grid
		for copy(shape[:], grid); last < len(requests) && slices.Equal(routes[last].run.grid, grid); {
			last++
		}
		team, err := m.steppers.Get(shape, m.weights, m.Workers, func(s graphs.Scope) *stepper {
			history := m.network.input(s, 1, grid)
			return &stepper{history: history, change: s.Output(m.network.apply(s, history.Node))}
		})
		if err != nil {
			return nil, err
		}
		team.Each(last-first, func(job int, plan *graphs.Plan, p *stepper) {
			forecasts[first+job].Values = m.answer(requests[first+job], routes[first+job], plan, p)
		})
	}
	return forecasts, nil
}

// route chooses the grids that need the least interpolation.
func (m *model) route(r models.Request) route {
	if m.asked == nil || !slices.Equal(m.asked.points, r.Points) {
		m.asked = newLattice(m.Layout.Axes, r.Points)
	}
	if m.runsOn(m.asked) && m.asked.holds(r.Seen.Points) {
		return route{m.asked, m.asked}
	}
	own := newLattice(m.Layout.Axes, r.Seen.Points)
	run := m.trained
	if m.runsOn(own) {
		run = own
	} else if m.runsOn(m.asked) {
		run = m.asked
	}
	for _, seen := range []*lattice{run, own, m.asked} {
		if seen.holds(r.Seen.Points) && (seen == run || seen.covers()) {
			return route{seen, run}
		}
	}
	return route{run, run} // scattered observations go to their nearest cells
}

// runsOn reports whether the weights mean the same on a lattice, which may be nil, as on the training grid.
func (m *model) runsOn(l *lattice) bool {
	if l == nil {
		return false
	}
	if m.Lines == nil && slices.Equal(l.grid, m.trained.grid) {
		return true // nothing says that the training grid was another
	}
	traits := m.network.family.traits()
	for axis, n := range l.grid {
		same := slices.EqualFunc(l.lines[axis], m.trained.lines[axis], func(a, b float64) bool { return l.near(axis, a, b) })
		even := l.even(axis) && m.trained.even(axis)
		shifted := even && l.axes[axis].Periodic && n == m.trained.grid[axis]
		resized := even && traits.spectral && n >= traits.minCells && l.covers()
		if !same && !shifted && !resized {
			return false
		}
	}
	return true
}

// answer returns a request's values, [time, point, channel].
func (m *model) answer(r models.Request, via route, plan *graphs.Plan, p *stepper) []float32 {
	run := via.run
	m.setHistory(p.history.Data, run, via.seen.resample(m.gridded(via.seen, r.Seen), run), r.Seen)
	if run.holds(r.Points) {
		return m.rollOut(r, run, run.locate(r.Points), plan, p)
	}
	return run.interpolate(m.rollOut(r, run, batching.Range(0, kernels.Size(run.grid)), plan, p), len(m.Scale.Mean), r.Points)
}

// rollOut steps the history on through a request's times, and returns the given cells as [time, cell, channel].
func (m *model) rollOut(r models.Request, run *lattice, cells []int, plan *graphs.Plan, p *stepper) []float32 {
	clear(p.change)
	values, steps := make([]float32, 0, len(r.Times)*len(cells)*len(m.Scale.Mean)), 0.0
	for _, t := range r.Times {
		ahead := batching.Ahead(r.Seen, t, m.FrameTime)
		for ; steps < ahead-batching.TimeTolerance; steps++ {
			if steps == 0 {
				plan.Refresh()
			} else {
				plan.Rerun()
			}
			m.advance(p)
			m.setExtras(p.history.Data, run, m.History-1, r.Seen, r.Seen.Times[len(r.Seen.Times)-1]+(steps+1)*m.FrameTime)
		}
		back := float32(steps - ahead)
		for _, cell := range cells {
			for c, v := range m.latest(p.history.Data, cell) {
				values = append(values, m.Scale.Restore(v-back*p.change[cell*len(m.Scale.Mean)+c], c))
			}
		}
	}
	return values
}

// advance drops the oldest frame of the history, and appends the last one plus the change.
func (m *model) advance(p *stepper) {
	channels := len(m.Scale.Mean)
	inputs := channels + m.network.extras()
	for cell := range len(p.change) / channels {
		frames := batching.Slot(p.history.Data, cell, m.History*inputs)
		copy(frames, frames[inputs:])
		now := m.latest(p.history.Data, cell)
		kernels.Add(now, now, p.change[cell*channels:])
	}
}
