package grid

import (
	"slices"

	"github.com/fieldcast/fieldcast/equivariant/clifford"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
	"github.com/fieldcast/fieldcast/layers"
)

// features says what a network's features are, and how its weights act on them.
// It is all that sets a Clifford model apart from its real twin.
type features int

const (
	reals        features = iota
	multivectors          // by the geometric product
	rotational            // quaternions, by the rotational convolution
	equivariant           // multivectors, by kernels that commute with quarter turns
)

// lift takes frames [batch, grid..., frame, input] to a field of the network's width.
func (n network) lift(s graphs.Scope, frames graphs.Node) graphs.Node {
	return n.conv(s.In("lift"), n.packing(n.extras()).Pack(s, frames), n.width, 1, 1)
}

// head takes a field to the data's channels, [batch, grid..., channel].
func (n network) head(s graphs.Scope, x graphs.Node) graphs.Node {
	fields := n.packing(0)
	return fields.Unpack(s, n.conv(s.In("head"), x, fields.Channels(), 1, 1))
}

func (n network) algebra() clifford.Algebra {
	switch dims := n.task.Layout.Dims(); {
	case n.features == reals:
		return clifford.Algebra{}
	case n.features == rotational:
		return clifford.AntiEuclidean(dims)
	case n.family.traits().spectral && dims < 3: // in Cl(2,0) a Fourier layer would not commute with shifts, and on a line it needs Cl(0,1)
		return clifford.AntiEuclidean(dims)
	default:
		return clifford.Euclidean(dims)
	}
}

func (n network) blades() int { return n.algebra().Blades() }

// extras counts the scalars that come with each cell of a frame: the known scalars, the known fields, and two
// for each axis if the network is shown positions.
func (n network) extras() int {
	scalars, fields := n.task.KnownCounts()
	if n.Positions {
		return scalars + fields + 2*n.task.Layout.Dims()
	}
	return scalars + fields
}

// packing places the data's fields, and then so many more scalars. A real network knows only scalars.
func (n network) packing(extras int) clifford.Packing {
	var kinds []clifford.Kind
	for _, f := range n.task.Layout.Fields {
		if n.features == reals {
			extras += n.task.Layout.Width(f)
		} else {
			kinds = append(kinds, clifford.Kind(f.Vector))
		}
	}
	return clifford.Packing{Algebra: n.algebra(), Fields: append(kinds, slices.Repeat([]clifford.Kind{clifford.Scalar}, extras)...)}
}

func (n network) conv(s graphs.Scope, x graphs.Node, width, size, dilation int) graphs.Node {
	var periodic []bool
	for _, axis := range n.task.Layout.Axes {
		periodic = append(periodic, axis.Periodic)
	}
	switch windows := layers.Centred(size, dilation, periodic...); n.features {
	case rotational:
		return clifford.RotationalConv{Width: width, Windows: windows}.Apply(s, x)
	case equivariant:
		return clifford.EquivariantConv{Width: width, Windows: windows}.Apply(s, x)
	default: // over the reals, this is layers.Conv
		return clifford.Conv{Algebra: n.algebra(), Width: width, Windows: windows}.Apply(s, x)
	}
}

func (n network) activate(x graphs.Node) graphs.Node {
	if n.features == equivariant {
		return clifford.EquivariantActivation(x, kernels.GELU)
	}
	return graphs.Activate(x, kernels.GELU)
}

func (n network) normalise(s graphs.Scope, x graphs.Node) graphs.Node {
	if !n.Norm {
		return x
	}
	return layers.GroupNorm{Isotropic: n.features == equivariant}.Apply(s.In("norm"), x)
}

// input returns a port for a batch of histories on a grid.
func (n network) input(s graphs.Scope, batch int, grid []int) graphs.Port {
	return s.Input(slices.Concat([]int{batch}, grid, []int{n.task.History, n.task.Layout.Channels() + n.extras()})...)
}
