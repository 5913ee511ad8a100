package graphs

import (
	"slices"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A stage is the parts of one draft, which run at once.
type stage []draft

// A divider cuts drafts into stages. Where several parts add to one gradient, each but the first
// adds to a shadow of its own, and the shadows join the gradient just before it is read.
type divider struct {
	threads  int
	grain    int // the least work of a part
	stages   []stage
	shadowed []*buffer
}

func (p *Plan) divide(drafts []draft) []stage {
	v := divider{threads: 1 + len(p.crew), grain: partWork}
	if p.eager {
		v.grain = 1
	}
	for _, d := range drafts {
		for _, b := range append(slices.Clone(d.in), d.dOut) {
			v.settle(b)
		}
		v.add(d)
	}
	for len(v.shadowed) > 0 {
		v.settle(v.shadowed[0])
	}
	return v.stages
}

func (v *divider) add(d draft) {
	parts := max(1, min(v.threads, d.work/v.grain))
	for i, b := range d.dIn {
		if b != nil && slices.Contains(d.dIn[:i], b) {
			parts = 1 // two inputs may be cut in different ways
		}
	}
	if parts > 1 {
		v.clearShared(d)
	}
	s := make(stage, parts)
	for i := range s {
		s[i] = d
		s[i].part, s[i].dIn, s[i].scratch = Part{i, parts - 1}, slices.Clone(d.dIn), &buffer{size: d.room}
		for _, input := range d.summed {
			if i > 0 && input < len(d.dIn) && d.dIn[input] != nil {
				s[i].dIn[input] = v.shadow(d.dIn[input], i-1)
			}
		}
		for _, b := range s[i].dIn {
			if b != nil && !b.started {
				b.started, s[i].cleared = true, append(s[i].cleared, b)
			}
		}
	}
	v.stages = append(v.stages, s)
}

// clearShared starts the gradients that d's parts will share, which no one of them can clear.
func (v *divider) clearShared(d draft) {
	clearing := draft{run: clearGradients}
	for i, b := range d.dIn {
		if b != nil && !b.started && !slices.Contains(d.summed, i) {
			b.started, clearing.dIn, clearing.work = true, append(clearing.dIn, b), clearing.work+b.size*ElementWork
		}
	}
	if clearing.dIn != nil {
		v.add(clearing)
	}
}

func (v *divider) shadow(b *buffer, index int) *buffer {
	if b.shadows == nil {
		v.shadowed = append(v.shadowed, b)
	}
	if index == len(b.shadows) {
		b.shadows = append(b.shadows, &buffer{size: b.size})
	}
	return b.shadows[index]
}

// settle adds b's shadows to it.
func (v *divider) settle(b *buffer) {
	if i := slices.Index(v.shadowed, b); i >= 0 {
		v.add(addition(b, b.shadows...))
		v.shadowed, b.shadows = slices.Delete(v.shadowed, i, i+1), nil
	}
}

// addition returns the draft of sum += terms.
func addition(sum *buffer, terms ...*buffer) draft {
	return draft{run: addInputs, in: terms, dIn: []*buffer{sum}, work: sum.size * len(terms) * ElementWork}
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
