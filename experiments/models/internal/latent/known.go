package latent

import (
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/graphs"
)

// Known holds the ports for what is known of a batch of trajectories during some steps of the solver.
// A port that the task does not need has a nil node.
type Known struct {
	scalars      graphs.Port // [batch, step, scalar]
	points, mask graphs.Port // [group, axis, place], and [group, 1, place] with 0 for padding
	fields       graphs.Port // [batch, step, field, place]
	features     graphs.Node // [batch, step, latent, feature]: the fields, as the latents see them

	ode           *ODE
	steps, places int
	chosen        []int // the points of the group that is being filled
}

// NewKnown makes the ports. A group is the trajectories whose known fields share their points, of which
// there is room for places. A family that reads no fields may pass any groups and places.
func (m *ODE) NewKnown(s graphs.Scope, groups, batch, steps, places int) *Known {
	k := &Known{ode: m, steps: steps, places: places}
	scalars, fields := m.KnownCounts()
	if scalars > 0 && steps > 0 {
		k.scalars = s.Input(batch, steps, scalars)
	}
	if fields > 0 && steps > 0 {
		k.points, k.mask, k.fields = s.Steady(groups, m.Layout.Dims(), places), s.Steady(groups, 1, places), s.Input(batch, steps, fields, places)
		k.features = m.Encode(s, k.fields.Node, k.points.Node, k.mask.Node)
	}
	return k
}

// SetPoints starts a group at the points of t's known fields, or at those that choose returns if they are too many.
func (k *Known) SetPoints(group int, t datasets.Trajectory, choose func(count int) []int) {
	if k.features == nil {
		return
	}
	dims, count := k.ode.Layout.Dims(), k.ode.Count(t.Known.Points)
	if k.chosen = batching.Range(0, count); count > k.places {
		k.chosen = choose(count)[:k.places]
	}
	k.ode.embed(batching.Slot(k.points.Data, group, dims*k.places), batching.Gather(t.Known.Points, dims, k.chosen))
	mask := batching.Slot(k.mask.Data, group, k.places)
	clear(mask)
	copy(mask, slices.Repeat([]float32{1}, len(k.chosen)))
}

// Set fills one step of a trajectory's slot with what is known at a time, at the points of the last SetPoints.
func (k *Known) Set(index, step int, t datasets.Trajectory, time float64) {
	scalars, fields := k.ode.KnownCounts()
	slot := index*k.steps + step
	if scalars > 0 {
		k.ode.KnownScalars(batching.Slot(k.scalars.Data, slot, scalars), t, time)
	}
	if fields == 0 {
		return
	}
	count := k.ode.Count(t.Known.Points)
	all := make([]float32, fields*count)
	k.ode.KnownFields(all, t, time)
	for f := range fields {
		copy(batching.Slot(k.fields.Data, slot*fields+f, k.places), batching.Gather(batching.Slot(all, f, count), 1, k.chosen))
	}
}

// SetSteps fills a trajectory's slot for a rollout through the given times, with the middle of each step.
// Steps past the last time get that time.
func (k *Known) SetSteps(index int, t datasets.Trajectory, times []float64) {
	substeps, last := k.ode.Substeps, len(times)-1
	for step := range k.steps {
		from, to := times[min(step/substeps, last)], times[min(step/substeps+1, last)]
		k.Set(index, step, t, from+(to-from)*(float64(step%substeps)+0.5)/float64(substeps))
	}
}

// during returns a flow's derivative during one step.
func (k *Known) during(flow Flow, step int) Derivative {
	at := func(x graphs.Node) graphs.Node {
		if x == nil {
			return nil
		}
		return graphs.Reshape(graphs.Slice(x, 1, step, step+1), slices.Delete(graphs.Shape(x), 1, 2)...)
	}
	scalars, features := at(k.scalars.Node), at(k.features)
	return func(states graphs.Node) graphs.Node {
		if features != nil {
			states = graphs.Concat(-1, states, features)
		}
		return flow(states, scalars)
	}
}
