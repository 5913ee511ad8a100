package forecast

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestPowerFindsAWave(t *testing.T) {
	var frame []float32
	for i := range 9 * 14 {
		frame = append(frame, 99, float32(2+math.Cos(2*math.Pi*(3*float64(i/14)/9-4*float64(i%14)/14))))
	}
	if got, want := Power([]int{9, 14}, frame, 1), []float64{4, 0, 0, 0, 0, 0.5, 0, 0, 0}; !floats.EqualApprox(got, want, 1e-6) {
		t.Errorf("got %v, want %v", got, want)
	}
}
