package graphs

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A Node is a value in a graph.
type Node = *gorgonia.Node

// An Op is one use of a differentiable function, with its shapes already fixed. It belongs to one
// plan. Its functions must not allocate, and run on one goroutine at a time unless it sets Work.
type Op struct {
	Name    string
	Shape   []int // of the output; empty for a scalar
	Data    int   // how many of the last inputs have no gradient
	Saved   int   // floats that Forward leaves for Backward
	Scratch int   // floats of workspace for either

	// Work is about how many multiply-adds Forward takes. Setting it lets a plan split the op among
	// workers, so both functions must then do only their Call's Part, and parts must write to
	// different elements. Each part has its own Scratch.
	Work int
	// Summed lists the inputs, such as a weight, to whose whole gradient every part adds. Each
	// part gets a copy of those gradients, and the plan adds the copies.
	Summed []int

	// IgnoresIn and IgnoresOut say that Backward does not read In, or Out. They are nil there, and
	// their memory is reused sooner. A linear op sets both.
	IgnoresIn, IgnoresOut bool

	// Forward sets all of Out.
	Forward func(c *Call)
	// Backward adds to each slice of DIn that is not nil. Those may hold other gradients already,
	// and two are the same slice if one node is passed twice. It may overwrite Saved, but not In, Out or DOut.
	Backward func(c *Call)

	view   bool  // the output is the first input under another shape
	passes []int // the inputs whose gradient equals the output's, and needs no copy
}

// A Call holds an Op's buffers. Out, Saved and Scratch start with arbitrary contents.
type Call struct {
	Part
	In             [][]float32
	Out            []float32
	Saved, Scratch []float32
	DOut           []float32   // the loss's gradient with respect to Out
	DIn            [][]float32 // and to each input; nil where nothing needs it
}

// Apply adds op to the graph of its inputs, and returns its output.
func Apply(op Op, inputs ...Node) Node {
	return Must(gorgonia.ApplyOp(&forwardOp{signature: newSignature(op.Name, op.Shape, inputs), Op: op}, inputs...))
}

// A buildError abandons a build; Compile recovers it.
type buildError struct{ error }

// Require abandons the graph that is being built unless ok. Compile then returns the message.
func Require(ok bool, format string, args ...any) {
	if !ok {
		panic(buildError{fmt.Errorf(format, args...)})
	}
}

// Must returns the node of a stock Gorgonia op, or abandons the build with its error.
func Must(n Node, err error) Node {
	if err != nil {
		panic(buildError{err})
	}
	return n
}

// Shape returns a copy of n's shape.
func Shape(n Node) []int { return n.Shape() }

// Dim returns the length of one of n's axes.
func Dim(n Node, axis int) int { return Shape(n)[resolve(n, axis)] }

// resolve turns an axis that may count from the end into an index.
func resolve(n Node, axis int) int {
	rank := len(Shape(n))
	Require(-rank <= axis && axis < rank, "an array of shape %v has no axis %d", Shape(n), axis)
	return (axis + rank) % rank
}

// requireShape returns the size of a shape, and abandons the build if it holds nothing.
func requireShape(name string, shape []int) int {
	Require(!slices.ContainsFunc(shape, func(n int) bool { return n < 1 }), "%s: every axis needs a length of 1 or more, unlike %v", name, shape)
	return kernels.Size(shape)
}
