package experiments

import (
	"slices"
	"testing"

	"github.com/fieldcast/fieldcast/equivariant/clifford"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/layers"
)

// benchmarkCliffordConv2D is a 3x3 convolution in Cl(2,0): batch 8, 32 channels, 64x64.
func benchmarkCliffordConv2D(b *testing.B) {
	layer := clifford.Conv{Algebra: clifford.Euclidean(2), Width: 32, Windows: layers.Centred(3, 1, false, false), NoBias: true}
	benchmarkLayer(b, layer.Apply, 8, 64, 64, 4, 32)
}

// benchmarkCliffordConv3D is a 3x3x3 convolution in Cl(3,0): batch 2, 8 channels, 32x32x32.
func benchmarkCliffordConv3D(b *testing.B) {
	layer := clifford.Conv{Algebra: clifford.Euclidean(3), Width: 8, Windows: layers.Centred(3, 1, false, false, false), NoBias: true}
	benchmarkLayer(b, layer.Apply, 2, 32, 32, 32, 8, 8)
}

// benchmarkCliffordFourier2D is a Fourier layer in Cl(2,0): batch 8, 32 channels, 64x64, 12 modes.
func benchmarkCliffordFourier2D(b *testing.B) {
	layer := clifford.Fourier{Algebra: clifford.Euclidean(2), Width: 32, Modes: []int{12, 12}}
	benchmarkLayer(b, layer.Apply, 8, 64, 64, 4, 32)
}

// benchmarkLayer times the mean square of a layer's output, and its gradient by the input and the weights.
func benchmarkLayer(b *testing.B, layer func(graphs.Scope, graphs.Node) graphs.Node, batch int, sample ...int) {
	b.Helper()
	benchmarkGradient(b, batch, func(s graphs.Scope, count int) graphs.Node {
		return graphs.MeanSquare(layer(s, noise(s.Variable(slices.Concat([]int{count}, sample)...))))
	})
}
