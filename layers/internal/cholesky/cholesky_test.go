package cholesky

import (
	"testing"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

func TestFactorizeReportsALostPenalty(t *testing.T) {
	singular := kernels.Mat([]float32{1 << 20, 1 << 20, 1 << 20, 1 << 20}, 2, 2)
	for penalty, want := range map[float32]bool{0: false, 1e-4: false, 4: true} {
		if ok := Factorize(kernels.Mat(make([]float32, 4), 2, 2), singular, penalty, make([]float32, Scratch(2))); ok != want {
			t.Errorf("the penalty %v gives %v", penalty, ok)
		}
	}
}
