package graphs

import (
	"fmt"
	"path"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/fieldcast/fieldcast/graphs/internal/memory"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A Scope is a place in the graph that is being built. It prefixes the names of weights.
type Scope struct {
	plan *Plan
	path string
	pace float32
}

// A Port is a node whose value the caller writes before each run.
type Port struct {
	Node Node
	Data []float32
	Grad []float32 // after a run, the loss's gradient; nil unless the port is a variable

	steady bool // Rerun takes it to be unchanged
}

// A parameter is a weight as one plan sees it.
type parameter struct {
	Port
	tensor *Tensor
	pace   float32
}

// In returns the scope of a named part. Names are joined with slashes.
func (s Scope) In(name string) Scope {
	s.path = path.Join(s.path, name)
	return s
}

// At returns the scope of one of several numbered parts.
func (s Scope) At(name string, index int) Scope { return s.In(fmt.Sprint(name, index)) }

// Pace returns a scope whose weights learn factor times as fast. At 0 they get no gradient at all.
func (s Scope) Pace(factor float32) Scope {
	s.pace *= factor
	return s
}

// Weight returns the named parameter.
func (s Scope) Weight(name string, init Init, shape ...int) Node {
	p := s.plan
	requireShape(s.In(name).path, shape)
	t := p.weights.tensor(s.In(name).path, init, slices.Clone(shape))
	i := slices.IndexFunc(p.parameters, func(known parameter) bool { return known.tensor == t })
	if i < 0 {
		i = len(p.parameters)
		port := Port{Data: t.Data, steady: true}
		if s.pace != 0 {
			port.Grad = zeros(shape)
		}
		p.parameters = append(p.parameters, parameter{s.port(port, shape), t, s.pace})
	}
	Require(p.parameters[i].pace == s.pace, "weight %s is used at two paces", t.Name)
	return p.parameters[i].Node
}

// zeros returns the memory of a port.
func zeros(shape []int) []float32 { return memory.Aligned(requireShape("input", shape)) }

// Input returns a port for data.
func (s Scope) Input(shape ...int) Port { return s.port(Port{Data: zeros(shape)}, shape) }

// Steady returns a port for data that stays the same over many calls of [Plan.Rerun].
func (s Scope) Steady(shape ...int) Port {
	return s.port(Port{Data: zeros(shape), steady: true}, shape)
}

// Variable returns a port that the loss is differentiated by, such as a latent.
func (s Scope) Variable(shape ...int) Port {
	return s.port(Port{Data: zeros(shape), Grad: zeros(shape)}, shape)
}

// Constant returns a node for data, which it does not copy.
func (s Scope) Constant(data []float32, shape ...int) Node {
	return s.port(Port{Data: data, steady: true}, shape).Node
}

func (s Scope) port(port Port, shape []int) Port {
	p := s.plan
	Require(len(port.Data) == requireShape("constant", shape), "%d values do not fill the shape %v", len(port.Data), shape)
	// Gorgonia merges inputs of one name, and large constants whatever their values.
	name := gorgonia.WithName(fmt.Sprint("input", len(p.inputs)))
	if len(shape) == 0 {
		port.Node = gorgonia.NewScalar(p.graph, tensor.Float32, name)
	} else {
		port.Node = gorgonia.NewTensor(p.graph, tensor.Float32, len(shape), gorgonia.WithShape(shape...), name)
	}
	p.inputs = append(p.inputs, port)
	return port
}

// Output returns the slice that holds n's value after each run.
func (s Scope) Output(n Node) []float32 {
	data := make([]float32, kernels.Size(Shape(n)))
	s.plan.outputs = append(s.plan.outputs, Port{Node: n, Data: data})
	return data
}

// Minimise makes a scalar the graph's one loss. Each run then computes its gradients.
func (s Scope) Minimise(loss Node) {
	p := s.plan
	// Gorgonia's second Grad on a graph returns stale nodes.
	Require(p.loss.Node == nil, "a graph has one loss; add the terms")
	Require(len(Shape(loss)) == 0, "a loss is a scalar, not an array of shape %v", Shape(loss))
	loss = Scale(loss, p.share)
	p.loss = Port{Node: loss, Data: s.Output(loss)}
}
