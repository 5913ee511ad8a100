package grid

import (
	"fmt"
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

// Forecast implements models.Model.
func (m *model) Forecast(requests []models.Request) ([]models.Forecast, error) {
	forecasts := make([]models.Forecast, len(requests))
	// Neighbours on one grid go together.
	for first, last := 0, 0; first < len(requests); first = last {
		for last < len(requests) && slices.Equal(requests[last].Points, requests[first].Points) {
			last++
		}
		team, err := m.teamFor(requests[first].Points)
		if err != nil {
			return nil, err
		}
		team.Each(last-first, func(job int, plan *graphs.Plan, p *stepper) {
			forecasts[first+job].Values = m.rollOut(requests[first+job], plan, p)
		})
	}
	return forecasts, nil
}

// teamFor turns the view to the grid of the given points, and returns the plans for it.
func (m *model) teamFor(points []float32) (*graphs.Team[*stepper], error) {
	if m.view.lattice == nil || !slices.Equal(m.view.points, points) {
		view, err := m.newView(points)
		switch {
		case err != nil:
			return nil, err
		case slices.Equal(view.grid, m.Layout.Grid):
		case !m.network.traits().spectral:
			return nil, fmt.Errorf("a ResNet works on its own grid of %v alone, not %v: fno and cfno take any", m.Layout.Grid, view.grid)
		case !view.spansDomain():
			return nil, fmt.Errorf("the grid of %v does not span the domain that the model was trained on", view.grid)
		}
		m.view = view
	}
	var key [3]int
	copy(key[:], m.view.grid)
	return m.steppers.Get(key, m.weights, m.Workers, func(s graphs.Scope) *stepper {
		history := m.ops.input(s, 1, m.view.grid)
		return &stepper{history: history, change: s.Output(m.network.apply(s, history.Node))}
	})
}

func (m *model) rollOut(r models.Request, plan *graphs.Plan, p *stepper) []float32 {
	m.setHistory(p.history.Data, m.view, r.Seen, len(r.Seen.Times)-1)
	clear(p.change)
	values, steps := make([]float32, 0, len(r.Times)*len(m.view.cells)*len(m.Scale.Mean)), 0.0
	for _, t := range r.Times {
		for ; steps < batching.Ahead(r.Seen, t, m.FrameTime)-batching.TimeTolerance; steps++ {
			if steps == 0 {
				plan.Refresh()
			} else {
				plan.Rerun()
			}
			m.advance(p)
		}
		back := float32(steps - batching.Ahead(r.Seen, t, m.FrameTime))
		for _, cell := range m.view.cells {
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
	inputs := channels + m.ops.extras()
	for cell := range len(p.change) / channels {
		frames := batching.Slot(p.history.Data, cell, m.History*inputs)
		copy(frames, frames[inputs:])
		now := m.latest(p.history.Data, cell)
		kernels.Add(now, now, p.change[cell*channels:])
	}
}
