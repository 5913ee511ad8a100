package models

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/equivariant/clifford"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
	"github.com/fieldcast/fieldcast/layers"
)

// numbers says what a grid model's features are and how its weights act on them.
// It is all that sets a Clifford model apart from its real twin.
type numbers int

const (
	reals        numbers = iota
	multivectors         // by the geometric product
	rotations            // quaternions, by the rotational convolution
	equivariants         // multivectors, by kernels that commute with quarter turns
)

// A network maps frames [batch, grid..., frame, number] to the change in the last, [batch, grid..., channel].
// Inside, a field is [batch, grid..., blade, channel], with one blade if it is real.
type network struct {
	GridSettings
	task      Task
	numbers   numbers
	dilations []int // one for each block
	modes     int   // 0 for a ResNet
	padding   float64

	width, hidden int // channels between the blocks, and inside one
	parameters    float64
}

func (c ResNetSettings) network(task Task) network {
	return network{GridSettings: c.GridSettings, task: task, numbers: c.numbers, dilations: c.Dilations}
}

func (c FNOSettings) network(task Task) network {
	return network{GridSettings: c.GridSettings, task: task, numbers: c.numbers, dilations: make([]int, c.Blocks), modes: c.Modes, padding: c.Padding}
}

func (n network) apply(s graphs.Scope, frames graphs.Node) graphs.Node {
	fields := n.packing(0)
	h := n.conv(s.In("lift"), n.packing(n.extras()).Pack(s, frames), n.width, 1, 1)
	h = n.pad(s, h)
	for i, dilation := range n.dilations {
		if n.modes > 0 {
			h = graphs.Add(h, n.fourierBlock(s.At("block", i), h))
		} else {
			h = graphs.Add(h, n.residualBlock(s.At("block", i), h, dilation))
		}
	}
	y := fields.Unpack(s, n.conv(s.In("head"), h, fields.Channels(), 1, 1))
	for axis := range n.task.Layout.Dims() {
		y = graphs.Slice(y, 1+axis, 0, graphs.Dim(frames, 1+axis))
	}
	return y
}

func (n network) residualBlock(s graphs.Scope, x graphs.Node, dilation int) graphs.Node {
	h := n.conv(s.In("first"), n.activate(n.normalise(s, x)), n.hidden, 3, dilation)
	return n.conv(s.In("second"), n.activate(h), n.width, 3, dilation)
}

func (n network) fourierBlock(s graphs.Scope, x graphs.Node) graphs.Node {
	x = n.normalise(s, x)
	h := graphs.Add(n.fourier(s.In("fourier"), x), n.conv(s.In("first"), x, n.hidden, 1, 1))
	return n.conv(s.In("second"), n.activate(h), n.width, 1, 1)
}

// algebra is that of the grid's vectors, but where a layer needs the quaternions. The Fourier layer
// does in the plane, since in Cl(2,0) it would not commute with shifts, and on a line it needs Cl(0,1).
func (n network) algebra() clifford.Algebra {
	switch dims := n.task.Layout.Dims(); {
	case n.numbers == reals:
		return clifford.Algebra{}
	case n.numbers == rotations || n.modes > 0 && dims < 3:
		return clifford.AntiEuclidean(dims)
	default:
		return clifford.Euclidean(dims)
	}
}

func (n network) blades() int { return n.algebra().Blades() }

// extras counts the scalars that come with each frame: the trajectory's parameters, and two for each
// axis if the network is shown positions.
func (n network) extras() int {
	if n.Positions {
		return len(n.task.Layout.Parameters) + 2*n.task.Layout.Dims()
	}
	return len(n.task.Layout.Parameters)
}

