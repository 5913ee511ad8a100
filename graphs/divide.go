package graphs

import (
	"slices"

	"github.com/fieldcast/fieldcast/graphs/internal/memory"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A divider splits tasks into stages. Parts cannot add to one gradient at the same time, so each but
// the first adds to a partial sum of its own. Those are added to the gradient just before it is read.
type divider struct {
	threads  int
	grain    int // the least work of a part
	stages   []stage
	started  map[*memory.Buffer]bool             // gradients that an earlier stage has zeroed
	partials map[*memory.Buffer][]*memory.Buffer // each gradient's partial sums
	pending  []*memory.Buffer                    // the keys of partials, in a repeatable order
}

func (p *Plan) divide(tasks []task) []stage {
	v := divider{threads: p.pool.Count(), grain: partWork, started: map[*memory.Buffer]bool{}, partials: map[*memory.Buffer][]*memory.Buffer{}}
	if p.splitAll {
		v.grain = 1
	}
	for _, t := range tasks {
		for _, b := range append(slices.Clone(t.in), t.dOut) {
			v.reduce(b)
		}
		v.add(t)
	}
	for len(v.pending) > 0 {
		v.reduce(v.pending[0])
	}
	return v.stages
}

func (v *divider) add(t task) {
	parts := max(1, min(v.threads, t.work/v.grain))
	for i, b := range t.dIn {
		if b != nil && slices.Contains(t.dIn[:i], b) {
			parts = 1 // one value is two inputs, and the parts of its two gradients could overlap
		}
	}
	if parts > 1 {
		v.clearShared(t)
	}
	s := make(stage, parts)
	for i := range s {
		s[i] = t
		s[i].part, s[i].dIn, s[i].scratch = Part{i, parts - 1}, slices.Clone(t.dIn), &memory.Buffer{Size: t.scratchSize}
		for _, input := range t.summed {
			if i > 0 && input < len(t.dIn) && t.dIn[input] != nil {
				s[i].dIn[input] = v.partial(t.dIn[input], i-1)
			}
		}
		for _, b := range s[i].dIn {
			if b != nil && !v.started[b] {
				v.started[b], s[i].cleared = true, append(s[i].cleared, b)
			}
		}
	}
	v.stages = append(v.stages, s)
}

// clearShared zeroes, in a stage of its own, the new gradients that all of t's parts write to.
func (v *divider) clearShared(t task) {
	clearing := task{run: clearGradients}
	for i, b := range t.dIn {
		if b != nil && !v.started[b] && !slices.Contains(t.summed, i) {
			v.started[b], clearing.dIn, clearing.work = true, append(clearing.dIn, b), clearing.work+b.Size*ElementWork
		}
	}
	if clearing.dIn != nil {
		v.add(clearing)
	}
}

// partial returns one of a gradient's partial sums.
func (v *divider) partial(grad *memory.Buffer, index int) *memory.Buffer {
	if v.partials[grad] == nil {
		v.pending = append(v.pending, grad)
	}
	if index == len(v.partials[grad]) {
		v.partials[grad] = append(v.partials[grad], &memory.Buffer{Size: grad.Size})
	}
	return v.partials[grad][index]
}

// reduce adds a gradient's partial sums to it, if it has any.
func (v *divider) reduce(grad *memory.Buffer) {
	if i := slices.Index(v.pending, grad); i >= 0 {
		v.add(addition(grad, v.partials[grad]...))
		v.pending, v.partials[grad] = slices.Delete(v.pending, i, i+1), nil
	}
}

// addition returns the task of sum += terms.
func addition(sum *memory.Buffer, terms ...*memory.Buffer) task {
	return task{run: addInputs, in: terms, dIn: []*memory.Buffer{sum}, work: sum.Size * len(terms) * ElementWork}
}

func addInputs(c *Call) {
	sum := c.Of(c.DIn[0])
	for _, term := range c.In {
		kernels.Add(sum, sum, c.Of(term))
	}
}

func clearGradients(c *Call) {
	for _, grad := range c.DIn {
		clear(c.Of(grad))
	}
}
