package graphs

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/fieldcast/fieldcast/graphs/internal/workers"
)

// A Plan is a graph, differentiated if it has a loss, with every buffer in place.
// One goroutine runs it at a time; different plans may run at once.
type Plan struct {
	graph           *gorgonia.ExprGraph
	weights         *Weights
	share           float32      // of a batch, which scales the loss
	pool            workers.Pool // runs the parts of a step
	splitAll        bool         // to split even the smallest ops
	parameters      []parameter
	inputs, outputs []Port
	loss            Port
	prelude, steps  []step    // the prelude depends on steady inputs alone
	refreshed       []float32 // the steady inputs, end to end, if Refresh ran the prelude last
}

var errCollision = errors.New("two of the graph's nodes were merged by a hash collision")

// Compile calls build, differentiates the graph and plans it. It returns what build returned,
// which is typically a struct of ports. It may call build more than once.
//
// Builds take turns. One may itself call Compile, but not wait for another goroutine that does.
func Compile[P any](weights *Weights, build func(s Scope) P) (*Plan, P, error) {
	return compile(Plan{weights: weights, share: 1}, build)
}

// CompileInParts is Compile for tests: each op that can run in parts runs in so many, however small it is.
func CompileInParts[P any](weights *Weights, parts int, build func(s Scope) P) (*Plan, P, error) {
	return compile(Plan{weights: weights, share: 1, pool: workers.NewPool(max(1, parts)), splitAll: true}, build)
}

// compile fills in a copy of blank, which has the plan's weights, share and workers.
func compile[P any](blank Plan, build func(s Scope) P) (plan *Plan, ports P, err error) {
	defer func() {
		if r := recover(); r != nil {
			failure, ok := r.(buildError)
			if !ok {
				panic(r)
			}
			plan, err = nil, failure.error
		}
	}()
	Require(blank.weights != nil, "a graph needs weights; make them with NewWeights")
	// After a hash collision, another attempt has other op ids, and so other hashes.
	for range 5 {
		plan = new(blank)
		withGorgonia(func() {
			plan.graph = gorgonia.NewGraph()
			ports = build(Scope{plan: plan, pace: 1})
			plan.refuseFaultyOps()
			plan.differentiate()
			err = plan.schedule()
		})
		if err == nil {
			return plan, ports, nil
		}
	}
	return nil, ports, err
}

// refuseFaultyOps stops at the stock ops that give wrong results in Gorgonia v0.9.18.
func (p *Plan) refuseFaultyOps() {
	for _, n := range p.graph.AllNodes() {
		if _, ours := n.Op().(*forwardOp); ours || n.Op() == nil {
			continue
		}
		name := n.Op().String()
		Require(n.Dtype() == tensor.Float32, "gorgonia's %s gives %v here, and graphs are float32", name, n.Dtype())
		Require(!strings.HasPrefix(name, "Reshape"), "gorgonia.Reshape corrupts gradients; use graphs.Reshape")
		Require(!strings.HasPrefix(name, "Softmax"), "gorgonia.SoftMax gives NaN for rows far apart; use graphs.Softmax")
		Require(!strings.HasPrefix(name, "Σ") || p.children(n)[0].Dims() < 4, "gorgonia.Sum is wrong in 4 dimensions; use graphs.Sum")
	}
}

// differentiate adds the gradient of each variable to the outputs.
func (p *Plan) differentiate() {
	if p.loss.Node == nil {
		return
	}
	variables := slices.DeleteFunc(slices.Clone(p.inputs), func(port Port) bool { return port.Grad == nil })
	nodes := make([]Node, len(variables))
	for i, v := range variables {
		nodes[i] = v.Node
	}
	grads, err := gorgonia.Grad(p.loss.Node, nodes...)
	Require(err == nil, "the loss must depend on every variable and trained weight: %w", err)
	for i, v := range variables {
		p.outputs = append(p.outputs, Port{Node: grads[i], Data: v.Grad})
	}
}

func (p *Plan) children(n Node) []Node {
	var children []Node
	for it := p.graph.From(n.ID()); it.Next(); {
		child, _ := it.Node().(Node)
		children = append(children, child)
	}
	return children
}

// Run computes the outputs and, if there is a loss, the gradients. It allocates only in stock ops.
func (p *Plan) Run() {
	p.refreshed = p.refreshed[:0]
	p.run(p.prelude)
	p.run(p.steps)
}

// Rerun is Run for when the weights and the steady ports are as they were at the last Run.
// It skips whatever depends on those alone.
func (p *Plan) Rerun() { p.run(p.steps) }

// Refresh is Rerun if the weights and the steady ports are as they were at the last Refresh, and Run otherwise.
// It keeps a copy of them to tell.
func (p *Plan) Refresh() {
	same, rest := len(p.refreshed) > 0, p.refreshed
	for _, in := range p.inputs {
		if in.steady && same {
			same, rest = slices.Equal(in.Data, rest[:len(in.Data)]), rest[len(in.Data):]
		}
	}
	if same {
		p.Rerun()
		return
	}
	p.Run()
	for _, in := range p.inputs {
		if in.steady {
			p.refreshed = append(p.refreshed, in.Data...)
		}
	}
}

func (p *Plan) run(steps []step) {
	for _, s := range steps {
		p.pool[:s.parts-1].Run(s.run)
	}
}

// Grad returns the last run's gradient for a weight, or nil if this plan does not train it.
func (p *Plan) Grad(weight *Tensor) []float32 {
	for i := range p.parameters {
		if p.parameters[i].tensor == weight {
			return p.parameters[i].Grad
		}
	}
	return nil
}

// RunTape does what Run does, on Gorgonia's own TapeMachine. It is slow, and serves as an oracle.
func (p *Plan) RunTape() (err error) {
	withGorgonia(func() { err = p.runTape() })
	return err
}

func (p *Plan) runTape() error {
	for _, in := range p.inputs {
		if err := gorgonia.Let(in.Node, toValue(slices.Clone(in.Data), Shape(in.Node))); err != nil {
			return fmt.Errorf("binding %v: %w", in.Node, err)
		}
	}
	// Tracing keeps a copy of each value, which a later in-place op could overwrite.
	machine := gorgonia.NewTapeMachine(p.graph, gorgonia.TraceExec())
	if err := errors.Join(machine.RunAll(), machine.Close()); err != nil {
		return fmt.Errorf("tape machine: %w", err)
	}
	for _, out := range p.outputs {
		copy(out.Data, toFloats(out.Node.Value()))
	}
	return nil
}
