package enfplus

import (
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/experiments/models/internal/latent"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/layers"
)

// An encoder takes observed frames to the states that best explain them. Each channel of each frame is a
// row of values to fit. Rows that lack the same points share a mask, and so one factorisation: row r
// of a group has mask r modulo the number of masks.
type encoder struct {
	*latent.Sample
	known   graphs.Port // [group*mask, 1, point]: 0 where the mask's rows have no value
	penalty graphs.Port // [group*mask, 1, 1]
	scalars graphs.Port // [batch, scalar]: what is known at the last frame, if anything is
	masks   int
	states  graphs.Node
	output  []float32
}

// newEncoder fits the observations, lets a network guess from that fit what they leave open, and
// fits again with that guess as the prior.
func (m *model) newEncoder(s graphs.Scope, groups, batch, points, masks int) encoder {
	e := encoder{
		Sample: m.NewSample(s.Input, groups, batch, m.History, points),
		known:  s.Steady(groups*masks, 1, points), penalty: s.Steady(groups*masks, 1, 1), scalars: m.newScalars(s, batch), masks: masks,
	}
	e.Points = s.Steady(graphs.Shape(e.Points.Node)...) // requests that see the same points share the basis and its factor

	// byMask takes rows [group, row, n] to [group*mask, row/mask, n], and byGroup takes them back.
	byMask := func(x graphs.Node) graphs.Node { return swapAxes(x, groups, -1, masks, groups*masks) }
	byGroup := func(x graphs.Node) graphs.Node { return swapAxes(x, groups, masks, -1, groups) }

	basis := m.basis(s, e.Points.Node)
	if masks > 1 {
		basis = graphs.Reshape(graphs.Concat(1, slices.Repeat([]graphs.Node{basis}, masks)...), groups*masks, -1, points)
	}
	basis = graphs.Mul(basis, e.known.Node)
	values, fit := graphs.Mul(byMask(e.Values.Node), e.known.Node), layers.Ridge(basis, e.penalty.Node)
	e.states = m.toStates(s, byGroup(fit(values)))
	if m.settings.PriorLayers > 0 {
		guess := m.guess(s, e.states, e.scalars.Node)
		unexplained := graphs.Sub(values, graphs.MatMul(byMask(m.toCoefficients(s, guess, groups, 0)), basis))
		e.states = graphs.Add(guess, m.toStates(s, byGroup(fit(unexplained))))
	}
	e.output = s.Output(e.states)
	return e
}

// guess adds to fitted states what the prior network expects their observations to have left open.
func (m *model) guess(s graphs.Scope, states, scalars graphs.Node) graphs.Node {
	return graphs.Add(states, m.network(s.In("prior"), m.settings.PriorLayers)(states, scalars))
}

// newScalars returns a port [batch, scalar] for guess, whose node is nil if no scalars are known.
func (m *model) newScalars(s graphs.Scope, batch int) graphs.Port {
	if scalars, _ := m.KnownCounts(); scalars > 0 {
		return s.Input(batch, scalars)
	}
	return graphs.Port{}
}

// setHistory fills a trajectory's slot with the history that starts at frame first.
func (m *model) setHistory(e encoder, index int, t datasets.Trajectory, first int) {
	scalars, _ := m.KnownCounts()
	e.SetFrames(index, t, first)
	m.KnownScalars(batching.Slot(e.scalars.Data, index, scalars), t, t.Times[first+m.History-1])
}

// encodeKnown fits known fields in the basis of the state, where a forcing adds to the state as it does to the field.
func (m *model) encodeKnown(s graphs.Scope, fields, points, mask graphs.Node) graphs.Node {
	c, shape, groups := m.settings, graphs.Shape(fields), graphs.Dim(points, 0)
	penalties := s.Constant(slices.Repeat([]float32{penalty(c.Ridge, float32(shape[3]))}, groups), groups, 1, 1)
	fit := layers.Ridge(graphs.Mul(m.basis(s, points), mask), penalties)
	coefficients := fit(graphs.Mul(graphs.Reshape(fields, groups, -1, shape[3]), mask))
	byLatent := graphs.Transpose(graphs.Reshape(coefficients, -1, shape[2], c.Latents, c.Width), 0, 2, 1, 3)
	return graphs.Reshape(byLatent, shape[0], shape[1], c.Latents, -1)
}

// penalty returns that of a fit to count points. The system's entries grow with the count, and float32 must still see it among them.
func penalty(ridge float64, count float32) float32 { return float32(ridge) * (1 + count/500) }

// swapAxes takes x as [groups, a, b, n], and returns [groups, b, a, n] in the shape [leading, -1, n].
func swapAxes(x graphs.Node, groups, a, b, leading int) graphs.Node {
	n := graphs.Dim(x, -1)
	if a != 1 && b != 1 {
		x = graphs.Transpose(graphs.Reshape(x, groups, a, b, n), 0, 2, 1, 3)
	}
	return graphs.Reshape(x, leading, -1, n)
}

// weigh sets known and penalty once the frames are in place.
func (e encoder) weigh(ridge float64) {
	rows := len(e.Mask.Data) / e.Places / (len(e.penalty.Data) / e.masks) // of a group
	for system := range e.penalty.Data {
		known, first := batching.Slot(e.known.Data, system, e.Places), system/e.masks*rows+system%e.masks
		copy(known, batching.Slot(e.Mask.Data, first, e.Places))
		for row := e.masks; row < rows; row += e.masks {
			for i, weight := range batching.Slot(e.Mask.Data, first+row, e.Places) {
				if weight == 0 {
					known[i] = 0
				}
			}
		}
		var count float32
		for _, k := range known {
			count += k
		}
		e.penalty.Data[system] = penalty(ridge, count)
	}
}

func (m *model) encode(requests []models.Request) ([][]float32, error) {
	places, seen := m.PlacesFor(requests), make([]datasets.Trajectory, len(requests))
	for i, r := range requests {
		seen[i] = r.Seen.Window(len(r.Seen.Times)-m.History, len(r.Seen.Times))
	}
	masks := countMasks(m.Task, models.FindGaps(seen, m.Layout.Channels()))
	team, err := m.encoders.Get([2]int{places, masks}, m.Store, m.Workers, func(s graphs.Scope) encoder { return m.newEncoder(s, 1, 1, places, masks) })
	if err != nil {
		return nil, err
	}
	states := make([][]float32, len(requests))
	team.Each(len(requests), func(job int, plan *graphs.Plan, e encoder) {
		e.SetPoints(0, seen[job], m.Observed(seen[job]), nil)
		m.setHistory(e, 0, seen[job], 0)
		e.weigh(m.settings.Ridge)
		plan.Refresh()
		states[job] = slices.Clone(e.output)
	})
	return states, nil
}

// countMasks returns the fewest with which an encoder uses every value: 1, one a channel, or one a channel and frame.
func countMasks(task models.Task, gaps models.Gaps) int {
	switch {
	case gaps.ByFrame && task.History > 1:
		return task.History * task.Layout.Channels()
	case gaps.ByChannel:
		return task.Layout.Channels()
	}
	return 1
}

// fixed reports whether all frames of all trajectories lack the same values, so that a batch can share its factorisations.
func fixed(gaps models.Gaps) bool { return !gaps.ByFrame && !gaps.ByTrajectory }
