package grid

import (
	"slices"

	"github.com/fieldcast/fieldcast/equivariant/clifford"
	"github.com/fieldcast/fieldcast/experiments/models"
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

// operators are the layers that networks are made of, over one kind of feature.
// They work on fields [batch, grid..., blade, channel], with one blade if the features are real.
type operators struct {
	common
	task     models.Task
	features features
	negative bool // the algebra's vectors square to -1
}

// lift takes frames [batch, grid..., frame, input] to a field of the given width.
func (o operators) lift(s graphs.Scope, frames graphs.Node, width int) graphs.Node {
	return o.conv(s.In("lift"), o.packing(o.extras()).Pack(s, frames), width, 1, 1)
}

// head takes a field to the data's channels, [batch, grid..., channel].
func (o operators) head(s graphs.Scope, x graphs.Node) graphs.Node {
	fields := o.packing(0)
	return fields.Unpack(s, o.conv(s.In("head"), x, fields.Channels(), 1, 1))
}

func (o operators) algebra() clifford.Algebra {
	switch dims := o.task.Layout.Dims(); {
	case o.features == reals:
		return clifford.Algebra{}
	case o.features == rotational || o.negative:
		return clifford.AntiEuclidean(dims)
	default:
		return clifford.Euclidean(dims)
	}
}

func (o operators) blades() int { return o.algebra().Blades() }

// extras counts the scalars that come with each frame: the trajectory's parameters, and two for each
// axis if the network is shown positions.
func (o operators) extras() int {
	if o.Positions {
		return len(o.task.Layout.Parameters) + 2*o.task.Layout.Dims()
	}
	return len(o.task.Layout.Parameters)
}

// packing places the data's fields, and then so many more scalars. A real network knows only scalars.
func (o operators) packing(extras int) clifford.Packing {
	var kinds []clifford.Kind
	for _, f := range o.task.Layout.Fields {
		if o.features == reals {
			extras += o.task.Layout.Width(f)
		} else {
			kinds = append(kinds, clifford.Kind(f.Vector))
		}
	}
	return clifford.Packing{Algebra: o.algebra(), Fields: append(kinds, slices.Repeat([]clifford.Kind{clifford.Scalar}, extras)...)}
}

func (o operators) conv(s graphs.Scope, x graphs.Node, width, size, dilation int) graphs.Node {
	var periodic []bool
	for _, axis := range o.task.Layout.Axes {
		periodic = append(periodic, axis.Periodic)
	}
	switch windows := layers.Centred(size, dilation, periodic...); o.features {
	case rotational:
		return clifford.RotationalConv{Width: width, Windows: windows}.Apply(s, x)
	case equivariant:
		return clifford.EquivariantConv{Width: width, Windows: windows}.Apply(s, x)
	default: // over the reals, this is layers.Conv
		return clifford.Conv{Algebra: o.algebra(), Width: width, Windows: windows}.Apply(s, x)
	}
}

func (o operators) activate(x graphs.Node) graphs.Node {
	if o.features == equivariant {
		return clifford.EquivariantActivation(x, kernels.GELU)
	}
	return graphs.Activate(x, kernels.GELU)
}

func (o operators) normalise(s graphs.Scope, x graphs.Node) graphs.Node {
	if !o.Norm {
		return x
	}
	return layers.GroupNorm{Isotropic: o.features == equivariant}.Apply(s.In("norm"), x)
}

// input returns a port for a batch of histories on a grid.
func (o operators) input(s graphs.Scope, batch int, grid []int) graphs.Port {
	return s.Input(slices.Concat([]int{batch}, grid, []int{o.task.History, o.task.Layout.Channels() + o.extras()})...)
}