// packing places the data's fields, and then so many more scalars. A real network knows only scalars.
func (n network) packing(extras int) clifford.Packing {
	var kinds []clifford.Kind
	for _, f := range n.task.Layout.Fields {
		if n.numbers == reals {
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
	switch windows := layers.Centred(size, dilation, periodic...); n.numbers {
	case rotations:
		return clifford.RotationalConv{Width: width, Windows: windows}.Apply(s, x)
	case equivariants:
		return clifford.EquivariantConv{Width: width, Windows: windows}.Apply(s, x)
	default: // over the reals, this is layers.Conv
		return clifford.Conv{Algebra: n.algebra(), Width: width, Windows: windows}.Apply(s, x)
	}
}

func (n network) fourier(s graphs.Scope, x graphs.Node) graphs.Node {
	modes := slices.Repeat([]int{n.modes}, n.task.Layout.Dims())
	if n.numbers == reals {
		return layers.RealSpectrum().Apply(s, x, n.hidden, modes)
	}
	return clifford.Fourier{Algebra: n.algebra(), Width: n.hidden, Modes: modes}.Apply(s, x)
}

func (n network) activate(x graphs.Node) graphs.Node {
	if n.numbers == equivariants {
		return clifford.EquivariantActivation(x, kernels.GELU)
	}
	return graphs.Activate(x, kernels.GELU)
}

func (n network) normalise(s graphs.Scope, x graphs.Node) graphs.Node {
	if !n.Norm {
		return x
	}
	return layers.GroupNorm{Isotropic: n.numbers == equivariants}.Apply(s.In("norm"), x)
}

// pad appends zeros to each axis that is not periodic, so that a Fourier layer does not join its ends.
func (n network) pad(s graphs.Scope, x graphs.Node) graphs.Node {
	for i, axis := range n.task.Layout.Axes {
		shape := graphs.Shape(x)
		if shape[1+i] = int(math.Round(n.padding * float64(shape[1+i]))); shape[1+i] > 0 && !axis.Periodic {
			x = graphs.Concat(1+i, x, s.Constant(make([]float32, graphs.Size(shape)), shape...))
		}
	}
	return x
}

// input returns a port for a batch of histories on a grid.
func (n network) input(s graphs.Scope, batch int, grid []int) graphs.Port {
	return s.Input(slices.Concat([]int{batch}, grid, []int{n.task.History, n.task.Layout.Channels() + n.extras()})...)
}

// weights makes the network's weights, on the smallest grid that it runs on.
func (n network) weights() (*graphs.Weights, error) {
	weights, grid := graphs.NewWeights(n.task.Seed), slices.Repeat([]int{max(1, 2*n.modes)}, n.task.Layout.Dims())
	_, _, err := graphs.Compile(weights, func(s graphs.Scope) []float32 { return s.Output(n.apply(s, n.input(s, 1, grid).Node)) })
	return weights, err
}

// counter returns the number of parameters as a function of the two widths. That is linear in either,
// so four small networks give it for all.
func (n network) counter() (func(width, hidden int) float64, error) {
	var corners [2][2]float64
	for i := range 4 {
		n.width, n.hidden = 1+i/2, 1+i%2
		weights, err := n.weights()
		if err != nil {
			return nil, fmt.Errorf("width: %w", err)
		}
		corners[i/2][i%2] = float64(weights.Count())
	}
	along := func(counts [2]float64, width int) float64 { return counts[0] + (counts[1]-counts[0])*float64(width-1) }
	return func(width, hidden int) float64 {
		return along([2]float64{along(corners[0], hidden), along(corners[1], hidden)}, width)
	}, nil
}

// parameterTolerance keeps any two twins within 5% of each other.
const parameterTolerance = 0.024

// sized returns n with the two widths, as alike as can be, that give it as many parameters as its
// plain Clifford twin has at the set Width.
func (n network) sized() (network, error) {
	twin := n
	twin.numbers = multivectors
	countTwin, twinErr := twin.counter()
	count, err := n.counter()
	if err := cmp.Or(twinErr, err); err != nil {
		return n, err
	}
	budget, side := countTwin(n.Width, n.Width), 1
	for count(side+1, side+1) <= budget {
		side++
	}
	for gap := range side + 1 {
		for n.width = max(1, side-gap); n.width <= side+gap+1; n.width++ {
			for _, n.hidden = range []int{n.width - gap, n.width + gap} {
				if n.parameters = count(n.width, n.hidden); n.hidden > 0 && math.Abs(n.parameters/budget-1) <= parameterTolerance {
					return n, nil
				}
			}
		}
	}
	return n, fmt.Errorf("width: at %d, no widths match the %.0f parameters of the Clifford model; raise it", n.Width, budget)
}
