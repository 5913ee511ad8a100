package grid

import "github.com/fieldcast/fieldcast/graphs"

// ResNet describes a network of residual blocks, each of two convolutions of size 3.
type ResNet struct {
	common
	Dilations []int `json:"dilations" validate:"min=1,max=64,dive,min=1,max=256" doc:"The dilation of each residual block."`
}

func (ResNet) check(operators) error { return nil }

func (c ResNet) network(o operators, width, hidden int) network {
	return resnet{o, c.Dilations, width, hidden}
}

type resnet struct {
	operators
	dilations     []int
	width, hidden int
}

func (n resnet) apply(s graphs.Scope, frames graphs.Node) graphs.Node {
	x := n.lift(s, frames, n.width)
	for i, dilation := range n.dilations {
		block := s.At("block", i)
		h := n.conv(block.In("first"), n.activate(n.normalise(block, x)), n.hidden, 3, dilation)
		x = graphs.Add(x, n.conv(block.In("second"), n.activate(h), n.width, 3, dilation))
	}
	return n.head(s, x)
}

func (resnet) traits() traits { return traits{minCells: 1} }

func (n resnet) floats(parameters float64) (kernel, cell float64) {
	// A convolution's kernel is spread out to real matrices, and those to Winograd's products.
	return parameters * float64(n.blades()<<(1+n.task.Layout.Dims())), float64(n.blades() * max(n.width, n.hidden) * (12*len(n.dilations) + 6))
}
