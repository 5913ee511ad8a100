package baseline

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

const (
	modeValues     = 4 << 20 // bounds the size of the modes, and so of a checkpoint, unless frames are huge
	snapshotValues = 8 << 20 // and that of the frames that they are found from
	mostSnapshots  = 640
	fewestModes    = 16
	mostModes      = 128
)

// principalModes returns the leading right singular vectors [mode, site·channel] of a sample of the frames' anomalies,
// by the method of snapshots. A missing value counts as the mean. Modes within float32's rounding are left out.
func (s *sites) principalModes(frames []frame) (kernels.Matrix, error) {
	limit := min(max(modeValues/s.size(), fewestModes), mostModes, s.size())
	chosen := choose(len(frames), min(max(snapshotValues/s.size(), 2*limit), mostSnapshots))
	snapshots, anomaly := mat.NewDense(len(chosen), s.size(), nil), make([]float32, s.size())
	for i, k := range chosen {
		s.anomaly(anomaly, frames[k], 0)
		row := snapshots.RawRowView(i)
		for j, v := range anomaly {
			if !batching.Missing(v) {
				row[j] = float64(v)
			}
		}
	}
	var (
		gram           mat.SymDense
		eigen          mat.EigenSym
		vectors, modes mat.Dense
	)
	if gram.SymOuterK(1, snapshots); !eigen.Factorize(&gram, true) {
		return kernels.Matrix{}, errNotFinite
	}
	eigen.VectorsTo(&vectors)
	var weights []float64 // [mode, snapshot]
	energies := eigen.Values(nil)
	for last, i := len(chosen)-1, len(chosen)-1; i >= 0 && last-i < limit && energies[i] > 1e-13*energies[last]; i-- {
		for k := range chosen {
			weights = append(weights, vectors.At(k, i)/math.Sqrt(energies[i]))
		}
	}
	if weights == nil {
		return kernels.Matrix{}, nil
	}
	modes.Mul(mat.NewDense(len(weights)/len(chosen), len(chosen), weights), snapshots)
	return narrow(&modes), nil
}

// amplitudes returns, for each anomaly, the amplitudes of the modes that best fit its measured values.
func amplitudes(modes kernels.Matrix, anomalies [][]float32) [][]float64 {
	columns := newMatrix(modes.Cols, len(anomalies))
	for k, anomaly := range anomalies {
		for i, v := range anomaly {
			columns.Data[i*len(anomalies)+k] = v
		}
	}
	fitted, out := regress(modes.T(), modes, columns.Data, true), make([][]float64, len(anomalies))
	for k := range out {
		out[k] = make([]float64, modes.Rows)
		for j := range out[k] {
			out[k][j] = float64(fitted.At(j, k))
		}
	}
	return out
}

// project returns the amplitudes of each frame: nil for one without values.
func (s *sites) project(modes kernels.Matrix, frames []frame) [][]float64 {
	all, step := make([][]float64, 0, len(frames)), max(8, blockValues/s.size())
	buffer := make([]float32, step*s.size())
	for first := 0; first < len(frames); first += step {
		anomalies := make([][]float32, min(step, len(frames)-first))
		for k := range anomalies {
			anomalies[k] = batchOf(buffer, k, s.size())
			s.anomaly(anomalies[k], frames[first+k], 0)
		}
		for k, a := range amplitudes(modes, anomalies) {
			if batching.Empty(anomalies[k]) {
				a = nil
			}
			all = append(all, a)
		}
	}
	return all
}
