package baseline

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// dmd is dynamic mode decomposition with delays. The amplitudes of the principal modes in the last few frames,
// newest first and followed by a 1, are a state that one matrix takes from each frame to the next.
type dmd struct {
	sites
	modes    *graphs.Tensor // [mode, site·channel], orthonormal; empty if nothing was worth fitting
	operator *graphs.Tensor // [state, state]
}

func newDMD(_ struct{}, task models.Task) (models.Model, error) {
	return &dmd{newSites(task), unsized("modes"), unsized("operator")}, nil
}

func (m *dmd) Steps() int              { return 1 }
func (m *dmd) State() []*graphs.Tensor { return m.Weights() }
func (m *dmd) Weights() []*graphs.Tensor {
	return []*graphs.Tensor{m.points, m.mean, m.modes, m.operator}
}

// Train chooses a form by forecasts of the last fifth of the frames from a fit to the others, and then fits it to all.
func (m *dmd) Train(train *datasets.Set, _ int) (float64, error) {
	frames := m.place(train)
	if len(frames) < 2 {
		return 0, nil
	}
	fitted := len(frames) * 4 / 5
	early, err := m.reduce(frames, fitted, mostModes)
	if err != nil || early == nil {
		return 0, err
	}
	chosen := early.chooseForm(fitted)
	all, err := m.reduce(frames, len(frames), chosen.rank)
	if err != nil || all == nil {
		return 0, err
	}
	chosen.rank = all.modes.Rows
	if operators := all.fit(chosen.rank, chosen.delays, len(frames), chosen.ridge); operators != nil && operators[0] != nil {
		fill(m.modes, slices.Clone(all.modes.Data[:chosen.rank*m.size()]), m.size())
		fill(m.operator, narrow(operators[0]).Data, chosen.rank*chosen.delays+1)
	}
	return 0, nil
}

// reduce projects all frames on the leading modes of the first ones. It returns nil if those do not vary.
func (m *dmd) reduce(frames []frame, fitted, rank int) (*reduced, error) {
	modes, err := m.principalModes(frames[:fitted])
	if err != nil || modes.Rows == 0 {
		return nil, err
	}
	modes = modes.Block(0, 0, min(rank, modes.Rows), modes.Cols)
	r := &reduced{modes: modes, amplitudes: m.project(modes, frames), run: make([]int, len(frames)), history: m.task.History}
	for k, f := range frames {
		if r.amplitudes[k] == nil {
			continue
		}
		if r.run[k] = 1; k > 0 && m.lead(frames[k-1], f) == 1 {
			r.run[k] += r.run[k-1]
		}
	}
	return r, nil
}

func (m *dmd) Forecast(requests []models.Request) ([]models.Forecast, error) {
	if len(m.modes.Data) == 0 {
		return m.answer(requests, func(r models.Request) []float32 { return make([]float32, len(r.Times)*m.size()) }), nil
	}
	modes, size := kernels.Mat(m.modes.Data, m.modes.Shape[0], m.size()), m.operator.Shape[0]
	operator := mat.NewDense(size, size, nil)
	for i, v := range m.operator.Data {
		operator.Set(i/size, i%size, float64(v))
	}
	return m.answer(requests, func(r models.Request) []float32 {
		var seen [][]float32
		for k := len(r.Seen.Times) - (size-1)/modes.Rows; k < len(r.Seen.Times); k++ {
			seen = append(seen, m.seen(r.Seen, k))
		}
		now, step := state(amplitudes(modes, seen), modes.Rows), 0.0
		next, path := advance(operator, now), newMatrix(len(r.Times), modes.Rows)
		for k, time := range r.Times {
			whole, part := math.Modf(m.ahead(r, time))
			for ; step < whole; step++ {
				now, next = next, advance(operator, next)
			}
			for j := range modes.Rows {
				path.Data[k*modes.Rows+j] = float32((1-part)*now[j] + part*next[j])
			}
		}
		anomalies := newMatrix(len(r.Times), m.size())
		kernels.Gemm(anomalies, path, modes)
		return anomalies.Data
	}), nil
}

// state returns that of the last of some consecutive frames, given their amplitudes.
func state(amplitudes [][]float64, rank int) (z []float64) {
	for _, a := range slices.Backward(amplitudes) {
		z = append(z, a[:rank]...)
	}
	return append(z, 1)
}

func advance(operator *mat.Dense, z []float64) []float64 {
	next := mat.NewVecDense(len(z), nil)
	next.MulVec(operator, mat.NewVecDense(len(z), z))
	return next.RawVector().Data
}
