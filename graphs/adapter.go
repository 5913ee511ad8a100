package graphs

import (
	"encoding/binary"
	"hash"
	"slices"
	"sync/atomic"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// This file presents an Op to Gorgonia. Its derivative is one backward node, which computes every
// gradient, and one pick node for each input. Only TapeMachine calls the Do methods.

var (
	lastID   atomic.Uint32
	hashMask = ^uint32(0) // a test narrows it to provoke collisions
)

// A signature is the part of gorgonia.Op that all three kinds of node share.
type signature struct {
	id    uint32 // Gorgonia merges nodes whose ops hash alike, so no two may
	name  string
	shape []int
	types []hm.Type // inputs, then the output
}

func newSignature(name string, shape []int, inputs []Node) signature {
	requireShape(name, shape)
	s := signature{id: lastID.Add(1), name: name, shape: slices.Clone(shape)}
	for _, n := range inputs {
		Require(n.Dtype() == tensor.Float32, "%s: an input is %v, not float32", name, n.Dtype())
		s.types = append(s.types, n.Type())
	}
	s.types = append(s.types, typeOf(shape))
	return s
}

func typeOf(shape []int) hm.Type {
	if len(shape) == 0 {
		return tensor.Float32
	}
	return gorgonia.TensorType{Dims: len(shape), Of: tensor.Float32}
}

func (s *signature) Arity() int           { return len(s.types) - 1 }
func (s *signature) Type() hm.Type        { return hm.NewFnType(s.types...) }
func (s *signature) ReturnsPtr() bool     { return false }
func (s *signature) CallsExtern() bool    { return false }
func (s *signature) OverwritesInput() int { return -1 }
func (s *signature) Hashcode() uint32     { return s.id }
func (s *signature) String() string       { return s.name }

func (s *signature) WriteHash(h hash.Hash) {
	_, _ = h.Write(binary.LittleEndian.AppendUint32(nil, s.id&hashMask)) // a hash's Write never fails
}

func (s *signature) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) {
	return slices.Clone(s.shape), nil
}

type forwardOp struct {
	signature
	Op
	taped []float32 // Saved, between the two passes of a TapeMachine
}

func (op *forwardOp) DiffWRT(inputs int) []bool {
	differentiable := make([]bool, inputs)
	for i := range inputs - op.Data {
		differentiable[i] = true
	}
	return differentiable
}

func (op *forwardOp) SymDiff(inputs gorgonia.Nodes, output, grad Node) (gorgonia.Nodes, error) {
	if op.view {
		return gorgonia.Nodes{Reshape(grad, Shape(inputs[0])...)}, nil
	}
	Require(op.Backward != nil, "%s has no gradient", op.Name)
	sources, total := slices.Concat(inputs, gorgonia.Nodes{output, grad}), 0
	for _, n := range inputs[:len(inputs)-op.Data] {
		total += kernels.Size(Shape(n))
	}
	backward := Must(gorgonia.ApplyOp(&backwardOp{newSignature("∂"+op.Name, []int{total}, sources), op}, sources...))
	grads, offset := make(gorgonia.Nodes, len(inputs)), 0
	for i, n := range inputs[:len(inputs)-op.Data] {
		if slices.Contains(op.passes, i) {
			grads[i] = Reshape(grad, Shape(n)...)
		} else {
			grads[i] = Must(gorgonia.ApplyOp(&pickOp{newSignature("pick", Shape(n), []Node{backward}), n, i, offset}, backward))
		}
		offset += kernels.Size(Shape(n))
	}
	return grads, nil
}

func (op *forwardOp) Do(inputs ...gorgonia.Value) (gorgonia.Value, error) {
	op.taped = make([]float32, op.Saved)
	c := op.call(inputs)
	c.Out = make([]float32, kernels.Size(op.Shape))
	op.Forward(c)
	return toValue(c.Out, op.Shape), nil
}

func (op *forwardOp) call(inputs []gorgonia.Value) *Call {
	c := &Call{Saved: op.taped, Scratch: make([]float32, op.Scratch)}
	for _, v := range inputs {
		c.In = append(c.In, toFloats(v))
	}
	return c
}

// A backwardOp takes an op's inputs, output and upstream gradient, and gives all its gradients end to end.
type backwardOp struct {
	signature
	of *forwardOp
}

func (op *backwardOp) Do(sources ...gorgonia.Value) (gorgonia.Value, error) {
	inputs := len(sources) - 2
	c, all := op.of.call(sources[:inputs]), make([]float32, op.shape[0])
	c.Out, c.DOut, c.DIn = toFloats(sources[inputs]), toFloats(sources[inputs+1]), make([][]float32, inputs)
	rest := all
	for i, in := range c.In[:inputs-op.of.Data] {
		c.DIn[i], rest = rest[:len(in)], rest[len(in):]
	}
	op.of.Backward(c)
	return toValue(all, op.shape), nil
}

// A pickOp takes one input's gradient from a backward node.
type pickOp struct {
	signature
	target        Node
	input, offset int
}

func (op *pickOp) Do(all ...gorgonia.Value) (gorgonia.Value, error) {
	return toValue(slices.Clone(toFloats(all[0])[op.offset:][:kernels.Size(op.shape)]), op.shape), nil
}

func toValue(data []float32, shape []int) gorgonia.Value {
	if len(shape) == 0 {
		return gorgonia.NewF32(data[0])
	}
	return tensor.New(tensor.WithShape(slices.Clone(shape)...), tensor.WithBacking(data))
}

func toFloats(v gorgonia.Value) []float32 {
	if view, ok := v.(tensor.View); ok && view.IsMaterializable() {
		v = view.Materialize()
	}
	if x, ok := v.Data().(float32); ok {
		return []float32{x}
	}
	data, _ := v.Data().([]float32) // Compile has checked every node's type
	return data
}
