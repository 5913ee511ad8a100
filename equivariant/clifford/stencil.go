package clifford

import (
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
	"github.com/fieldcast/fieldcast/layers"
)

// A stencilConv is a convolution whose kernel is Σ_f basis_f·weight_f, for a few fixed kernels basis_f of
// multivectors and a real matrix weight_f for each. It applies the fixed kernels first, as stencils on
// each channel, and then the matrices, so the whole kernel is never formed. It works on a block of
// points at a time, and computes the stencils again on the way back instead of storing them.
type stencilConv struct {
	terms   [][]stencilTerm // [tap]
	sources []int32         // [point of a sample, tap]: the point that the tap reads, or -1 for a zero

	points, samples         int
	free, blades, in, width int
}

// A stencilTerm adds one blade of a neighbour, with a sign, to one row [free, blade] of the stencils' results.
type stencilTerm struct {
	row, blade int
	sign       float32
}

// stencilPoints is the most points in a block.
const stencilPoints = 16

// convolveStencils convolves x [batch, grid..., blade, in] over centred windows, for a basis
// [free][tap × blade] and a weight [free, in, width].
func (a Algebra) convolveStencils(x, weight graphs.Node, basis [][]float32, windows layers.Windows) graphs.Node {
	shape := graphs.Shape(x)
	graphs.Require(len(shape) == len(windows)+3, "a convolution over %d axes cannot take the shape %v", len(windows), shape)
	grid := shape[1 : 1+len(windows)]
	v := &stencilConv{
		terms: make([][]stencilTerm, kernels.Size(windows.Taps())), sources: neighbours(grid, windows),
		points: kernels.Size(grid), samples: shape[0],
		free: len(basis), blades: a.Blades(), in: a.channels(x), width: graphs.Dim(weight, -1),
	}
	for f, kernel := range basis {
		for entry, factor := range kernel {
			for b := 0; b < v.blades && factor != 0; b++ {
				tap := entry / v.blades
				product, sign := a.Times(Blade(b), Blade(entry%v.blades))
				v.terms[tap] = append(v.terms[tap], stencilTerm{f*v.blades + int(product), b, factor * float32(sign)})
			}
		}
	}
	shape[len(shape)-1] = v.width
	return graphs.Apply(graphs.Op{
		Name: "stencil convolution", Shape: shape, Scratch: stencilPoints * v.blades * ((v.free+1)*v.in + v.width),
		Work: kernels.Size(shape) * v.free * v.in, Summed: []int{0, 1}, IgnoresOut: true, // blocks share neighbours
		Forward:  func(c *graphs.Call) { v.eachBlock(c, stencilBlock.forward) },
		Backward: func(c *graphs.Call) { v.eachBlock(c, stencilBlock.backward) },
	}, x, weight)
}

// neighbours returns a stencilConv's sources.
func neighbours(grid []int, windows layers.Windows) (sources []int32) {
	taps := windows.Taps()
	for _, cell := range kernels.Indices(grid) {
		for _, tap := range kernels.Indices(taps) {
			source := 0
			for axis, w := range windows {
				n, at := grid[axis], cell[axis]+tap[axis]*max(1, w.Dilation)-w.Padding
				if !w.Periodic && (at < 0 || at >= n) {
					source = -1
					break
				}
				source = source*n + (at%n+n)%n
			}
			sources = append(sources, int32(source))
		}
	}
	return sources
}

// A stencilBlock is some consecutive points of one sample. Its matrices are in the call's scratch.
type stencilBlock struct {
	*stencilConv
	*graphs.Call
	sample, first, count int
	neighbour            kernels.Matrix // [blade, point × in]: what one tap reads
	stencils             kernels.Matrix // [free × blade, point × in]
	y                    kernels.Matrix // [blade × point, width]
}

