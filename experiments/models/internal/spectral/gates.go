package spectral

import (
	"slices"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// tilePoints is how many points go through the whole network together, in cache.
const tilePoints = 256

// gates is the op for the network at each point. With h = [x; known], each weight but the last appends
// the rows a ⊙ sin(b) to h, where [a; b] = weight·h. The last weight gives the output, weight·h.
// A gate is bilinear while b is small, as advection is, and never grows faster than a.
//
// It takes x [feature, point], known [feature, point] and weights [rows, rows of h so far].
// The hidden rows are not stored, but computed again on the way back.
func gates(x, known graphs.Node, weights ...graphs.Node) graphs.Node {
	n := gateNetwork{inputs: [2]int{graphs.Dim(x, 0), graphs.Dim(known, 0)}, points: graphs.Dim(x, 1)}
	op := graphs.Op{Name: "gates", IgnoresOut: true}
	for i, w := range weights {
		l := gateLayer{rows: graphs.Dim(w, 0), in: graphs.Dim(w, 1), at: n.hidden}
		n.layers, n.hidden, n.rows = append(n.layers, l), n.hidden+3*l.rows/2, l.in
		op.Work, op.Summed = op.Work+l.rows*l.in*n.points, append(op.Summed, 2+i)
	}
	op.Shape, op.Scratch = []int{n.layers[len(weights)-1].rows, n.points}, (2*n.rows+n.hidden)*tilePoints
	op.Forward, op.Backward = n.forward, n.backward
	return graphs.Apply(op, append([]graphs.Node{x, known}, weights...)...)
}

type gateNetwork struct {
	inputs       [2]int // rows of x and of known
	layers       []gateLayer
	rows, hidden int // of h, and of all layers' workspace
	points       int
}

// A gateLayer is a weight's shape, and the row at which its workspace [a; sin b; cos b] starts.
type gateLayer struct{ rows, in, at int }

// A gateTile is some points of one call.
type gateTile struct {
	*gateNetwork
	*graphs.Call
	first, count int
}

func (n *gateNetwork) tile(c *graphs.Call, index int) gateTile {
	return gateTile{n, c, index * tilePoints, min(tilePoints, n.points-index*tilePoints)}
}

func (n *gateNetwork) tiles() int { return (n.points + tilePoints - 1) / tilePoints }

// of returns the tile's columns of an array [rows, point].
func (t gateTile) of(data []float32, rows int) kernels.Matrix {
	return kernels.Strided(data[t.first:], rows, t.count, t.points)
}

// workspace returns rows of the scratch, which holds h, its gradient and then each layer's rows.
func (t gateTile) workspace(first, rows int) kernels.Matrix {
	return kernels.Mat(t.Scratch[first*t.count:][:rows*t.count], rows, t.count)
}

// halves returns a layer's a, sin b and cos b.
func (t gateTile) halves(l gateLayer) (a, sin, cos []float32) {
	first, width := 2*t.rows+l.at, l.rows/2
	return t.workspace(first, width).Data, t.workspace(first+width, width).Data, t.workspace(first+2*width, width).Data
}

// fill computes h.
func (t gateTile) fill() {
	kernels.Copy(t.workspace(0, t.inputs[0]), t.of(t.In[0], t.inputs[0]))
	kernels.Copy(t.workspace(t.inputs[0], t.inputs[1]), t.of(t.In[1], t.inputs[1]))
	for i, l := range t.layers[:len(t.layers)-1] {
		kernels.Gemm(t.workspace(2*t.rows+l.at, l.rows), kernels.Mat(t.In[2+i], l.rows, l.in), t.workspace(0, l.in))
		a, sin, cos := t.halves(l)
		kernels.SinCos(sin, cos, sin)
		kernels.Mul(t.workspace(l.in, l.rows/2).Data, a, sin)
	}
}

func (n *gateNetwork) forward(c *graphs.Call) {
	last := n.layers[len(n.layers)-1]
	for index := range c.Each(n.tiles()) {
		t := n.tile(c, index)
		t.fill()
		kernels.Gemm(t.of(c.Out, last.rows), kernels.Mat(c.In[len(c.In)-1], last.rows, last.in), t.workspace(0, last.in))
	}
}

func (n *gateNetwork) backward(c *graphs.Call) {
	for index := range c.Each(n.tiles()) {
		t := n.tile(c, index)
		t.fill()
		for i := range slices.Backward(n.layers) {
			t.pullBack(i)
		}
		for i, first := range [2]int{0, n.inputs[0]} {
			for row := 0; row < n.inputs[i] && c.DIn[i] != nil; row++ {
				sum := t.of(c.DIn[i], n.inputs[i]).Row(row)
				kernels.Add(sum, sum, t.workspace(n.rows+first+row, 1).Data)
			}
		}
	}
}

// pullBack passes the gradient of layer i's output to its weight and to h.
func (t gateTile) pullBack(i int) {
	l := t.layers[i]
	grad, product := t.workspace(2*t.rows+l.at, l.rows), kernels.GemmAdd
	if i == len(t.layers)-1 {
		kernels.Copy(grad, t.of(t.DOut, l.rows))
		product = kernels.Gemm
	} else {
		a, sin, cos := t.halves(l)
		gate := t.workspace(t.rows+l.in, l.rows/2).Data
		kernels.Mul(cos, cos, a)
		kernels.Mul(a, gate, sin)
		kernels.Mul(sin, gate, cos)
	}
	if t.DIn[2+i] != nil {
		kernels.GemmAdd(kernels.Mat(t.DIn[2+i], l.rows, l.in), grad, t.workspace(0, l.in).T())
	}
	product(t.workspace(t.rows, l.in), kernels.Mat(t.In[2+i], l.rows, l.in).T(), grad)
}
