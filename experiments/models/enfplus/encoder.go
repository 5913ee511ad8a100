package enfplus

import (
	"errors"
	"slices"

	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/experiments/models/internal/latent"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
	"github.com/fieldcast/fieldcast/layers"
)

// An encoder takes observed frames to the states that best explain them.
type encoder struct {
	*latent.Sample
	known   graphs.Port // [group, 1, point]: 1 where every value of the group is known
	penalty graphs.Port // [group, 1, 1]
	states  graphs.Node
	output  []float32
}

// newEncoder fits the observations, lets a network guess from that fit what they leave open, and
// fits again with that guess as the prior.
func (m *model) newEncoder(s graphs.Scope, groups, batch, points int) encoder {
	e := encoder{Sample: m.NewSample(s, s.Input, groups, batch, m.History, points), known: s.Steady(groups, 1, points), penalty: s.Steady(groups, 1, 1)}
	e.Points = s.Steady(graphs.Shape(e.Points.Node)...) // requests that see the same points share the basis and its factor
	basis, values := graphs.Mul(m.basis(s, e.Points.Node), e.known.Node), graphs.Mul(graphs.Reshape(e.Values.Node, groups, -1, points), e.known.Node)
	fit := layers.Ridge(basis, e.penalty.Node)
	e.states = m.toStates(s, fit(values))
	if m.settings.PriorLayers > 0 {
		guess := graphs.Add(e.states, m.network(s.In("prior"), m.settings.PriorLayers, e.Context.Node)(e.states))
		unexplained := graphs.Sub(values, graphs.MatMul(m.toCoefficients(s, guess, groups, 0), basis))
		e.states = graphs.Add(guess, m.toStates(s, fit(unexplained)))
	}
	e.output = s.Output(e.states)
	return e
}

// weigh sets known and penalty once the frames are in place. It returns the last group's number of known points.
func (e encoder) weigh(ridge float64) (count float32) {
	places := e.Places
	for group := range e.penalty.Data {
		known := batching.Slot(e.known.Data, group, places)
		graphs.Fill(1)(nil, known)
		for mask := range slices.Chunk(batching.Slot(e.Mask.Data, group, len(e.Mask.Data)/len(e.penalty.Data)), places) {
			kernels.Mul(known, known, mask)
		}
		count = 0
		for _, k := range known {
			count += k
		}
		// The system's entries grow with the count, and float32 must still see the penalty among them.
		e.penalty.Data[group] = float32(ridge) * (1 + count/500)
	}
	return count
}

func (m *model) encode(requests []models.Request) ([][]float32, error) {
	places := m.PlacesFor(requests)
	team, err := m.encoders.Get(places, m.Store, m.Workers, func(s graphs.Scope) encoder { return m.newEncoder(s, 1, 1, places) })
	if err != nil {
		return nil, err
	}
	states := make([][]float32, len(requests))
	team.Each(len(requests), func(job int, plan *graphs.Plan, e encoder) {
		seen := requests[job].Seen
		e.SetPoints(0, seen, m.Observed(seen), nil)
		e.SetFrames(0, seen, len(seen.Times)-m.History)
		if e.weigh(m.settings.Ridge) > 0 {
			plan.Refresh()
			states[job] = slices.Clone(e.output)
		}
	})
	if slices.ContainsFunc(states, func(state []float32) bool { return state == nil }) {
		return nil, errors.New("enf-plus needs a point at which every channel of every starting frame is observed")
	}
	return states, nil
}
