package experiments

import (
	"runtime"
	"testing"

	"github.com/fieldcast/fieldcast/equivariant"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/layers"
)

// BenchmarkYardstick times fixed workloads on all cores. Each but the solver is a forward and a
// backward pass, with the gradient of every weight and latent. Package dino times its own decoder.
func BenchmarkYardstick(b *testing.B) {
	b.Run("enf", benchmarkENF)
	b.Run("egnn_rollout", benchmarkEGNNRollout)
	b.Run("clifford_conv2d", benchmarkCliffordConv2D)
	b.Run("clifford_conv3d", benchmarkCliffordConv3D)
	b.Run("clifford_fourier2d", benchmarkCliffordFourier2D)
	b.Run("ns_solver", benchmarkNSSolver)
}

// benchmarkGradient times the gradient of a loss, whose batch is split among the cores.
func benchmarkGradient(b *testing.B, batch int, loss func(s graphs.Scope, count int) graphs.Node) {
	b.Helper()
	optimiser := graphs.NewOptimiser("adam", graphs.NewWeights(0), graphs.AdamW{})
	trainer, err := graphs.NewTrainer(optimiser, batch, runtime.GOMAXPROCS(0), func(s graphs.Scope, share graphs.Share) bool {
		s.Minimise(loss(s, share.Count))
		return true
	})
	if err != nil {
		b.Fatal(err)
	}
	step := func() { trainer.Gradient(func(graphs.Share, bool) {}) }
	step() // touches every page
	for b.Loop() {
		step()
	}
}

// noise fills a port with normal numbers.
func noise(port graphs.Port) graphs.Node {
	graphs.Normal(1)(graphs.Random(0, port.Node.Name(), 0), port.Data)
	return port.Node
}

func plane(b *testing.B) equivariant.Group {
	b.Helper()
	g, err := equivariant.NewGroup("se2", []bool{false, false})
	if err != nil {
		b.Fatal(err)
	}
	return g
}

// benchmarkENF decodes 80 states of 4 latents, each at 1024 points of its own.
func benchmarkENF(b *testing.B) {
	field := equivariant.Field{Attention: equivariant.Attention{Group: plane(b), Hidden: 128, Frequency: 1, Heads: 2}, Channels: 1}
	benchmarkGradient(b, 80, func(s graphs.Scope, states int) graphs.Node {
		y := field.Apply(s, noise(s.Variable(states, 4, 3)), noise(s.Variable(states, 4, 32)), noise(s.Input(states, 2, 1024)))
		return graphs.MeanSquare(graphs.Sub(y, noise(s.Input(states, 1, 1024))))
	})
}

// benchmarkEGNNRollout calls three layers 36 times, as nine RK4 steps do, on 8 graphs of 4 nodes.
func benchmarkEGNNRollout(b *testing.B) {
	const nodes, hidden, depth, calls = 4, 128, 3, 36
	benchmarkGradient(b, 8, func(s graphs.Scope, batch int) graphs.Node {
		h, x := noise(s.Input(batch, nodes, hidden)), noise(s.Input(batch, nodes, 2))
		for call := range depth * calls {
			layer := s.At("layer", call%depth)
			d := graphs.Sub(graphs.Reshape(x, batch, nodes, 1, 2), graphs.Reshape(x, batch, 1, nodes, 2))
			m := equivariant.Messages(layer, h, graphs.Reshape(graphs.Sum(graphs.Mul(d, d), -1), batch, nodes, nodes, 1))
			move := graphs.Sum(graphs.Mul(d, layers.Dense{Width: 1}.Apply(layer.In("move"), m)), 2)
			x = graphs.Combine(graphs.Term{Factor: 1, Node: x}, graphs.Term{Factor: 0.01 / nodes, Node: move})
			h = graphs.Combine(graphs.Term{Factor: 1, Node: h}, graphs.Term{Factor: 0.01, Node: equivariant.Update(layer, h, m)})
		}
		return graphs.Add(graphs.MeanSquare(h), graphs.MeanSquare(x))
	})
}
