package graphs

import (
	"slices"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// Reshape returns x under another shape, at no cost. One length may be -1, to take what is left.
func Reshape(x Node, shape ...int) Node {
	shape = slices.Clone(shape)
	if i := slices.Index(shape, -1); i >= 0 && kernels.Size(shape) < 0 {
		shape[i] = kernels.Size(Shape(x)) / -kernels.Size(shape)
	}
	Require(kernels.Size(shape) == kernels.Size(Shape(x)), "the shape %v cannot become %v", Shape(x), shape)
	return Apply(Op{Name: "reshape", Shape: shape, Forward: copyInput, view: true}, x)
}

// Detach returns x as a constant: no gradient passes through it.
func Detach(x Node) Node {
	return Apply(Op{Name: "detach", Shape: Shape(x), Data: 1, Forward: copyInput, view: true}, x)
}

// Transpose returns x with axis order[i] as its axis i.
func Transpose(x Node, order ...int) Node {
	from := strides(Shape(x))
	sorted := slices.Sorted(slices.Values(order))
	Require(len(slices.Compact(sorted)) == len(from) && len(order) == len(from) && sorted[0] == 0,
		"%v is no order for the axes of %v", order, Shape(x))
	shape, reads := make([]int, len(order)), make([]int, len(order))
	for i, axis := range order {
		shape[i], reads[i] = Dim(x, axis), from[axis]
	}
	return gather("transpose", x, shape, reads, 0)
}

// Slice returns the indices of one axis from first up to, but without, last.
func Slice(x Node, axis, first, last int) Node {
	axis = resolve(x, axis)
	shape, reads := Shape(x), strides(Shape(x))
	Require(0 <= first && first < last && last <= shape[axis], "%d:%d is outside axis %d of %v", first, last, axis, shape)
	if last-first == shape[axis] {
		return x
	}
	shape[axis] = last - first
	return gather("slice", x, shape, reads, first*reads[axis])
}

// Expand repeats x along its axes of length 1, and along new leading axes, to fill a shape.
func Expand(x Node, shape ...int) Node {
	if slices.Equal(Shape(x), shape) {
		return x
	}
	return gather("expand", x, shape, repeating(Shape(x), shape), 0)
}

// gather returns the array whose index i reads x at offset + i·reads.
func gather(name string, x Node, shape, reads []int, offset int) Node {
	forward, backward := newLoopNest(shape, strides(shape), reads), newLoopNest(shape, reads, strides(shape))
	return Apply(Op{
		Name: name, Shape: shape, Work: ElementWork * kernels.Size(shape), IgnoresIn: true, IgnoresOut: true,
		Forward:  func(c *Call) { forward.move(c.Part, c.Out, c.In[0][offset:], false) },
		Backward: func(c *Call) { backward.move(c.Part, c.DIn[0][offset:], c.DOut, true) },
	}, x)
}

// Sum adds along one axis, and drops it.
func Sum(x Node, axis int) Node {
	axis = resolve(x, axis)
	shape := slices.Delete(Shape(x), axis, axis+1)
	outer, count, inner := kernels.Size(shape[:axis]), Dim(x, axis), kernels.Size(shape[axis:])
	if count == 1 {
		return Reshape(x, shape...)
	}
	all, terms, sums := []int{outer, count, inner}, []int{count * inner, inner, 1}, []int{inner, 0, 1}
	forward, backward := newLoopNest(all, sums, terms), newLoopNest(all, terms, sums)
	op := Op{
		Name: "sum", Shape: shape, IgnoresIn: true, IgnoresOut: true,
		Forward: func(c *Call) {
			first, last := c.Span(outer)
			clear(c.Out[first*inner : last*inner])
			forward.move(c.Part, c.Out, c.In[0], true)
		},
		Backward: func(c *Call) { backward.move(c.Part, c.DIn[0], c.DOut, true) },
	}
	if outer > 1 { // and so is the outermost loop, which parts split
		op.Work = elementwise(x)
	}
	return Apply(op, x)
}

// Concat joins arrays along one axis.
func Concat(axis int, parts ...Node) Node {
	if len(parts) == 1 {
		return parts[0]
	}
	axis = resolve(parts[0], axis)
	shape, starts := Shape(parts[0]), make([]int, len(parts))
	shape[axis] = 0
	for i, part := range parts {
		starts[i] = shape[axis]
		shape[axis] += Dim(part, axis)
	}
	whole, forward, backward := strides(shape), make([]loopNest, len(parts)), make([]loopNest, len(parts))
	for i, part := range parts {
		own := Shape(part)
		Require(slices.Equal(own[:axis], shape[:axis]) && slices.Equal(own[axis+1:], shape[axis+1:]),
			"the shapes %v and %v do not join along axis %d", Shape(parts[0]), own, axis)
		forward[i], backward[i] = newLoopNest(own, whole, strides(own)), newLoopNest(own, strides(own), whole)
		starts[i] *= whole[axis]
	}
	return Apply(Op{
		Name: "concat", Shape: shape, Work: ElementWork * kernels.Size(shape), IgnoresIn: true, IgnoresOut: true,
		Forward: func(c *Call) {
			for i, in := range c.In {
				forward[i].move(c.Part, c.Out[starts[i]:], in, false)
			}
		},
		Backward: func(c *Call) {
			for i, grad := range c.DIn {
				if grad != nil {
					backward[i].move(c.Part, grad, c.DOut[starts[i]:], true)
				}
			}
		},
	}, parts...)
}

func strides(shape []int) []int {
	s := make([]int, len(shape))
	for i := range s {
		s[i] = kernels.Size(shape[i+1:])
	}
	return s
}

// repeating returns the strides with which an array of shape from fills shape to.
func repeating(from, to []int) []int {
	Require(len(from) <= len(to), "the shape %v does not repeat to fill %v", from, to)
	s := append(make([]int, len(to)-len(from)), strides(from)...)
	for i, n := range from {
		axis := len(to) - len(from) + i
		Require(n == 1 || n == to[axis], "the shape %v does not repeat to fill %v", from, to)
		if n == 1 {
			s[axis] = 0
		}
	}
	return s
}
