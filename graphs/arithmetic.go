package graphs

import (
	"slices"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A Term is a node times a constant.
type Term struct {
	Factor float32
	Node   Node
}

// Combine returns the sum of the terms. Here and in Add, Sub and Mul, shapes broadcast as in NumPy.
func Combine(terms ...Term) Node {
	terms = slices.Clone(terms)
	nodes := make([]Node, len(terms))
	var plain []int
	for i, t := range terms {
		if nodes[i] = t.Node; t.Factor == 1 {
			plain = append(plain, i)
		}
	}
	nodes = broadcast(nodes...)
	return Apply(Op{
		Name: "combine", Shape: Shape(nodes[0]), Work: elementwise(nodes[0]), IgnoresIn: true, IgnoresOut: true, passes: plain,
		Forward: func(c *Call) {
			out, sum := c.Of(c.Out), c.Of(c.In[0])
			if terms[0].Factor != 1 || len(terms) == 1 {
				kernels.Scale(out, sum, terms[0].Factor)
				sum = out
			}
			for i, t := range terms[1:] {
				kernels.AddScaled(out, sum, c.Of(c.In[i+1]), t.Factor)
				sum = out
			}
		},
		Backward: func(c *Call) {
			for i, t := range terms {
				kernels.ScaleAdd(c.Of(c.DIn[i]), c.Of(c.DOut), t.Factor)
			}
		},
	}, nodes...)
}

func elementwise(x Node) (work int) { return ElementWork * kernels.Size(Shape(x)) }

// Add returns a + b.
func Add(a, b Node) Node { return Combine(Term{1, a}, Term{1, b}) }

// Sub returns a - b.
func Sub(a, b Node) Node { return Combine(Term{1, a}, Term{-1, b}) }

// Scale returns factor * x.
func Scale(x Node, factor float32) Node { return Combine(Term{factor, x}) }

// Mul returns a * b, element by element.
func Mul(a, b Node) Node {
	nodes := broadcast(a, b)
	return Apply(Op{
		Name: "mul", Shape: Shape(nodes[0]), Work: elementwise(nodes[0]), IgnoresOut: true,
		Forward: func(c *Call) { kernels.Mul(c.Of(c.Out), c.Of(c.In[0]), c.Of(c.In[1])) },
		Backward: func(c *Call) {
			kernels.MulAdd(c.Of(c.DIn[0]), c.Of(c.DOut), c.Of(c.In[1]))
			kernels.MulAdd(c.Of(c.DIn[1]), c.Of(c.DOut), c.Of(c.In[0]))
		},
	}, nodes...)
}

// Activate applies f to each element.
func Activate(x Node, f kernels.Activation) Node {
	return Apply(Op{
		Name: "activate", Shape: Shape(x), Saved: kernels.Size(Shape(x)), Work: elementwise(x), IgnoresIn: true, IgnoresOut: true,
		Forward:  func(c *Call) { f(c.Of(c.Out), c.Of(c.Saved), c.Of(c.In[0])) },
		Backward: func(c *Call) { kernels.MulAdd(c.Of(c.DIn[0]), c.Of(c.DOut), c.Of(c.Saved)) },
	}, x)
}

// MeanSquare returns the mean of x², a scalar.
func MeanSquare(x Node) Node {
	const block = 4096 // floats summed in float32 before the total takes them in float64
	size := kernels.Size(Shape(x))
	return Apply(Op{
		Name: "mean square",
		Forward: func(c *Call) {
			var total float64
			for part := range slices.Chunk(c.In[0], block) {
				c.Out[0] = 0
				kernels.DotAdd(c.Out, part, part)
				total += float64(c.Out[0])
			}
			c.Out[0] = float32(total / float64(size))
		},
		Backward: func(c *Call) { kernels.ScaleAdd(c.DIn[0], c.In[0], 2*c.DOut[0]/float32(size)) },
	}, x)
}

// Softmax normalises exp(x) to sum to 1 along one axis. It is fast when later axes are long.
func Softmax(x Node, axis int) Node {
	axis = resolve(x, axis)
	shape := Shape(x)
	rows, cols := shape[axis], kernels.Size(shape[axis+1:])
	return Apply(Op{
		Name: "softmax", Shape: shape, Scratch: (rows + 1) * cols,
		Forward: func(c *Call) {
			copy(c.Out, c.In[0])
			for block := range slices.Chunk(c.Out, rows*cols) {
				kernels.Softmax(kernels.Mat(block, rows, cols), c.Scratch)
			}
		},
		Backward: func(c *Call) {
			grad := c.Scratch[cols:]
			for at := 0; at < len(c.Out); at += len(grad) {
				copy(grad, c.DOut[at:])
				softmaxGrad(kernels.Mat(grad, rows, cols), kernels.Mat(c.Out[at:], rows, cols), c.Scratch)
				kernels.Add(c.DIn[0][at:][:len(grad)], c.DIn[0][at:], grad)
			}
		},
	}, x)
}

// softmaxGrad turns the gradient of Softmax's result y into that of its argument, in place.
func softmaxGrad(grad, y kernels.Matrix, scratch []float32) {
	mean := scratch[:y.Cols]
	clear(mean)
	kernels.MulSum(mean, grad.Data, y.Data, grad.RowStride, y.RowStride, y.Rows)
	for i := range y.Rows {
		row := grad.Row(i)
		kernels.Sub(row, row, mean)
		kernels.Mul(row, row, y.Row(i))
	}
}

// broadcast expands nodes to their common shape.
func broadcast(nodes ...Node) []Node {
	var shape []int
	for _, n := range nodes {
		shape = commonShape(shape, Shape(n))
	}
	expanded := make([]Node, len(nodes))
	for i, n := range nodes {
		expanded[i] = Expand(n, shape...)
	}
	return expanded
}

func commonShape(a, b []int) []int {
	if len(a) < len(b) {
		a, b = b, a
	}
	common := slices.Clone(a)
	for i, n := range b {
		common[len(a)-len(b)+i] = max(n, a[len(a)-len(b)+i])
	}
	return common
}
