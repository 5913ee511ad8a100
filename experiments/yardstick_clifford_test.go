package experiments

import (
	"runtime"
	"slices"
	"testing"

	"github.com/fieldcast/fieldcast/equivariant/clifford"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/layers"
)

// BenchmarkCliffordConv2D is a 3x3 convolution in Cl(2,0): batch 8, 32 channels, 64x64.
func BenchmarkCliffordConv2D(b *testing.B) {
	layer := clifford.Conv{Algebra: clifford.Euclidean(2), Width: 32, Windows: layers.Centred(3, 1, false, false), NoBias: true}
	benchmarkLayer(b, layer.Apply, 8, 64, 64, 4, 32)
}

// BenchmarkCliffordConv3D is a 3x3x3 convolution in Cl(3,0): batch 2, 8 channels, 32x32x32.
func BenchmarkCliffordConv3D(b *testing.B) {
	layer := clifford.Conv{Algebra: clifford.Euclidean(3), Width: 8, Windows: layers.Centred(3, 1, false, false, false), NoBias: true}
	benchmarkLayer(b, layer.Apply, 2, 32, 32, 32, 8, 8)
}

// BenchmarkCliffordFourier2D is a Fourier layer in Cl(2,0): batch 8, 32 channels, 64x64, 12 modes.
func BenchmarkCliffordFourier2D(b *testing.B) {
	layer := clifford.Fourier{Algebra: clifford.Euclidean(2), Width: 32, Modes: []int{12, 12}}
	benchmarkLayer(b, layer.Apply, 8, 64, 64, 4, 32)
}

// benchmarkLayer times the mean square of a layer's output, and its gradient by the input and the weights.
func benchmarkLayer(b *testing.B, layer func(graphs.Scope, graphs.Node) graphs.Node, batch int, sample ...int) {
	b.Helper()
	optimiser := graphs.NewOptimiser("adam", graphs.NewWeights(0), graphs.AdamW{})
	trainer, err := graphs.NewTrainer(optimiser, batch, runtime.GOMAXPROCS(0), func(s graphs.Scope, share graphs.Share) graphs.Port {
		x := s.Variable(slices.Concat([]int{share.Count}, sample)...)
		graphs.Normal(1)(graphs.Random(0, "x", share.First), x.Data)
		s.Minimise(graphs.MeanSquare(layer(s, x.Node)))
		return x
	})
	if err != nil {
		b.Fatal(err)
	}
	step := func() { trainer.Gradient(func(graphs.Share, graphs.Port) {}) }
	step() // touches every page
	for b.Loop() {
		step()
	}
}
