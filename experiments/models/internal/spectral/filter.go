package spectral

import (
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A filterBank joins coefficients [block, channel, batch, mode] to values [filter, channel, batch, point]
// through gains [filter, channel, mode], with a transform for each filter.
type filterBank struct {
	transforms                     []Transform
	blocks, channels, batch, modes int
	points                         int
}

func (f filterBank) op(name string, shape ...int) graphs.Op {
	fields := f.channels * f.batch
	return graphs.Op{
		Name: name, Shape: shape, IgnoresOut: true,
		Scratch: f.size() + fields*f.points + f.transforms[0].Scratch(fields),
	}
}

// size returns the number of coefficients.
func (f filterBank) size() int { return f.blocks * f.channels * f.batch * f.modes }

// values returns one filter's part of an array of values.
func (f filterBank) values(all []float32, filter int) []float32 {
	size := f.channels * f.batch * f.points
	return all[filter*size:][:size]
}

// eachRun visits each stretch of modes in an array of coefficients, and the matching one in the gains.
func (f filterBank) eachRun(filter int, do func(at, gainsAt int)) {
	for run := range f.blocks * f.channels * f.batch {
		do(run*f.modes, (filter*f.channels+run/f.batch%f.channels)*f.modes)
	}
}

// sample is the op that gives the values of each filter of the field x.
func sample(x, gains graphs.Node, transforms []Transform) graphs.Node {
	_, points := transforms[0].sizes()
	f := filterBank{transforms, graphs.Dim(x, 0), graphs.Dim(x, 1), graphs.Dim(x, 2), graphs.Dim(x, 3), points}
	op := f.op("sample", len(transforms), f.channels, f.batch, points)
	op.Work, op.Summed = len(transforms)*f.size()*graphs.ElementWork, []int{0}
	op.Forward = func(c *graphs.Call) {
		filtered, scratch := c.Scratch[:f.size()], c.Scratch[f.size():]
		for filter := range c.Each(len(transforms)) {
			f.eachRun(filter, func(at, gainsAt int) { kernels.Mul(filtered[at:][:f.modes], c.In[0][at:], c.In[1][gainsAt:]) })
			transforms[filter].Expand(f.values(c.Out, filter), filtered, scratch)
		}
	}
	op.Backward = func(c *graphs.Call) {
		grad, scratch := c.Scratch[:f.size()], c.Scratch[f.size():]
		for filter := range c.Each(len(transforms)) {
			transforms[filter].Contract(grad, f.values(c.DOut, filter), scratch)
			f.eachRun(filter, func(at, gainsAt int) {
				if c.DIn[0] != nil {
					kernels.MulAdd(c.DIn[0][at:][:f.modes], grad[at:], c.In[1][gainsAt:])
				}
				if c.DIn[1] != nil {
					kernels.MulAdd(c.DIn[1][gainsAt:][:f.modes], grad[at:], c.In[0][at:])
				}
			})
		}
	}
	return graphs.Apply(op, x, gains)
}

// project is the op that goes the other way: it filters each set of values, and adds up their coefficients.
func project(values, gains graphs.Node, transforms []Transform) graphs.Node {
	coefficients, points := transforms[0].sizes()
	modes := graphs.Dim(gains, 2)
	f := filterBank{transforms, coefficients / modes, graphs.Dim(values, 1), graphs.Dim(values, 2), modes, points}
	op := f.op("project", f.blocks, f.channels, f.batch, modes)
	op.Saved = len(transforms) * f.size()
	op.Forward = func(c *graphs.Call) {
		clear(c.Out)
		for filter, t := range transforms {
			unfiltered := c.Saved[filter*f.size():][:f.size()]
			t.Contract(unfiltered, f.values(c.In[0], filter), c.Scratch)
			f.eachRun(filter, func(at, gainsAt int) { kernels.MulAdd(c.Out[at:][:modes], unfiltered[at:], c.In[1][gainsAt:]) })
		}
	}
	op.Backward = func(c *graphs.Call) {
		filtered, grad := c.Scratch[:f.size()], f.values(c.Scratch[f.size():], 0)
		for filter, t := range transforms {
			f.eachRun(filter, func(at, gainsAt int) {
				kernels.Mul(filtered[at:][:modes], c.DOut[at:], c.In[1][gainsAt:])
				if c.DIn[1] != nil {
					kernels.MulAdd(c.DIn[1][gainsAt:][:modes], c.DOut[at:], c.Saved[filter*f.size()+at:])
				}
			})
			if c.DIn[0] != nil {
				t.Expand(grad, filtered, c.Scratch[f.size()+len(grad):])
				kernels.Add(f.values(c.DIn[0], filter), f.values(c.DIn[0], filter), grad)
			}
		}
	}
	return graphs.Apply(op, values, gains)
}
