package enfplus

import (
	"slices"

	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// Assimilates is for models.Assimilates.
func (m *model) Assimilates() bool { return true }

// assimilate returns the requests, with the field that best explains each window in place of what was seen.
// The ODE then starts from the encoder's state for that field, as in training. The fitted state would not do:
// it is arbitrary in the directions that hardly change the field, and the ODE is sensitive to those.
func (m *model) assimilate(requests []models.Request) ([]models.Request, error) {
	states, err := m.fitWindows(requests)
	if err != nil {
		return nil, err
	}
	var (
		frames []models.Request // one for each frame of each fitted history
		starts [][]float32
		points = m.spreadPoints()
	)
	for i, r := range requests {
		for state := range slices.Chunk(states[i], kernels.Size(m.Shape)) {
			frames = append(frames, models.Request{Seen: r.Seen, Points: points, Times: r.Seen.Times[len(r.Seen.Times)-1:]})
			starts = append(starts, state)
		}
	}
	fields, err := m.Render(frames, starts)
	if err != nil {
		return nil, err
	}
	requests = slices.Clone(requests)
	for i := range requests {
		if seen := &requests[i].Seen; states[i] != nil {
			seen.Times, seen.Points, seen.Values = seen.Times[len(seen.Times)-m.History:], points, nil
			for _, field := range fields[:m.History] {
				seen.Values = append(seen.Values, field.Values...)
			}
			fields = fields[m.History:]
		}
	}
	return requests, nil
}

// spreadPoints returns as many random points of the domain as the encoder sees in training.
func (m *model) spreadPoints() []float32 {
	var points []float32
	r := graphs.Random(m.Seed, "spread", 0)
	for range m.settings.Many {
		for _, axis := range m.Layout.Axes {
			points = append(points, float32(axis.Min+r.Float64()*(axis.Max-axis.Min)))
		}
	}
	return points
}

// fitWindows returns window.history for each request, or nil for one without a window.
func (m *model) fitWindows(requests []models.Request) ([][]float32, error) {
	frames, byLength := make([][]readings, len(requests)), map[int][]int{}
	for i, r := range requests {
		if r.Window != nil {
			frames[i] = m.sortReadings(r)
			byLength[len(frames[i])] = append(byLength[len(frames[i])], i)
		}
	}
	states := make([][]float32, len(requests))
	for _, alike := range byLength {
		shape := windowShape{knownPlaces: m.KnownPlaces(requests)}
		for _, i := range alike {
			shape.include(frames[i])
		}
		team, err := m.windows.Get(shape, m.Store, m.Workers, func(s graphs.Scope) window { return m.newWindow(s, shape) })
		if err != nil {
			return nil, err
		}
		team.Each(len(alike), func(job int, plan *graphs.Plan, w window) {
			i := alike[job]
			m.setWindow(w, frames[i], requests[i].Seen)
			m.newSmoother(plan, w, requests[i].Window.Noise).run(graphs.Random(m.Seed, "probe", 0))
			states[i] = slices.Clone(w.history)
		})
	}
	return states, nil
}
