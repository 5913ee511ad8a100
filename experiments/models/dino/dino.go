// Package dino registers the model "dino": the baseline of Yin et al. (2023).
package dino

import (
	"slices"

	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/experiments/models/internal/latent"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/layers"
)

// A model has a code for each frame, a decoder that is affine in the code, and an MLP as the ODE
// between codes. It knows no symmetry.
type model struct {
	latent.ODE
	settings Settings
	filters  filters
	fitters  batching.Teams[int, fitter]

	codes     *latent.Table // [copy*trajectory, frame*code]; made when training needs it
	optimiser *graphs.Optimiser
	sampler   *batching.Sampler
	trainer   *graphs.Trainer[ports]
}

func newModel(c Settings, task models.Task) (models.Model, error) {
	generators, err := c.Generators(task.Layout)
	if err != nil {
		return nil, err
	}
	sp, err := latent.NewSpace(task, false, generators)
	if err != nil {
		return nil, err
	}
	m := &model{
		settings: c, fitters: batching.Teams[int, fitter]{},
		filters: filters{Width: c.Width, Depth: c.Depth, Channels: task.Layout.Channels(), Frequency: c.Frequency},
	}
	m.ODE = latent.ODE{
		Space: sp, Integration: c.Integration, Shape: []int{c.Code},
		Dynamics: func(s graphs.Scope, _ graphs.Node) latent.Flow {
			const gain = 0.577 // weights start uniform on ±1/√inputs
			return func(codes, scalars graphs.Node) graphs.Node {
				h := layers.WithContext(codes, scalars)
				for l := range c.ODELayers {
					layer := s.In("ode").At("layer", l)
					h = swish(layer, layers.Dense{Width: c.ODEHidden, Gain: gain}.Apply(layer, h))
				}
				return layers.Dense{Width: c.Code, Gain: gain}.Apply(s.In("ode").In("rates"), h)
			}
		},
		Decode: func(s graphs.Scope, codes, points graphs.Node) graphs.Node {
			y := m.filters.Apply(s.In("decoder"), graphs.Reshape(codes, graphs.Dim(points, 0), -1, c.Code), points)
			return graphs.Reshape(y, graphs.Dim(codes, 0), m.filters.Channels, -1)
		},
	}
	return m, m.Init()
}

// Forecast implements models.Model.
func (m *model) Forecast(requests []models.Request) ([]models.Forecast, error) {
	return m.ForecastFrom(requests, m.fit)
}

type fitter struct {
	*latent.Sample
	code, share graphs.Port // share is 1 over the number of observed values
}

// newFitter writes the error of a code as a quadratic form, whose matrix is made once for each fit.
// A step then costs the same however many points were observed.
func (m *model) newFitter(s graphs.Scope, points int) fitter {
	f := fitter{Sample: m.NewSample(s.Steady, 1, 1, 1, points), code: s.Variable(1, 1, m.settings.Code), share: s.Steady()}
	slopes, offset := m.filters.Affine(s.Pace(0).In("decoder"), f.Points.Node, m.settings.Code)
	seen := graphs.Mul(slopes, graphs.Mul(graphs.Reshape(f.Mask.Node, -1), f.share.Node))
	gram, aim := graphs.MatMulT(seen, slopes), graphs.MatMulT(graphs.Sub(graphs.Reshape(f.Values.Node, -1), offset), seen)
	form := graphs.Mul(f.code.Node, graphs.Sub(graphs.MatMul(f.code.Node, gram), graphs.Scale(aim, 2)))
	s.Minimise(graphs.Add(graphs.Sum(graphs.Reshape(form, -1), 0), graphs.Scale(graphs.MeanSquare(f.code.Node), float32(m.settings.Pull))))
	return f
}

// fit finds a code for the last frame that each request has seen, by Adam from zero.
func (m *model) fit(requests []models.Request) ([][]float32, error) {
	places := m.PlacesFor(requests)
	team, err := m.fitters.Get(places, m.Store, m.Workers, func(s graphs.Scope) fitter { return m.newFitter(s, places) })
	if err != nil {
		return nil, err
	}
	codes := make([][]float32, len(requests))
	team.Each(len(requests), func(job int, plan *graphs.Plan, f fitter) {
		seen := requests[job].Seen
		chosen := m.Observed(seen)
		f.SetPoints(0, seen, chosen, nil)
		f.SetFrames(0, seen, len(seen.Times)-1)
		f.share.Data[0] = 1 / float32(len(chosen)*m.filters.Channels)
		m.settings.Fit(plan, f.code, m.settings.FitSteps, m.settings.FitRate, nil)
		codes[job] = slices.Clone(f.code.Data)
	})
	return codes, nil
}
