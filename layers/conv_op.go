package layers

import (
	"slices"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A convolution works through each sample's tiles a block at a time. It gathers a block as
// [part, place, tile, channel], so that every stage mixes long rows and every product is one GEMM.
type convolution struct {
	stages         []stage
	blocks         []struct{ input, output block }
	samples        int
	parts, in, out int // a point has so many parts, each of in or out channels
}

// A block is some tiles of a convolution's input or output.
type block struct {
	moves kernels.Moves
	holes []int // runs that lie outside the grid
	size  int
}

// blockFloats is about how large a block may grow and still stay in the second-level cache.
const blockFloats = 96 << 10

// winograd convolves x, whose channels form so many parts, with a kernel [parts, taps..., in, out].
func winograd(x, kernel, bias graphs.Node, windows Windows, parts int) graphs.Node {
	shape, in, out := graphs.Shape(x), graphs.Dim(kernel, -2), graphs.Dim(kernel, -1)
	graphs.Require(len(shape) == len(windows)+2 && graphs.Dim(x, -1) == parts*in,
		"a convolution of %d channels over %d axes cannot take the shape %v", parts*in, len(windows), shape)
	v := &convolution{samples: shape[0], parts: parts, in: in, out: out}
	kernelShape := append(windows.Taps(), in, out)
	if parts == 2 {
		v.stages, kernelShape = []stage{halves}, slices.Insert(kernelShape, 0, parts)
	}
	input, output := wholeTiling, wholeTiling
	for axis, w := range windows {
		stage := w.stage()
		reads, writes := w.tile(stage, shape[1+axis])
		v.stages, input, output, shape[1+axis] = append(v.stages, stage), input.times(reads), output.times(writes), writes.points
	}
	shape[len(shape)-1] = parts * out
	graphs.Require(parts*max(input.points*in, output.points*out) <= kernels.MaxMove, "a sample of a convolution may take 4 GiB at most")
	v.divide(input, output)

	var spreads []kernels.Matrix
	for _, stage := range v.stages {
		spreads = append(spreads, stage.kernel)
	}
	kernel = separable(graphs.Reshape(kernel, kernelShape...), 0, spreads...)
	size := kernels.Size(graphs.Shape(kernel))
	op := graphs.Op{
		Name: "convolution", Shape: shape, Scratch: v.scratch() + size, Forward: v.forward, Backward: v.backward,
		Work: v.samples * len(input.tiles) * size, Summed: []int{0, 1, 2}, IgnoresOut: true, // blocks of the input overlap
	}
	if bias == nil {
		return graphs.Apply(op, x, kernel)
	}
	graphs.Require(kernels.Size(graphs.Shape(bias)) == parts*out, "a convolution of %d outputs cannot take the bias %v", parts*out, graphs.Shape(bias))
	return graphs.Apply(op, x, kernel, bias)
}

// divide shares the tiles evenly among blocks, in whole GEMM tiles of six rows.
func (v *convolution) divide(input, output tiling) {
	const rows = 6
	groups := (len(input.tiles) + rows - 1) / rows
	most := max(2, blockFloats/(rows*v.parts*len(input.tiles[0])*max(v.in, v.out)))
	v.blocks = make([]struct{ input, output block }, (groups+most-1)/most)
	for i := range v.blocks {
		first, last := rows*(i*groups/len(v.blocks)), min(len(input.tiles), rows*((i+1)*groups/len(v.blocks)))
		v.blocks[i].input = newBlock(input.tiles[first:last], v.parts, v.in)
		v.blocks[i].output = newBlock(output.tiles[first:last], v.parts, v.out)
	}
}

// scratch returns the room for a block of the input and of the output, and for each stage's products.
func (v *convolution) scratch() (most int) {
	for _, b := range v.blocks {
		total, size := b.input.size+b.output.size, b.output.size
		for _, stage := range v.stages {
			size /= stage.outputs()
			total += size * stage.products()
		}
		most = max(most, total)
	}
	return most
}

func newBlock(tiles [][]int32, parts, channels int) block {
	b := block{moves: kernels.Moves{Width: channels}, size: parts * len(tiles[0]) * len(tiles) * channels}
	for t, tile := range tiles {
		for place, point := range tile {
			for part := range parts {
				if at := ((part*len(tile)+place)*len(tiles) + t) * channels; point < 0 {
					b.holes = append(b.holes, at)
				} else {
					b.moves.Append(at, (int(point)*parts+part)*channels)
				}
			}
		}
	}
	return b
}

// gather fills the start of scratch with the block. It returns that, and the rest.
func (b *block) gather(scratch, sample []float32) (values, rest []float32) {
	b.moves.Gather(scratch, sample)
	for _, at := range b.holes {
		clear(scratch[at:][:b.moves.Width])
	}
	return scratch[:b.size], scratch[b.size:]
}

// part returns one part of a block of the output, with a row for each point.
func (v *convolution) part(y []float32, part int) kernels.Matrix {
	return kernels.Mat(share(y, part, v.parts), len(y)/v.parts/v.out, v.out)
}

func (v *convolution) forward(c *graphs.Call) {
	for job := range c.Each(v.samples * len(v.blocks)) {
		sample, b := job/len(v.blocks), &v.blocks[job%len(v.blocks)]
		x, scratch := b.input.gather(c.Scratch, share(c.In[0], sample, v.samples))
		y := scratch[:b.output.size]
		v.multiply(v.stages, y, x, c.In[1], scratch[len(y):])
		for part := 0; len(c.In) > 2 && part < v.parts; part++ {
			rows := v.part(y, part)
			kernels.GemmAdd(rows, kernels.Ones(rows.Rows, 1), kernels.Mat(c.In[2][part*v.out:], 1, v.out))
		}
		b.output.moves.Scatter(y, share(c.Out, sample, v.samples))
	}
}

// multiply sets y to the convolution of a block x, which it overwrites, with a transformed kernel.
func (v *convolution) multiply(stages []stage, y, x, kernel, scratch []float32) {
	if len(stages) == 0 {
		in, out := v.in, v.out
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
	var transposed []float32
	if c.DIn[0] != nil {
		transposed = c.Scratch[len(c.Scratch)-len(c.In[1]):]
		for at := 0; at < len(transposed); at += v.in * v.out {
			kernels.Copy(kernels.Mat(transposed[at:], v.out, v.in), kernels.Mat(c.In[1][at:], v.in, v.out).T())
		}
	}
	for job := range c.Each(v.samples * len(v.blocks)) {
		sample, b := job/len(v.blocks), &v.blocks[job%len(v.blocks)]
		x, scratch := b.input.gather(c.Scratch, share(c.In[0], sample, v.samples))
		dy, scratch := b.output.gather(scratch, share(c.DOut, sample, v.samples))
		for part := 0; len(c.DIn) > 2 && c.DIn[2] != nil && part < v.parts; part++ {
			rows := v.part(dy, part)
			kernels.GemmAdd(kernels.Mat(c.DIn[2][part*v.out:], 1, v.out), kernels.Ones(1, rows.Rows), rows)
		}
		v.pullBack(v.stages, dy, x, transposed, c.DIn[1], scratch)
		if c.DIn[0] != nil {
			b.input.moves.ScatterAdd(x, share(c.DIn[0], sample, v.samples))
		}
	}
}

// pullBack adds to dKernel the gradient of multiply, and replaces x with its own gradient.
// It skips the first if dKernel is empty, and the second if the transposed kernel is.
func (v *convolution) pullBack(stages []stage, dy, x, transposed, dKernel, scratch []float32) {
	if len(stages) == 0 {
		in, out := v.in, v.out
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
