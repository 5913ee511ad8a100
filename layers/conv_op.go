package layers

import (
	"slices"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A convolution works through its tiles a block at a time. It gathers a block as
// [part, place, tile, channel], so that every stage mixes long rows and every product is one GEMM.
type convolution struct {
	stages        []stage
	input, output field
	tiles, block  int // in the whole batch, and in a block
}

// A field is the input or the output of a convolution: [batch, point, part, channel].
type field struct {
	tiling
	parts, channels int
}

// blockFloats is about how large a block may grow and still stay in the second-level cache.
var blockFloats = 96 << 10

// winograd convolves x, whose channels form so many parts, with a kernel [parts, taps..., in, out].
func winograd(s graphs.Scope, x, kernel, bias graphs.Node, windows Windows, parts int) graphs.Node {
	shape, in, out := graphs.Shape(x), graphs.Dim(kernel, -2), graphs.Dim(kernel, -1)
	graphs.Require(len(shape) == len(windows)+2 && graphs.Dim(x, -1) == parts*in,
		"a convolution of %d channels over %d axes cannot take the shape %v", parts*in, len(windows), shape)
	v := &convolution{input: field{wholeTiling, parts, in}, output: field{wholeTiling, parts, out}}
	kernel = graphs.Reshape(kernel, slices.Concat([]int{parts}, windows.Taps(), []int{in, out})...)
	if parts == 2 {
		v.stages, kernel = []stage{halves}, alongAxis(s, halves.kernel.Data, kernel, 0)
	}
	for axis, w := range windows {
		stage := w.stage()
		reads, writes := w.tile(stage, shape[1+axis])
		v.input.tiling, v.output.tiling, shape[1+axis] = v.input.times(reads), v.output.times(writes), writes.points
		v.stages, kernel = append(v.stages, stage), alongAxis(s, stage.kernel.Data, kernel, 1+axis)
	}
	shape[len(shape)-1] = parts * out
	v.tiles = shape[0] * len(v.input.tiles)
	v.block = min(v.tiles, 6*max(2, blockFloats/6/max(v.input.tileSize(), v.output.tileSize())))

	// Either pass needs a block of each field and the stages' products; backward also transposes the kernel.
	scratch := v.block*(v.input.tileSize()+v.output.tileSize()) + graphs.Size(graphs.Shape(kernel))
	size := v.block * v.output.tileSize()
	for _, stage := range v.stages {
		size /= stage.outputs()
		scratch += size * stage.products()
	}
	op := graphs.Op{Name: "convolution", Shape: shape, Scratch: scratch, Forward: v.forward, Backward: v.backward}
	if bias == nil {
		return graphs.Apply(op, x, kernel)
	}
	graphs.Require(graphs.Size(graphs.Shape(bias)) == parts*out, "a convolution of %d outputs cannot take the bias %v", parts*out, graphs.Shape(bias))
	return graphs.Apply(op, x, kernel, bias)
}

func (f *field) tileSize() int { return f.parts * len(f.tiles[0]) * f.channels }

// each calls visit with every run of channels in a block of tiles, and the same run in the whole field.
// Outside the grid, that is nil.
func (f *field) each(block, whole []float32, first int, visit func(inBlock, inField []float32, part int)) {
	count, width := len(block)/f.tileSize(), f.parts*f.channels
	for t := range count {
		sample, tile := whole[(first+t)/len(f.tiles)*f.points*width:], f.tiles[(first+t)%len(f.tiles)]
		for place, point := range tile {
			for part := range f.parts {
				var inField []float32
				if point >= 0 {
					inField = sample[int(point)*width+part*f.channels:][:f.channels]
				}
				visit(block[((part*len(tile)+place)*count+t)*f.channels:][:f.channels], inField, part)
			}
		}
	}
}

func gather(inBlock, inField []float32, _ int)     { clear(inBlock[copy(inBlock, inField):]) }
func scatter(inBlock, inField []float32, _ int)    { copy(inField, inBlock) }
func scatterAdd(inBlock, inField []float32, _ int) { kernels.Add(inField, inField, inBlock) }

// cut returns room for the block of each field that starts at a tile, and what is left of scratch.
func (v *convolution) cut(scratch []float32, first int) (x, y, rest []float32) {
	count := min(v.block, v.tiles-first)
	in, out := count*v.input.tileSize(), count*v.output.tileSize()
	return scratch[:in], scratch[in : in+out], scratch[in+out:]
}

func (v *convolution) forward(c *graphs.Call) {
	write := scatter
	if len(c.In) > 2 {
		write = func(inBlock, inField []float32, part int) { kernels.Add(inField, inBlock, c.In[2][part*len(inBlock):]) }
	}
	for first := 0; first < v.tiles; first += v.block {
		x, y, scratch := v.cut(c.Scratch, first)
		v.input.each(x, c.In[0], first, gather)
		v.multiply(v.stages, y, x, c.In[1], scratch)
		v.output.each(y, c.Out, first, write)
	}
}

// multiply sets y to the convolution of a block x, which it overwrites, with a transformed kernel.
func (v *convolution) multiply(stages []stage, y, x, kernel, scratch []float32) {
	if len(stages) == 0 {
		in, out := v.input.channels, v.output.channels
		kernels.Gemm(kernels.Mat(y, len(y)/out, out), kernels.Mat(x, len(x)/in, in), kernels.Mat(kernel, in, out))
		return
	}
	s := &stages[0]
	n, length := s.products(), len(y)/s.outputs()
	products, scratch := scratch[:n*length], scratch[n*length:]
	mixInPlace(x, s.in)
	for i := range n {
		v.multiply(stages[1:], share(products, i, n), share(x, i, n), share(kernel, i, n), scratch)
	}
	kernels.Mix(y, s.out, products, length)
}

func (v *convolution) backward(c *graphs.Call) {
	in, out, work := v.input.channels, v.output.channels, c.Scratch[len(c.In[1]):]
	var transposed []float32
	if c.DIn[0] != nil {
		transposed = c.Scratch[:len(c.In[1])]
		for at := 0; at < len(transposed); at += in * out {
			kernels.Copy(kernels.Mat(transposed[at:], out, in), kernels.Mat(c.In[1][at:], in, out).T())
		}
	}
	for first := 0; first < v.tiles; first += v.block {
		x, dy, scratch := v.cut(work, first)
		v.input.each(x, c.In[0], first, gather)
		v.output.each(dy, c.DOut, first, gather)
		if len(c.DIn) > 2 && c.DIn[2] != nil {
			for part := range v.output.parts {
				rows := len(dy) / v.output.parts / out
				kernels.GemmAdd(kernels.Mat(c.DIn[2][part*out:], 1, out), kernels.Ones(1, rows), kernels.Mat(dy[part*rows*out:], rows, out))
			}
		}
		v.pullBack(v.stages, dy, x, transposed, c.DIn[1], scratch)
		if c.DIn[0] != nil {
			v.input.each(x, c.DIn[0], first, scatterAdd)
		}
	}
}

// pullBack adds to dKernel the gradient of multiply, and replaces x with its own gradient.
// It skips the first if dKernel is empty, and the second if the transposed kernel is.
func (v *convolution) pullBack(stages []stage, dy, x, transposed, dKernel, scratch []float32) {
	if len(stages) == 0 {
		in, out := v.input.channels, v.output.channels
		rows, grad := kernels.Mat(x, len(x)/in, in), kernels.Mat(dy, len(dy)/out, out)
		if len(dKernel) > 0 {
			kernels.GemmAdd(kernels.Mat(dKernel, in, out), rows.T(), grad)
		}
		if len(transposed) > 0 {
			kernels.Gemm(rows, grad, kernels.Mat(transposed, out, in))
		}
		return
	}
	s := &stages[0]
	n, length := s.products(), len(dy)/s.outputs()
	products, scratch := scratch[:n*length], scratch[n*length:]
	kernels.Mix(products, s.out.T(), dy, length)
	mixInPlace(x, s.in)
	for i := range n {
		v.pullBack(stages[1:], share(products, i, n), share(x, i, n), share(transposed, i, n), share(dKernel, i, n), scratch)
	}
	mixInPlace(x, s.in.T())
}

func mixInPlace(x []float32, m kernels.Matrix) {
	if m.Data != nil {
		kernels.Mix(x, m, x, len(x)/m.Rows)
	}
}

// share returns number i of x's n equal pieces.
func share(x []float32, i, n int) []float32 { return x[i*(len(x)/n):][:len(x)/n] }
