package baseline

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

const (
	blockValues = 1 << 20 // that are fitted at once
	dampedLeads = 256     // the most for which the damping is measured
)

// climatology forecasts each site's usual value for the time, plus a damped share of the last departure from it:
//
//	forecast(t) = usual(t) + damping(t - start)·(seen(start) - usual(start))
type climatology struct {
	sites
	climate      *graphs.Tensor // as climate.encode writes it
	coefficients *graphs.Tensor // [term, site·channel]
	damping      *graphs.Tensor // [lead, channel], from lead 0
}

func newClimatology(_ struct{}, task models.Task) (models.Model, error) {
	return &climatology{newSites(task), unsized("climate"), unsized("coefficients"), unsized("damping")}, nil
}

func (m *climatology) Steps() int              { return 1 }
func (m *climatology) State() []*graphs.Tensor { return m.Weights() }
func (m *climatology) Weights() []*graphs.Tensor {
	return []*graphs.Tensor{m.points, m.mean, m.climate, m.coefficients, m.damping}
}

func (m *climatology) Train(train *datasets.Set, _ int) (float64, error) {
	frames := m.place(train)
	if frames == nil {
		return 0, nil
	}
	sample := newSeries(&m.sites, frames)
	chosen := sample.chooseClimate()
	basis, inverse, err := invert(chosen.basis(sample.times))
	if err != nil {
		return 0, err
	}
	channels := train.Channels()
	coefficients, step := newMatrix(basis.Cols, m.size()), max(1, blockValues/len(frames)/channels)*channels
	block := make([]float32, len(frames)*min(step, m.size()))
	for first := 0; first < m.size(); first += step {
		width := min(step, m.size()-first)
		for k, f := range frames {
			m.anomaly(batchOf(block, k, width), f, first/channels)
		}
		kernels.Copy(coefficients.Block(0, first, basis.Cols, width), regress(basis, inverse, block[:len(frames)*width], false))
	}
	departures, err := sample.departures(chosen, len(frames), len(frames))
	if err != nil {
		return 0, err
	}
	fill(m.climate, chosen.encode(), 3)
	fill(m.coefficients, coefficients.Data, m.size())
	fill(m.damping, damping(sample.lagged(departures, 0, len(frames), dampedLeads), channels), channels)
	return 0, nil
}

// invert returns a basis [time, term] and its pseudo-inverse. The slight ridge drops terms that the times cannot tell apart.
func invert(basis *mat.Dense) (_, inverse kernels.Matrix, err error) {
	var gram mat.SymDense
	gram.SymOuterK(1, basis.T())
	solution, err := solveRidge(&gram, basis.T(), 1e-8)
	if err != nil {
		return inverse, inverse, err
	}
	return narrow(basis), narrow(solution), nil
}

func (m *climatology) Forecast(requests []models.Request) ([]models.Forecast, error) {
	return m.answer(requests, func(r models.Request) []float32 {
		last, channels := len(r.Seen.Times)-1, m.task.Layout.Channels()
		basis := narrow(decodeClimate(m.climate.Data).basis(append([]float64{r.Seen.Times[last]}, r.Times...)))
		usual, departure := newMatrix(basis.Rows, m.size()), m.seen(r.Seen, last)
		kernels.Gemm(usual, basis, kernels.Mat(m.coefficients.Data, basis.Cols, m.size()))
		kernels.Sub(departure, departure, usual.Row(0))
		for k, time := range r.Times {
			for c := range channels {
				row, share := usual.Row(k+1), m.share(m.ahead(r, time), c)
				for i := c; i < len(row); i += channels {
					if !batching.Missing(departure[i]) {
						row[i] += share * departure[i]
					}
				}
			}
		}
		return usual.Data[m.size():]
	}), nil
}

// share returns the damping at any lead: linear between whole leads, and exponential after the last.
func (m *climatology) share(lead float64, channel int) float32 {
	channels := m.task.Layout.Channels()
	at := func(lead int) float64 { return float64(m.damping.Data[lead*channels+channel]) }
	if last := len(m.damping.Data)/channels - 1; lead >= float64(last) {
		return float32(math.Pow(at(last), lead/float64(max(1, last))))
	}
	whole, part := math.Modf(lead)
	return float32((1-part)*at(int(whole)) + part*at(int(whole)+1))
}

// damping returns, as [lead, channel], the slope of each later departure on the first. It is at most 1,
// and stays 0 once it has got there, as what follows is mostly chance.
func damping(lags []lag, channels int) []float32 {
	shares := make([]float32, len(lags))
	for i, l := range lags {
		switch {
		case i < channels:
			shares[i] = 1
		case l.first == 0: // no two frames are this far apart
			shares[i] = shares[i-channels]
		case shares[i-channels] > 0:
			shares[i] = float32(min(max(l.product/l.first, 0), 1))
		}
	}
	return shares
}
