package forecast

import (
	"math"

	"gonum.org/v1/gonum/dsp/fourier"
)

// Power returns the mean square of one channel of a frame, [point, channel], split into shells of whole
// wavenumbers from 0 up. The shells add up to the mean square. A missing value counts as zero.
func Power(grid []int, frame []float32, channel int) []float64 {
	points, corner := 1, 0.0
	for _, n := range grid {
		points, corner = points*n, corner+float64(n/2*(n/2))
	}
	modes, squares := make([]complex128, points), make([]int, points) // squares holds each mode's |k|²
	for p := range modes {
		if v := float64(frame[p*(len(frame)/points)+channel]); !math.IsNaN(v) {
			modes[p] = complex(v/float64(points), 0)
		}
	}
	stride := points
	for _, n := range grid {
		stride /= n
		fft, line := fourier.NewCmplxFFT(n), make([]complex128, n)
		for l := range points / n {
			first := l/stride*stride*n + l%stride
			for i := range line {
				line[i] = modes[first+i*stride]
			}
			for i, mode := range fft.Coefficients(line, line) {
				modes[first+i*stride] = mode
				squares[first+i*stride] += min(i, n-i) * min(i, n-i)
			}
		}
	}
	power := make([]float64, int(math.Round(math.Sqrt(corner)))+1)
	for p, mode := range modes {
		power[int(math.Round(math.Sqrt(float64(squares[p]))))] += real(mode)*real(mode) + imag(mode)*imag(mode)
	}
	return power
}
