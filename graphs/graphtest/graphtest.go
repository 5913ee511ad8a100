// Package graphtest checks an op or a layer against a plain float64 version of it.
package graphtest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A Case is a function of some arrays, written once as a graph and once plainly.
type Case struct {
	Inputs    [][]int // shapes; values are drawn from a normal distribution
	Spread    float64 // of the inputs; 0 stands for 1
	Tolerance float64 // of each array's error, relative to its largest element; 0 stands for 2e-5
	Build     func(s graphs.Scope, in []graphs.Node) graphs.Node
	Oracle    func(v Values) []float64
}

// Values holds what an oracle may depend on.
type Values struct {
	In     [][]float64
	Weight func(name string) []float64 // by its full name; nil if there is none
}

// Check compares the graph's output with the oracle's, and the gradient of every input and weight
// with finite differences of the oracle. It does so on the executor, twice, then with each op in three
// parts, and on TapeMachine.
func Check(t *testing.T, c Case) {
	t.Helper()
	weights := graphs.NewWeights(1)
	whole, inParts := c.compile(t, weights, 1), c.compile(t, weights, 3)
	Shake(weights, 0.1)
	byName := map[string][]float64{}
	v := Values{Weight: func(name string) []float64 { return byName[name] }}
	var arrays []array
	for i, in := range whole.inputs {
		v.In = append(v.In, Widen(in.Data))
		arrays = append(arrays, array{name: fmt.Sprint("input ", i), values: v.In[i]})
	}
	for _, w := range weights.Tensors() {
		byName[w.Name] = Widen(w.Data)
		arrays = append(arrays, array{name: w.Name, values: byName[w.Name]})
	}
	for i := range arrays {
		arrays[i].differentiate(func() float64 { return floats.Dot(c.Oracle(v), Widen(whole.probes)) })
	}

	want, tolerance := c.Oracle(v), cmp.Or(c.Tolerance, 2e-5)
	compare := func(machine string, p probed) {
		t.Helper()
		Close(t, machine+": output", Widen(p.output), want, tolerance)
		for i, a := range arrays {
			Close(t, machine+": gradient of "+a.name, a.sample(p.grads[i]), a.want, tolerance)
		}
		clear(p.output)
	}
	for _, again := range []string{"", " again"} {
		whole.Run()
		compare("executor"+again, whole)
		inParts.Run()
		compare("in parts"+again, inParts)
	}
	if err := whole.RunTape(); err != nil {
		t.Fatal(err)
	}
	compare("tape", whole)
}

// A probed is a Case's plan, whose loss is the dot product of the output with random probes.
type probed struct {
	*graphs.Plan
	inputs         []graphs.Port
	output, probes []float32
	grads          [][]float32 // of the inputs, then of the weights
}

func (c Case) compile(t *testing.T, weights *graphs.Weights, parts int) probed {
	t.Helper()
	plan, p, err := graphs.CompileInParts(weights, parts, func(s graphs.Scope) (p probed) {
		var nodes []graphs.Node
		for _, shape := range c.Inputs {
			in := s.Variable(shape...)
			p.inputs, nodes = append(p.inputs, in), append(nodes, in.Node)
		}
		y := c.Build(s, nodes)
		probe := s.Input(graphs.Shape(y)...)
		p.output, p.probes = s.Output(y), probe.Data
		s.Minimise(graphs.Sum(graphs.Reshape(graphs.Mul(y, probe.Node), -1), 0))
		return p
	})
	if err != nil {
		t.Fatal(err)
	}
	p.Plan = plan
	random := graphs.Random(1, t.Name(), 0)
	graphs.Normal(1)(random, p.probes)
	for _, in := range p.inputs {
		graphs.Normal(cmp.Or(c.Spread, 1))(random, in.Data)
		p.grads = append(p.grads, in.Grad)
	}
	for _, w := range weights.Tensors() {
		p.grads = append(p.grads, plan.Grad(w))
	}
	return p
}

// An array is an input or a weight, with finite differences at some of its elements.
type array struct {
	name    string
	values  []float64
	indices []int
	want    []float64
}

func (a *array) differentiate(loss func() float64) {
	const step, samples = 1e-6, 24
	a.indices = graphs.Random(1, a.name, 0).Perm(len(a.values))[:min(samples, len(a.values))]
	for _, i := range a.indices {
		x := a.values[i]
		a.values[i] = x + step
		above := loss()
		a.values[i] = x - step
		a.want = append(a.want, (above-loss())/(2*step))
		a.values[i] = x
	}
}

func (a *array) sample(grad []float32) []float64 {
	got := make([]float64, len(a.indices))
	for n, i := range a.indices {
		got[n] = float64(grad[i])
	}
	return got
}

// Shake adds noise to every weight, so that none that starts at zero hides a fault.
func Shake(weights *graphs.Weights, spread float64) {
	for _, w := range weights.Tensors() {
		noise := slices.Clone(w.Data)
		graphs.Normal(spread)(graphs.Random(2, w.Name, 0), noise)
		kernels.Add(w.Data, w.Data, noise)
	}
}

// Widen converts to float64.
func Widen(x []float32) []float64 {
	wide := make([]float64, len(x))
	for i, v := range x {
		wide[i] = float64(v)
	}
	return wide
}

// Error returns max|got - want| / max|want|, or the plain difference if want is all but zero.
func Error(got, want []float64) float64 {
	if len(got) != len(want) || floats.HasNaN(got) || floats.HasNaN(want) {
		return math.Inf(1)
	}
	size := floats.Norm(want, math.Inf(1))
	if size < 1e-7 {
		size = 1
	}
	return floats.Distance(got, want, math.Inf(1)) / size
}

// Close fails the test unless the Error is within tolerance.
func Close(t testing.TB, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if e := Error(got, want); e > tolerance {
		t.Errorf("%s: relative error %.2g exceeds %.2g\n got %.5g\nwant %.5g", what, e, tolerance, got[:min(8, len(got))], want[:min(8, len(want))])
	}
}

// Evaluate builds a graph, runs it once and returns the value of the node that build returns.
func Evaluate(t testing.TB, weights *graphs.Weights, build func(s graphs.Scope) graphs.Node) []float64 {
	t.Helper()
	plan, output, err := graphs.Compile(weights, func(s graphs.Scope) []float32 { return s.Output(build(s)) })
	if err != nil {
		t.Fatal(err)
	}
	plan.Run()
	return Widen(output)
}
