package enfplus

import (
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/experiments/models/internal/latent"
	"github.com/fieldcast/fieldcast/experiments/models/internal/spectral"
)

// encode returns the coefficients [block, channel, mode] of the history, on the fine basis. A whole frame on the
// training grid gives them exactly. Any other is fitted, with the training data as the prior.
func (m *latticeModel) encode(seen datasets.Trajectory) []float32 {
	cells, rows := m.cells(m.positions(seen.Points)), m.rows(seen)
	var (
		sites  *spectral.Sites
		values [][]float32
	)
	return m.join(func(channel int) []float32 {
		if cells != nil && !slices.ContainsFunc(rows[channel], batching.Missing) {
			return m.analyse(rows[channel], cells)
		}
		if sites == nil {
			sites, values = m.observe(seen)
		}
		guess := sites.Fit(values[channel], m.statistics.Prior(channel), m.settings.Ridge)
		if m.settings.Analogues == 0 {
			return guess
		}
		return sites.Fit(values[channel], m.analogues.Near(guess, channel), m.settings.Ridge)
	})
}

// observe returns the sites of a trajectory and its rows there. Of very many scattered points it takes a random part.
func (s series) observe(seen datasets.Trajectory) (*spectral.Sites, [][]float32) {
	positions, rows := s.positions(seen.Points), s.rows(seen)
	if _, cells := s.fine.Grid(positions); cells == nil {
		chosen := latent.Observed(s.Seed, len(rows[0]))
		positions = batching.Gather(positions, len(s.fine), chosen)
		for channel, row := range rows {
			rows[channel] = batching.Gather(row, 1, chosen)
		}
	}
	return s.fine.NewSites(positions), rows
}