func (v *stencilConv) eachBlock(c *graphs.Call, do func(stencilBlock)) {
	blocks := (v.points + stencilPoints - 1) / stencilPoints
	for job := range c.Each(v.samples * blocks) {
		first := job % blocks * stencilPoints
		count := min(stencilPoints, v.points-first)
		size := v.blades * count * v.in
		do(stencilBlock{
			stencilConv: v, Call: c, sample: job / blocks, first: first, count: count,
			neighbour: kernels.Mat(c.Scratch[:size], v.blades, count*v.in),
			stencils:  kernels.Mat(c.Scratch[size:][:v.free*size], v.free*v.blades, count*v.in),
			y:         kernels.Mat(c.Scratch[(1+v.free)*size:][:v.blades*count*v.width], v.blades*count, v.width),
		})
	}
}

// inField views a point of the sample in a field, and inBlock point p of the block in scratch, as [blade, channel].
func (b stencilBlock) inField(field []float32, point, channels int) kernels.Matrix {
	return kernels.Mat(field[(b.sample*b.points+point)*b.blades*channels:], b.blades, channels)
}

func (b stencilBlock) inBlock(m kernels.Matrix, p, channels int) kernels.Matrix {
	return kernels.Strided(m.Data[p*channels:], b.blades, channels, b.count*channels)
}

func (b stencilBlock) source(p, tap int) int { return int(b.sources[(b.first+p)*len(b.terms)+tap]) }

// stencil returns one stencil's results as [blade × point, in].
func (b stencilBlock) stencil(f int) kernels.Matrix {
	return kernels.Mat(b.stencils.Data[f*len(b.neighbour.Data):], b.y.Rows, b.in)
}

// weight returns one stencil's matrix, or its gradient.
func (b stencilBlock) weight(all []float32, f int) kernels.Matrix {
	return kernels.Mat(all[f*b.in*b.width:], b.in, b.width)
}

func (b stencilBlock) applyStencils() {
	clear(b.stencils.Data)
	for tap, terms := range b.terms {
		clear(b.neighbour.Data)
		for p := range b.count {
			if source := b.source(p, tap); source >= 0 {
				kernels.Copy(b.inBlock(b.neighbour, p, b.in), b.inField(b.In[0], source, b.in))
			}
		}
		for _, t := range terms {
			kernels.ScaleAdd(b.stencils.Row(t.row), b.neighbour.Row(t.blade), t.sign)
		}
	}
}

func (b stencilBlock) forward() {
	b.applyStencils()
	clear(b.y.Data)
	for f := range b.free {
		kernels.GemmAdd(b.y, b.stencil(f), b.weight(b.In[1], f))
	}
	for p := range b.count {
		kernels.Copy(b.inField(b.Out, b.first+p, b.width), b.inBlock(b.y, p, b.width))
	}
}

// backward uses each of the block's matrices for its gradient.
func (b stencilBlock) backward() {
	for p := range b.count {
		kernels.Copy(b.inBlock(b.y, p, b.width), b.inField(b.DOut, b.first+p, b.width))
	}
	if b.DIn[1] != nil {
		b.applyStencils()
		for f := range b.free {
			kernels.GemmAdd(b.weight(b.DIn[1], f), b.stencil(f).T(), b.y)
		}
	}
	if b.DIn[0] == nil {
		return
	}
	for f := range b.free {
		kernels.Gemm(b.stencil(f), b.y, b.weight(b.In[1], f).T())
	}
	for tap, terms := range b.terms {
		clear(b.neighbour.Data)
		for _, t := range terms {
			kernels.ScaleAdd(b.neighbour.Row(t.blade), b.stencils.Row(t.row), t.sign)
		}
		for p := range b.count {
			if source := b.source(p, tap); source >= 0 {
				dx, grad := b.inField(b.DIn[0], source, b.in), b.inBlock(b.neighbour, p, b.in)
				for blade := range b.blades {
					kernels.Add(dx.Row(blade), dx.Row(blade), grad.Row(blade))
				}
			}
		}
	}
}
