package enf

import (
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/experiments/models/internal/latent"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// fitBatch is the most latents that one plan fits at a time.
const fitBatch = 16

type fitter struct {
	*latent.Sample
	offsets, pulls graphs.Port
}

func (m *model) newFitter(s graphs.Scope, batch int) fitter {
	f := fitter{
		Sample:  m.NewSample(s.Input, batch, batch, 1, m.settings.FitPoints),
		offsets: s.Variable(m.BatchOf(batch)...), pulls: s.Input(batch, 1, 1),
	}
	field := m.Decode(s.Pace(0), m.latents(s, f.offsets.Node), f.Points.Node)
	s.Minimise(graphs.Add(f.Loss(field), graphs.MeanSquare(graphs.Mul(f.offsets.Node, f.pulls.Node))))
	return f
}

// fit finds a new state for the last frame that each request has seen. Each step takes the next
// few points of a fixed shuffle, so the cost does not grow with the number observed.
func (m *model) fit(requests []models.Request) ([][]float32, error) {
	c, batch := m.settings, m.BatchSize(len(requests), fitBatch)
	team, err := m.fitters.Get(batch, m.Store, m.Workers, func(s graphs.Scope) fitter { return m.newFitter(s, batch) })
	if err != nil {
		return nil, err
	}
	states := make([][]float32, len(requests))
	team.Each(batching.Chunks(len(requests), batch), func(job int, plan *graphs.Plan, f fitter) {
		own, orders := requests[job*batch:min((job+1)*batch, len(requests))], make([][]int, batch)
		for i, r := range own {
			orders[i] = graphs.Random(m.Seed, "fit", 0).Perm(m.Count(r.Seen.Points))
			f.pulls.Data[i] = float32(math.Sqrt(c.Pull + c.SparsePull/float64(len(orders[i]))))
		}
		chosen := make([]int, c.FitPoints)
		c.Fit(plan, f.offsets, c.FitSteps, c.FitRate, func(step int) {
			for i, r := range own {
				for n := range chosen {
					chosen[n] = orders[i][(step*c.FitPoints+n)%len(orders[i])]
				}
				f.SetPoints(i, r.Seen, chosen, nil)
				f.SetFrames(i, r.Seen, len(r.Seen.Times)-1)
			}
		})
		for i := range own {
			states[job*batch+i] = slices.Clone(m.start)
			kernels.MulAdd(states[job*batch+i], m.paces, batching.Slot(f.offsets.Data, i, len(m.start)))
		}
	})
	return states, nil
}
