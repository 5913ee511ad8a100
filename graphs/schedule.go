package graphs

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/fieldcast/fieldcast/graphs/internal/memory"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A value is a node that the outputs need.
type value struct {
	node     Node
	operands []*value
	uses     int
	steady   bool // it depends on steady inputs alone, and has no gradient
	own      memory.Buffer
	shares   *value           // if set, this value lives in that one's buffer
	sum      *value           // if set, this is a view that only that sum reads
	saved    memory.Buffer    // of a forward node
	picks    []*memory.Buffer // of a backward node: where each gradient goes
}

func (v *value) buffer() *memory.Buffer {
	for v.shares != nil {
		v = v.shares
	}
	return &v.own
}

func (v *value) isView() bool {
	op, ok := v.node.Op().(*forwardOp)
	return ok && op.view
}

// isSum reports whether v is a stock addition of equal shapes, as Grad makes for a value used twice.
func (v *value) isSum() bool {
	return len(v.operands) == 2 && v.node.Op().String() == "+ false" &&
		v.operands[0].own.Size == v.own.Size && v.operands[1].own.Size == v.own.Size
}

// schedule turns the graph into steps. Views cost nothing, and neither do Grad's sums: the
// backward ops add straight into the sum's buffer.
func (p *Plan) schedule() error {
	values, byNode := p.neededValues()
	for _, n := range p.graph.AllNodes() {
		if pick, ok := n.Op().(*pickOp); ok && pick.target.Deriv() != nil && byNode[n] == nil {
			return errCollision
		}
	}
	for _, in := range p.inputs {
		if v := byNode[in.Node]; v != nil {
			v.own.Data, v.steady = in.Data, in.steady && (in.Grad == nil || p.loss.Node == nil)
		}
	}
	for _, v := range values {
		v.share()
	}
	var prelude, tasks []task
	for _, v := range values {
		if _, ok := v.node.Op().(*forwardOp); ok {
			v.steady = !slices.ContainsFunc(v.operands, func(operand *value) bool { return !operand.steady })
		}
		if v.steady {
			prelude = append(prelude, v.tasks()...)
			continue
		}
		tasks = append(tasks, v.tasks()...)
		for _, operand := range v.operands {
			operand.buffer().Pinned = operand.buffer().Pinned || operand.steady
		}
	}
	for _, out := range p.outputs {
		if b := byNode[out.Node].buffer(); b.Data == nil {
			b.Data = out.Data
		} else {
			tasks = append(tasks, task{run: copyInput, in: []*memory.Buffer{b}, out: &memory.Buffer{Data: out.Data}})
		}
	}
	once, always := p.divide(prelude), p.divide(tasks)
	steps := bind(slices.Concat(once, always))
	p.prelude, p.steps = steps[:len(once)], steps[len(once):]
	return nil
}

// neededValues returns the nodes that the outputs depend on, operands first.
func (p *Plan) neededValues() ([]*value, map[Node]*value) {
	byNode := map[Node]*value{}
	use := func(n Node) *value {
		if byNode[n] == nil {
			byNode[n] = &value{node: n, own: memory.Buffer{Size: kernels.Size(Shape(n))}}
		}
		byNode[n].uses++
		return byNode[n]
	}
	for _, out := range p.outputs {
		use(out.Node)
	}
	var values []*value
	for _, n := range slices.Backward(p.graph.AllNodes()) {
		if v := byNode[n]; v != nil {
			for _, child := range p.children(n) {
				v.operands = append(v.operands, use(child))
			}
			values = append(values, v)
		}
	}
	slices.Reverse(values)
	return values, byNode
}

// share puts a view in its operand's buffer, and a sum's terms in the sum's, if nothing else reads them.
func (v *value) share() {
	switch {
	case v.isView():
		v.shares = v.operands[0]
	case v.isSum():
		for _, term := range v.operands {
			if term.uses == 1 && term.isView() {
				term.sum = v
			}
			for term.uses == 1 && term.isView() {
				term = term.operands[0]
			}
			if _, isPick := term.node.Op().(*pickOp); term.uses == 1 && (isPick || term.isSum()) {
				term.shares = v
			}
		}
	}
}

// addsItself reports whether v is a view that is added to its sum as soon as it is known. The terms
// of a gradient are then added in the graph's order, and while they are in cache.
func (v *value) addsItself() bool { return v.sum != nil && !v.steady && v.buffer() != v.sum.buffer() }

// tasks returns the work that computes v.
func (v *value) tasks() []task {
	in := make([]*memory.Buffer, len(v.operands))
	for i, operand := range v.operands {
		in[i] = operand.buffer()
	}
	switch op := v.node.Op().(type) {
	case *forwardOp:
		if v.addsItself() {
			return []task{addition(v.sum.buffer(), v.buffer())}
		}
		if op.view {
			return nil
		}
		v.saved.Size = op.Saved
		return []task{{run: op.Forward, in: in, out: v.buffer(), saved: &v.saved, scratchSize: op.Scratch, work: op.Work}}
	case *backwardOp:
		n := len(in) - 2
		v.picks = make([]*memory.Buffer, n) // filled in by the picks, which come later
		t := task{
			run: op.of.Backward, in: in[:n], out: in[n], dOut: in[n+1], dIn: v.picks,
			saved: &v.operands[n].saved, scratchSize: op.of.Scratch, work: op.of.Work, summed: op.of.Summed,
		}
		if op.of.IgnoresOut {
			t.out = nil
		}
		if op.of.IgnoresIn {
			clear(t.in)
		}
		return []task{t}
	case *pickOp:
		v.operands[0].picks[op.input] = v.buffer()
		return nil
	}
	switch {
	case len(in) == 0 && v.own.Data == nil:
		Require(v.node.Value() != nil, "node %v has no value; make inputs with Scope.Input", v.node)
		v.own.Data = slices.Clone(toFloats(v.node.Value()))
	case v.isSum():
		var tasks []task
		for _, term := range v.operands {
			if term.buffer() != v.buffer() && !term.addsItself() {
				tasks = append(tasks, addition(v.buffer(), term.buffer()))
			}
		}
		return tasks
	case len(in) > 0:
		return []task{{run: v.runStock, in: in, out: v.buffer()}}
	}
	return nil
}

func copyInput(c *Call) { copy(c.Out, c.In[0]) }

// runStock calls a stock op on copies of its inputs, since some work in place.
func (v *value) runStock(c *Call) {
	inputs := make([]gorgonia.Value, len(c.In))
	for i, in := range c.In {
		inputs[i] = toValue(slices.Clone(in), Shape(v.operands[i].node))
	}
	result, err := v.node.Op().Do(inputs...)
	if err != nil {
		panic(fmt.Errorf("gorgonia's %v failed on shapes that it accepted: %w", v.node.Op(), err))
	}
	copy(c.Out, toFloats(result))
}
