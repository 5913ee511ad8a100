package equivariant

import (
	"math"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/layers"
)

// Attention is the part of a field that looks at points from poses.
type Attention struct {
	Group     Group
	Hidden    int     // sine features of p⁻¹x
	Frequency float64 // their spread at the start, in radians for each unit
	Heads     int
	Window    float64 // σ of the term -|x - p|²/σ² in the logits; 0 for none
}

// Apply attends from points [groups, axis, point] to poses [states, latent, pose]. The states are
// split evenly, in order, among the groups of points. The keys are [states, latent, row, Hidden],
// and the result is [states, latent, row, point].
//
// With h the sine features, the first Heads rows of the result are softmax(key·h) over the latents.
// Any further rows come Heads at a time, and are their head's attention times key·h.
func (a Attention) Apply(s graphs.Scope, poses, keys, points graphs.Node) graphs.Node {
	g, view := a.Group, views(a.Group, poses)
	frequencies, phases := layers.Siren{Width: a.Hidden, Frequency: a.Frequency}.Weights(s, graphs.Dim(view, -2))
	// The last coordinate of a lifted point is 1, so that is where the phases go.
	last := make([]float32, graphs.Dim(view, -1))
	last[len(last)-1] = 1
	waves := graphs.Add(
		graphs.MatMul(graphs.Transpose(view, 0, 1, 3, 2), frequencies),
		graphs.MatMul(s.Constant(last, len(last), 1), graphs.Reshape(phases, 1, -1)))
	sharpness := 0.0
	if a.Window > 0 {
		sharpness = 1 / (a.Window * a.Window)
	}
	return attend(waves, graphs.Scale(g.Nearness(poses), float32(sharpness)), keys, g.Lift(points), a.Heads)
}

// A Field is the equivariant neural field of Knigge et al., their equation 3 with two dense layers after it:
//
//	f(x) = readout(gelu(mix(Σ_i v(a_i) softmax_i(q(p_i⁻¹x)·k(a_i)/√Hidden))))
//
// It is steerable: moving the poses by a group element moves the field.
type Field struct {
	Attention
	Terms    int // a value gains this many terms u(a_i)·(r(a_i)·h), which depend on the position; 0 in the paper
	Channels int
}

// Apply decodes poses [states, latent, pose] and appearances [states, latent, width] at points
// [groups, axis, point], to [states, channel, point]. If a group's states all have the same poses,
// pass them once, as [groups, latent, pose], and their sine features are computed once.
//
// The linear maps on either side of the attention are multiplied out first, since q·k = h·(W_q k)
// and (Σ att·v)W = Σ att·(vW). No product of two hidden widths is then left for each point.
func (f Field) Apply(s graphs.Scope, poses, appearances, points graphs.Node) graphs.Node {
	states, latents, width := graphs.Dim(appearances, 0), graphs.Dim(appearances, 1), graphs.Dim(appearances, 2)
	// linear returns [row, width+1, Hidden], with the bias last.
	linear := func(name string, rows int, gain, bias float64) graphs.Node {
		return graphs.Concat(1,
			s.In(name).Weight("weight", graphs.FanIn(width, gain), rows, width, f.Hidden),
			s.In(name).Weight("bias", graphs.Normal(bias), rows, 1, f.Hidden))
	}
	// apply takes [row, width+1, Hidden] to [states, latent, row, Hidden].
	apply := func(m graphs.Node) graphs.Node {
		m = graphs.Reshape(graphs.Transpose(m, 1, 0, 2), width+1, -1)
		y := layers.Affine(appearances, graphs.Slice(m, 0, 0, width), graphs.Slice(m, 0, width, width+1), nil)
		return graphs.Reshape(y, states, latents, -1, f.Hidden)
	}
	query := s.Weight("query", graphs.FanIn(f.Hidden, 1), f.Heads, f.Hidden, f.Hidden)
	mix := s.Weight("mix", graphs.FanIn(f.Heads*f.Hidden, 1), f.Heads, f.Hidden, f.Hidden)
	keys := graphs.MatMulT(linear("key", f.Heads, 1, 0), query)
	values := graphs.MatMul(linear("value", f.Heads, 1, 0), mix)
	if f.Terms > 0 {
		keys = graphs.Concat(0, keys, linear("gate", f.Terms*f.Heads, 1, 0))
		values = graphs.Concat(0, values, linear("term", f.Terms*f.Heads, 0.1, 0.5))
	}
	keys = graphs.Scale(keys, float32(1/math.Sqrt(float64(f.Hidden))))

	// States that share their poses attend together, as further heads.
	together, clouds := f.Attention, graphs.Dim(poses, 0)
	together.Heads *= states / clouds
	keys = reorder(graphs.Reshape(apply(keys), clouds, states/clouds, latents*(1+f.Terms), -1))
	shares := together.Apply(s.In("siren"), poses, graphs.Reshape(keys, clouds, latents, -1, f.Hidden), points)
	shares = reorder(graphs.Reshape(shares, clouds, latents*(1+f.Terms), states/clouds, -1))
	y := readOut(
		graphs.Reshape(apply(values), states, -1, f.Hidden),
		graphs.Reshape(shares, states, -1, graphs.Dim(points, -1)),
		s.Weight("mix_bias", graphs.Fill(0), f.Hidden),
		s.Weight("readout", graphs.FanIn(f.Hidden, 1), f.Channels, f.Hidden))
	return graphs.Add(y, s.Weight("readout_bias", graphs.Fill(0), f.Channels, 1))
}

// reorder swaps the middle two of four axes, which is free if either has length 1.
func reorder(x graphs.Node) graphs.Node {
	if min(graphs.Dim(x, 1), graphs.Dim(x, 2)) == 1 {
		return x
	}
	return graphs.Transpose(x, 0, 2, 1, 3)
}
