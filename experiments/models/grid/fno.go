package grid

import (
	"fmt"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/equivariant/clifford"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
	"github.com/fieldcast/fieldcast/layers"
)

// FNO describes a network of Fourier blocks.
type FNO struct {
	common
	Blocks  int     `json:"blocks" validate:"min=1,max=64" doc:"Fourier blocks."`
	Modes   int     `json:"modes" validate:"min=1,max=128" doc:"Frequencies kept on each side of zero, along each axis: at most half of the cells."`
	Padding float64 `json:"padding" validate:"min=0,max=1" doc:"Zeros appended to each axis that is not periodic, as a share of its length."`
}

func (c FNO) traits() traits { return traits{minCells: 2 * c.Modes, spectral: true} }

func (c FNO) check(task models.Task) error {
	if grid := task.Layout.Grid; 2*c.Modes > slices.Min(grid) {
		return fmt.Errorf("modes: a grid of %v cannot hold %d; use at most %d", grid, c.Modes, slices.Min(grid)/2)
	}
	return nil
}

func (c FNO) apply(n network, s graphs.Scope, frames graphs.Node) graphs.Node {
	x := c.pad(n, s, n.lift(s, frames))
	for i := range c.Blocks {
		block := s.At("block", i)
		h := n.normalise(block, x)
		h = graphs.Add(c.fourier(n, block.In("fourier"), h), n.conv(block.In("first"), h, n.hidden, 1, 1))
		x = graphs.Add(x, n.conv(block.In("second"), n.activate(h), n.width, 1, 1))
	}
	y := n.head(s, x)
	for axis := range n.task.Layout.Dims() {
		y = graphs.Slice(y, 1+axis, 0, graphs.Dim(frames, 1+axis))
	}
	return y
}

func (c FNO) fourier(n network, s graphs.Scope, x graphs.Node) graphs.Node {
	modes := slices.Repeat([]int{c.Modes}, n.task.Layout.Dims())
	if n.features == reals {
		return layers.Spectral{Width: n.hidden, Modes: modes}.Apply(s, x)
	}
	return clifford.Fourier{Algebra: n.algebra(), Width: n.hidden, Modes: modes}.Apply(s, x)
}

// pad appends zeros to each axis that is not periodic, so that a Fourier layer does not join its ends.
func (c FNO) pad(n network, s graphs.Scope, x graphs.Node) graphs.Node {
	for i, axis := range n.task.Layout.Axes {
		shape := graphs.Shape(x)
		if shape[1+i] = int(math.Round(c.Padding * float64(shape[1+i]))); shape[1+i] > 0 && !axis.Periodic {
			x = graphs.Concat(1+i, x, s.Constant(make([]float32, kernels.Size(shape)), shape...))
		}
	}
	return x
}

func (c FNO) floats(n network, _ float64) (kernel, cell float64) {
	return 0, float64(n.blades() * max(n.width, n.hidden) * (12*c.Blocks + 6))
}
