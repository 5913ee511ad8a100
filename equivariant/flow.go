package equivariant

import (
	"math"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
	"github.com/fieldcast/fieldcast/layers"
)

// outputGain is the gain of a last layer, with which a new flow barely moves its state.
const outputGain = 0.02

// An EGNN is an equivariant ODE on latents that passes messages between all pairs of them.
type EGNN struct {
	Group  Group
	Hidden int
	Layers int
	Still  bool // only appearances move
}

// Field returns the ODE on states [batch, latent, pose+width] that moves positions, orientations
// and appearances. Its context, which may be nil, holds invariants [batch, scalar] that it depends on.
// If the ODE is Still, every state must have the poses of start, whose edges are made once. Otherwise start is not used.
func (e EGNN) Field(s graphs.Scope, start graphs.Node) func(state, context graphs.Node) graphs.Node {
	if e.Still {
		return e.fieldAt(s, start)
	}
	return func(state, context graphs.Node) graphs.Node { return e.fieldAt(s, state)(state, context) }
}

// fieldAt is Field for states that have the poses of the given one.
func (e EGNN) fieldAt(s graphs.Scope, start graphs.Node) func(state, context graphs.Node) graphs.Node {
	poses, _ := Split(e.Group, start)
	edges := pairs(e.Group, poses)
	return func(state, context graphs.Node) graphs.Node {
		_, appearances := Split(e.Group, state)
		h := layers.Dense{Width: e.Hidden}.Apply(s.In("embed"), layers.WithContext(appearances, context))
		for l := range e.Layers {
			layer := s.At("layer", l)
			h = graphs.Add(h, Update(layer, h, Messages(layer, h, edges)))
		}
		width, twist := graphs.Dim(appearances, -1), e.Group.TwistSize()
		if e.Still {
			return graphs.Concat(-1, graphs.Scale(graphs.Detach(poses), 0), layers.Dense{Width: width, Gain: outputGain}.Apply(s.In("rates"), h))
		}
		rates := layers.Dense{Width: twist + width, Gain: outputGain}.Apply(s.In("rates"), h)
		return graphs.Concat(-1, e.Group.Velocity(poses, graphs.Slice(rates, -1, 0, twist)), graphs.Slice(rates, -1, twist, twist+width))
	}
}

// A Mixer is an equivariant network on latents whose poses stay put. Each layer is a separable
// convolution whose kernel is a function of the relative pose, orientation included, and then a
// gated dense layer. The gate multiplies the sines of two mixtures: bilinear while they are small, as
// advection is in velocity and gradient, and bounded when they are not, which keeps rollouts stable.
type Mixer struct {
	Group  Group
	Hidden int
	Layers int
}

// Network returns the map from features [batch, latent, width] to [batch, latent, size], for poses
// [1, latent, pose]. The kernels are made once, however often the map is applied. The matrix
// orbits [latent, orbit], from Group.Orbits, marks the latents that share a bias.
func (m Mixer) Network(s graphs.Scope, poses, orbits graphs.Node, size int) func(features graphs.Node) graphs.Node {
	latents := graphs.Dim(poses, 1)
	waves := layers.Siren{Width: 64, Frequency: 2}.Apply(s.In("pairs"), pairs(m.Group, poses))
	self := make([]float32, latents*latents)
	for i := range latents {
		self[i*latents+i] = 1
	}
	own := s.Constant(self, latents, latents, 1)
	convolutions := make([]graphs.Node, m.Layers)
	for l := range convolutions {
		kernel := layers.Dense{Width: m.Hidden}.Apply(s.At("layer", l).In("kernel"), waves)
		convolutions[l] = graphs.Add(graphs.Scale(kernel, float32(1/math.Sqrt(float64(latents)))), own)
	}
	bias := layers.Dense{Width: m.Hidden, NoBias: true, Gain: 0.1}.Apply(s.In("kinds"), orbits) // checkpoints store this name

	return func(features graphs.Node) graphs.Node {
		h := graphs.Add(layers.Dense{Width: m.Hidden, NoBias: true}.Apply(s.In("embed"), features), bias)
		for l, kernel := range convolutions {
			layer, mixed := s.At("layer", l), convolve(kernel, h)
			sine := layers.Dense{Width: m.Hidden, Activation: kernels.SinCos, Gain: 0.5}
			gated := graphs.Mul(sine.Apply(layer.In("gate"), mixed), sine.Apply(layer.In("value"), mixed))
			h = graphs.Add(mixed, layers.Dense{Width: m.Hidden, Gain: 0.5}.Apply(layer.In("change"), gated))
		}
		return layers.Dense{Width: size, Gain: outputGain}.Apply(s.In("out"), h)
	}
}
