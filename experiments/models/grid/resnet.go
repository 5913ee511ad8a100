package grid

import (
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs"
)

// ResNet describes a network of residual blocks, each of two convolutions of size 3.
type ResNet struct {
	common
	Dilations []int `json:"dilations" validate:"min=1,max=64,dive,min=1,max=256" doc:"The dilation of each residual block."`
}

func (ResNet) traits() traits { return traits{minCells: 1} }

func (ResNet) check(models.Task) error { return nil }

func (c ResNet) apply(n network, s graphs.Scope, frames graphs.Node) graphs.Node {
	x := n.lift(s, frames)
	for i, dilation := range c.Dilations {
		block := s.At("block", i)
		h := n.conv(block.In("first"), n.activate(n.normalise(block, x)), n.hidden, 3, dilation)
		x = graphs.Add(x, n.conv(block.In("second"), n.activate(h), n.width, 3, dilation))
	}
	return n.head(s, x)
}

func (c ResNet) floats(n network, parameters float64) (kernel, cell float64) {
	dims, convs, field := n.task.Layout.Dims(), 2*len(c.Dilations), n.blades()*max(n.width, n.hidden)
	if n.features == equivariant && dims == 3 { // stencils need no expanded kernel, but 27 neighbours and a bias for each cell
		return 0, float64(field*(7*convs+6) + 27*convs)
	}
	// A convolution's kernel is spread out to real matrices, and those to Winograd's products.
	if n.features == equivariant {
		parameters *= 2 // few numbers make up a symmetric kernel
	}
	return parameters * float64(n.blades()<<(1+dims)), float64(field * (6*convs + 6))
}
