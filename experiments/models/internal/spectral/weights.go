package spectral

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A matrix is one of a Flow's weights.
type matrix struct {
	name       string
	rows, cols int
	init       graphs.Init
}

// jointLimit is the most weights that are kept in one row, for an optimiser that preconditions it whole. The
// linear term and the network can stand in for each other, and such an optimiser untangles them in far fewer steps.
const jointLimit = 1024

// matrices lists the weights: the filters' factors, the maps of places, each layer of gates, and last the output.
func (f *Flow) matrices() []matrix {
	channels, profiles := f.statistics.channels(), len(f.profiles)/f.basis.Modes()
	unit := func(_ *rand.Rand, data []float32) {
		for at := 0; at < len(data); at += profiles {
			data[at] = 1
		}
	}
	in, out, linear := f.basis.operators(channels, f.FirstOrder)
	all := []matrix{
		{"in", len(in) * channels, profiles, unit}, {"out", len(out) * channels, profiles, unit},
		{"linear", len(linear) * channels, profiles, graphs.Fill(0)}, {"places", placeMaps, placeWaves, graphs.Normal(0.1)},
	}
	features := len(in)*channels + len(f.fixed)/kernels.Size(f.Anchors) + placeMaps + f.Scalars
	for layer := range f.Depth {
		all, features = append(all, matrix{fmt.Sprint("gates", layer), 2 * f.Width, features, graphs.FanIn(features, 0.5)}), features+f.Width
	}
	return append(all, matrix{"terms", len(out) * channels, features, graphs.Fill(0)})
}

// weights returns a node for each of the matrices.
func (f *Flow) weights(s graphs.Scope) (nodes []graphs.Node) {
	matrices, ends := f.matrices(), []int{0}
	for i, m := range matrices {
		ends = append(ends, ends[i]+m.rows*m.cols)
	}
	initAll := func(r *rand.Rand, data []float32) {
		for i, m := range matrices {
			m.init(r, data[ends[i]:ends[i+1]])
		}
	}
	for i, m := range matrices {
		if total := ends[len(matrices)]; total <= jointLimit {
			nodes = append(nodes, graphs.Reshape(graphs.Slice(s.Weight("joint", initAll, 1, total), 1, ends[i], ends[i+1]), m.rows, m.cols))
		} else {
			nodes = append(nodes, s.Weight(m.name, m.init, m.rows, m.cols))
		}
	}
	return nodes
}

// Weaken scales the network's output by a factor below 1. The linear term alone is always stable.
func (f *Flow) Weaken(weights *graphs.Weights, factor float32) {
	matrices := f.matrices()
	terms := matrices[len(matrices)-1]
	for _, w := range weights.Tensors() {
		if w.Name == terms.name || w.Name == "joint" {
			data := w.Data[len(w.Data)-terms.rows*terms.cols:]
			kernels.Scale(data, data, factor)
		}
	}
}

// scaleGates scales the network's weights so that a gate is a·sin(εb)/ε. The first layer's ε is so small that
// it makes plain products; later layers bend, for every other function.
func scaleGates(s graphs.Scope, weights []graphs.Node) (scaled []graphs.Node) {
	columns := slices.Repeat([]float32{1}, graphs.Dim(weights[0], 1)) // the 1/ε that each row of h still lacks
	for layer, weight := range weights[:len(weights)-1] {
		epsilon, width := float32(0.3), graphs.Dim(weight, 0)/2
		if layer == 0 {
			epsilon = 0.005
		}
		scales := slices.Repeat(columns, 2*width)
		kernels.Scale(scales[len(scales)/2:], scales[len(scales)/2:], epsilon)
		scaled = append(scaled, graphs.Mul(weight, s.Constant(scales, 2*width, len(columns))))
		columns = slices.Concat(columns, slices.Repeat([]float32{1 / epsilon}, width))
	}
	return append(scaled, graphs.Mul(weights[len(weights)-1], s.Constant(columns, len(columns))))
}
