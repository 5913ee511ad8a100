package enfplus

import (
	"cmp"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/experiments/models/internal/spectral"
	"github.com/fieldcast/fieldcast/graphs"
)

// Assimilates reports whether requests may have a window. The filter updates one frame, on the trained lattice.
func (m *latticeModel) Assimilates() bool { return m.History == 1 && len(m.settings.Fine.Modes) == 0 }

// filterMembers is the size of the Kalman filter's ensemble, which is even.
const filterMembers = 48

// assimilate returns the coefficients [block, channel, mode] at the last time seen, given all the readings of a
// request. An ensemble Kalman filter takes them in, in order of time, and the ODE moves it from each to the next.
func (m *latticeModel) assimilate(r models.Request, plan *graphs.Plan, p stepper) []float32 {
	last := r.Seen.Window(len(r.Seen.Times)-1, len(r.Seen.Times))
	whole := m.cells(m.positions(last.Points)) != nil && !slices.ContainsFunc(last.Values, batching.Missing)
	if whole && slices.Max(append([]float32{0}, r.Window.Noise...)) == 0 {
		return m.encode(last) // nothing earlier could add to it
	}
	var frames []datasets.Trajectory
	for _, t := range append(slices.Clone(r.Window.Earlier), last) {
		for k := range t.Times {
			frames = append(frames, t.Window(k, k+1))
		}
	}
	slices.SortStableFunc(frames, func(a, b datasets.Trajectory) int { return cmp.Compare(a.Times[0], b.Times[0]) })

	random, noise := graphs.Random(m.Seed, "filter", 0), m.readingNoise(r)
	ensembles := make([]spectral.Ensemble, m.channels)
	for channel := range ensembles {
		ensembles[channel] = m.statistics.Prior(channel).Draw(random, filterMembers)
	}
	for k, frame := range frames {
		last.Times = frames[max(0, k-1)].Times // with its parameters and known inputs
		for member := range filterMembers {
			start := m.join(func(channel int) []float32 { return ensembles[channel][member] })
			m.integrate(models.Request{Seen: last, Times: frame.Times}, start, plan, p, func(_ int, ahead float64, state []float32) {
				for channel, ensemble := range ensembles {
					m.forecaster.combine(ensemble[member], state, start, channel, ahead)
				}
			})
		}
		sites, values := m.observe(frame)
		for channel, ensemble := range ensembles {
			ensemble.Update(random, sites, values[channel], noise[channel], m.statistics.Prior(channel))
		}
	}
	return m.join(func(channel int) []float32 { return ensembles[channel].Mean() })
}

// readingNoise returns the variance of each channel's noise at unit size: as the window gives it, or as the last frame suggests.
func (m *latticeModel) readingNoise(r models.Request) []float64 {
	noise := make([]float64, m.channels)
	sites, values := m.observe(r.Seen)
	for channel := range noise {
		if r.Window.Noise == nil {
			noise[channel] = sites.Noise(values[channel], m.statistics.Prior(channel), m.settings.Ridge)
		} else {
			deviation := float64(r.Window.Noise[channel] / cmp.Or(m.Scale.Spread[channel], 1))
			noise[channel] = max(m.settings.Ridge, deviation*deviation)
		}
	}
	return noise
}
