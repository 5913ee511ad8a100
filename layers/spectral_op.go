package layers

import (
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A modeProduct multiplies each mode by its weight. Its input and output are [batch, wave, component, channel].
// It gathers the waves of one |k| as [wave, component, batch, channel], so that all else is GEMM.
type modeProduct struct {
	orbits                []orbit
	combinations          []kernels.Matrix // for each value of mode.negative
	product               kernels.Matrix   // [part, part of the weight × part of the mode]
	batch, waves          int
	components, in, width int
}

// An orbit is the modes that differ only in the signs of their frequencies.
type orbit struct {
	waves         []int
	modes         []mode
	input, output kernels.Moves
}

type mode struct {
	index    int  // in the weight
	negative uint // a bit for each axis on which the frequency is
}

// multiply adds the product of modes, for x [batch, waves of each axis..., component, in].
func (sp Spectrum) multiply(x, weight graphs.Node, axes []frequencies) graphs.Node {
	shape := graphs.Shape(x)
	p := &modeProduct{
		orbits: orbits(axes), product: kernels.Mat(sp.Product, sp.Parts, sp.Parts*sp.Parts),
		batch: shape[0], waves: kernels.Size(shape[1 : 1+len(axes)]),
		components: graphs.Dim(x, -2), in: graphs.Dim(x, -1), width: graphs.Dim(weight, -1),
	}
	graphs.Require(p.batch*p.waves*p.components*max(p.in, p.width) <= kernels.MaxMove, "the modes of a batch may take 4 GiB at most")
	for i, o := range p.orbits {
		p.orbits[i].input, p.orbits[i].output = p.moves(o, p.in), p.moves(o, p.width)
	}
	for negative := range uint(1) << len(axes) {
		p.combinations = append(p.combinations, sp.combination(len(axes), negative))
	}
	shape[len(shape)-1] = p.width
	rows := p.components << len(axes)
	return graphs.Apply(graphs.Op{
		Name: "mode product", Shape: shape, Forward: p.forward, Backward: p.backward,
		Work: graphs.ElementWork * kernels.Size(graphs.Shape(weight)), IgnoresOut: true,
		Scratch: p.batch * ((2*rows+sp.Parts)*p.in + (rows+sp.Parts+sp.Parts*sp.Parts)*p.width),
	}, x, weight)
}

func orbits(axes []frequencies) []orbit {
	if len(axes) == 0 {
		return []orbit{{waves: []int{0}, modes: []mode{{}}}}
	}
	var all []orbit
	last := axes[len(axes)-1]
	for _, shorter := range orbits(axes[:len(axes)-1]) {
		for size := range last.sizes {
			var o orbit
			for _, wave := range shorter.waves {
				o.waves = append(o.waves, 2*(wave*last.sizes+size), 2*(wave*last.sizes+size)+1)
			}
			for _, m := range shorter.modes {
				if size < last.modes {
					o.modes = append(o.modes, mode{m.index*last.count() + size, m.negative << 1})
				}
				if size > 0 && !last.mirrored {
					o.modes = append(o.modes, mode{(m.index+1)*last.count() - size, m.negative<<1 | 1})
				}
			}
			all = append(all, o)
		}
	}
	return all
}

// moves returns where an orbit's block lies in a whole spectrum of so many channels.
func (p *modeProduct) moves(o orbit, channels int) kernels.Moves {
	moves := kernels.Moves{Width: channels}
	for sample := range p.batch {
		for i, wave := range o.waves {
			for component := range p.components {
				moves.Append(((i*p.components+component)*p.batch+sample)*channels, ((sample*p.waves+wave)*p.components+component)*channels)
			}
		}
	}
	return moves
}

// modeScratch holds one orbit and one mode. Each matrix has a column for each sample and channel.
type modeScratch struct {
	x, dx, y kernels.Matrix // a row for each wave and component
	mode     kernels.Matrix // a row for each part
	result   kernels.Matrix // a row for each part
	terms    kernels.Matrix // a row for each part of the weight and each of the mode
}

func (p *modeProduct) cut(scratch []float32) modeScratch {
	take := func(rows, channels int) kernels.Matrix {
		size := rows * p.batch * channels
		m := kernels.Mat(scratch[:size], rows, p.batch*channels)
		scratch = scratch[size:]
		return m
	}
	parts, rows := p.product.Rows, p.combinations[0].Cols
	return modeScratch{
		x: take(rows, p.in), dx: take(rows, p.in), y: take(rows, p.width),
		mode: take(parts, p.in), result: take(parts, p.width), terms: take(parts*parts, p.width),
	}
}

// weight returns one part of one mode's weight, or of its gradient.
func (p *modeProduct) weight(all []float32, m mode, part int) kernels.Matrix {
	return kernels.Mat(all[(m.index*p.product.Rows+part)*p.in*p.width:], p.in, p.width)
}

func (p *modeProduct) forward(c *graphs.Call) {
	s, parts := p.cut(c.Scratch), p.product.Rows
	rows := kernels.Mat(s.mode.Data, parts*p.batch, p.in)
	for i := range c.Each(len(p.orbits)) {
		o := &p.orbits[i]
		o.input.Gather(s.x.Data, c.In[0])
		clear(s.y.Data)
		for _, m := range o.modes {
			kernels.Gemm(s.mode, p.combinations[m.negative], s.x)
			for part := range parts {
				kernels.Gemm(kernels.Mat(share(s.terms.Data, part, parts), rows.Rows, p.width), rows, p.weight(c.In[1], m, part))
			}
			kernels.Gemm(s.result, p.product, s.terms)
			kernels.GemmAdd(s.y, p.combinations[m.negative].T(), s.result)
		}
		o.output.Scatter(s.y.Data, c.Out)
	}
}

func (p *modeProduct) backward(c *graphs.Call) {
	s, parts := p.cut(c.Scratch), p.product.Rows
	rows := kernels.Mat(s.mode.Data, parts*p.batch, p.in)
	grad := func(part int) kernels.Matrix {
		return kernels.Mat(share(s.terms.Data, part, parts), rows.Rows, p.width)
	}
	for i := range c.Each(len(p.orbits)) {
		o := &p.orbits[i]
		o.input.Gather(s.x.Data, c.In[0])
		o.output.Gather(s.y.Data, c.DOut)
		clear(s.dx.Data)
		for _, m := range o.modes {
			kernels.Gemm(s.result, p.combinations[m.negative], s.y)
			kernels.Gemm(s.terms, p.product.T(), s.result)
			if c.DIn[1] != nil {
				kernels.Gemm(s.mode, p.combinations[m.negative], s.x)
				for part := range parts {
					kernels.GemmAdd(p.weight(c.DIn[1], m, part), rows.T(), grad(part))
				}
			}
			clear(s.mode.Data) // from here on, its gradient
			for part := range parts {
				kernels.GemmAdd(rows, grad(part), p.weight(c.In[1], m, part).T())
			}
			kernels.GemmAdd(s.dx, p.combinations[m.negative].T(), s.mode)
		}
		if c.DIn[0] != nil {
			o.input.ScatterAdd(s.dx.Data, c.DIn[0])
		}
	}
}
