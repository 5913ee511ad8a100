package clifford

import (
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// EquivariantActivation applies f to a field [..., blade, channel] in a way that commutes with quarter
// turns. For each blade b but the scalar it takes f(x₀ + x_b) and f(x₀ - x_b). Half their difference is
// the result's part in b, and the mean of them all its scalar part.
func EquivariantActivation(x graphs.Node, f kernels.Activation) graphs.Node {
	blades, channels := graphs.Dim(x, -2), graphs.Dim(x, -1)
	graphs.Require(blades > 1, "an equivariant activation needs more than a scalar blade")
	probes, size := 2*(blades-1), blades*channels
	there, back := kernels.Mat(make([]float32, probes*blades), probes, blades), kernels.Mat(make([]float32, blades*probes), blades, probes)
	for probe := range probes {
		b, sign := 1+probe/2, float32(parity(probe))
		there.Row(probe)[0], there.Row(probe)[b] = 1, sign
		back.Row(0)[probe], back.Row(b)[probe] = 1/float32(probes), sign/2
	}
	points, wide := kernels.Size(graphs.Shape(x))/size, probes*channels
	return graphs.Apply(graphs.Op{
		Name: "equivariant activation", Shape: graphs.Shape(x), Saved: points * wide, Scratch: wide + size,
		Work: graphs.ElementWork * points * wide, IgnoresIn: true, IgnoresOut: true,
		Forward: func(c *graphs.Call) {
			for p := range c.Each(points) {
				kernels.Mix(c.Scratch, there, c.In[0][p*size:], channels)
				f(c.Scratch[:wide], c.Saved[p*wide:], c.Scratch)
				kernels.Mix(c.Out[p*size:], back, c.Scratch, channels)
			}
		},
		Backward: func(c *graphs.Call) {
			grad, dx := c.Scratch[:wide], c.Scratch[wide:]
			for p := range c.Each(points) {
				kernels.Mix(grad, back.T(), c.DOut[p*size:], channels)
				kernels.Mul(grad, grad, c.Saved[p*wide:])
				kernels.Mix(dx, there.T(), grad, channels)
				kernels.Add(c.DIn[0][p*size:][:size], c.DIn[0][p*size:], dx)
			}
		},
	}, x)
}
