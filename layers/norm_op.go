package layers

import (
	"cmp"
	"slices"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A norm transposes each sample to [component, channel, point]. That makes a pool a matrix with a
// long row for each component, and its moments and its whitening matrix products.
type norm struct {
	samples, groups   int
	points, width     int // of a sample
	epsilon, momentum float64
	isotropic, frozen bool
	running           *Moments

	whitener
	mean   []float64
	sums   square
	matrix kernels.Matrix // a square in float32
	ones   []float32
}

// sumBlock is how many floats are summed in float32 before the total takes them in float64.
const sumBlock = 1024

func (n *norm) apply(s graphs.Scope, x graphs.Node) graphs.Node {
	shape, k := graphs.Shape(x), graphs.Dim(x, -2)
	graphs.Require(len(shape) >= 3 && n.epsilon >= 0, "a norm takes [batch, grid..., component, channel] and an epsilon of 0 or more, not %v and %v", shape, n.epsilon)
	n.width = k * graphs.Dim(x, -1)
	n.points = kernels.Size(shape) / n.samples / n.width
	n.whitener = newWhitener(k, cmp.Or(n.epsilon, 1e-5), n.isotropic)
	n.mean, n.sums, n.matrix = make([]float64, k), newSquare(k), kernels.Mat(make([]float32, k*k), k, k)
	n.ones = slices.Repeat([]float32{1}, sumBlock)
	op := graphs.Op{Name: "norm", Shape: shape, Saved: kernels.Size(shape), Scratch: 2 * n.points * n.width, Forward: n.forward, Backward: n.backward}
	if n.isotropic {
		white := NewMoments("", k, n.groups) // identities and zeros
		return graphs.Apply(op, x, s.Constant(white.Covariance.Data, n.groups, k, k), s.Constant(white.Mean.Data, n.groups, k))
	}
	return graphs.Apply(op, x, s.Weight("weight", identities(k), n.groups, k, k), s.Weight("bias", graphs.Fill(0), n.groups, k))
}

// pool returns one group of a transposed sample.
func (n *norm) pool(sample []float32, group int) kernels.Matrix {
	row := len(sample) / len(n.mean)
	return kernels.Strided(sample[group*row/n.groups:], len(n.mean), row/n.groups, row)
}

func (n *norm) forward(c *graphs.Call) {
	for i := range n.samples {
		centred, out := share(c.Saved, i, n.samples), share(c.Scratch, 0, 2)
		transpose(centred, share(c.In[0], i, n.samples), n.points, n.width)
		for group := range n.groups {
			v, y := n.pool(centred, group), n.pool(out, group)
			n.centre(v, group)
			n.measure(v, group)
			if n.running != nil && !n.frozen {
				n.follow(share(n.running.Mean.Data, group, n.groups), n.mean)
				n.follow(share(n.running.Covariance.Data, group, n.groups), n.covariance.data)
			}
			kernels.Gemm(y, n.narrow(n.whiten(share(c.In[1], group, n.groups)), 1), v)
			for r, bias := range share(c.In[2], group, n.groups) {
				n.shift(y.Row(r), bias)
			}
		}
		transpose(share(c.Out, i, n.samples), out, n.width, n.points)
	}
}

func (n *norm) backward(c *graphs.Call) {
	for i := range n.samples {
		centred, grads, out := share(c.Saved, i, n.samples), share(c.Scratch, 0, 2), share(c.Scratch, 1, 2)
		transpose(grads, share(c.DOut, i, n.samples), n.points, n.width)
		for group := range n.groups {
			v, dy, dv := n.pool(centred, group), n.pool(grads, group), n.pool(out, group)
			n.measure(v, group)
			whitening := n.whiten(share(c.In[1], group, n.groups))
			n.products(n.sums, dy, v)
			for r := range dy.Rows {
				total := n.sum(dy.Row(r))
				if c.DIn[2] != nil {
					c.DIn[2][group*dy.Rows+r] += float32(total)
				}
				if !n.frozen {
					n.shift(dy.Row(r), float32(-total/float64(dy.Cols)))
				}
			}
			kernels.Gemm(dv, n.narrow(whitening, 1).T(), dy)
			if dCovariance := n.pullBack(n.sums, share(c.DIn[1], group, n.groups)); !n.frozen {
				kernels.GemmAdd(dv, n.narrow(dCovariance, 2/float64(v.Cols)), v)
			}
		}
		if dx := share(c.DIn[0], i, n.samples); len(dx) > 0 {
			transpose(grads, out, n.width, n.points)
			kernels.Add(dx, dx, grads)
		}
	}
}

// centre subtracts a pool's mean. Taking away the first value beforehand keeps the sum small,
// and leaves a constant pool at exactly zero.
func (n *norm) centre(v kernels.Matrix, group int) {
	for r := range v.Rows {
		row := v.Row(r)
		if n.frozen {
			n.shift(row, -n.running.Mean.Data[group*v.Rows+r])
			continue
		}
		first := row[0]
		n.shift(row, -first)
		rest := n.sum(row) / float64(len(row))
		n.shift(row, float32(-rest))
		n.mean[r] = float64(first) + rest
	}
}

// measure sets the covariance to that of a centred pool.
func (n *norm) measure(v kernels.Matrix, group int) {
	if n.frozen {
		n.covariance.widen(share(n.running.Covariance.Data, group, n.groups))
		return
	}
	n.products(n.covariance, v, v)
	for i := range n.covariance.data {
		n.covariance.data[i] /= float64(v.Cols)
	}
}

func (n *norm) follow(running []float32, now []float64) {
	for i, v := range now {
		running[i] += float32(n.momentum * (v - float64(running[i])))
	}
}

// products sets dst = a·bᵀ.
func (n *norm) products(dst square, a, b kernels.Matrix) {
	clear(dst.data)
	for j := 0; j < a.Cols; j += sumBlock {
		cols := min(sumBlock, a.Cols-j)
		kernels.Gemm(n.matrix, a.Block(0, j, a.Rows, cols), b.Block(0, j, b.Rows, cols).T())
		for i, v := range n.matrix.Data {
			dst.data[i] += float64(v)
		}
	}
}

func (n *norm) sum(row []float32) (total float64) {
	for block := range slices.Chunk(row, sumBlock) {
		n.matrix.Data[0] = 0
		kernels.DotAdd(n.matrix.Data, block, n.ones)
		total += float64(n.matrix.Data[0])
	}
	return total
}

func (n *norm) shift(row []float32, by float32) {
	for block := range slices.Chunk(row, sumBlock) {
		kernels.ScaleAdd(block, n.ones, by)
	}
}

// narrow returns factor·m in float32. It lasts until the next call of any of n's methods.
func (n *norm) narrow(m square, factor float64) kernels.Matrix {
	for i, v := range m.data {
		n.matrix.Data[i] = float32(factor * v)
	}
	return n.matrix
}

// transpose writes the transpose of a rows×cols matrix, in blocks that stay in cache.
func transpose(dst, src []float32, rows, cols int) {
	const tall, wide = 64, 8
	to, from := kernels.Mat(dst, cols, rows), kernels.Mat(src, rows, cols).T()
	for j := 0; j < rows; j += tall {
		for i := 0; i < cols; i += wide {
			height, width := min(wide, cols-i), min(tall, rows-j)
			kernels.Copy(to.Block(i, j, height, width), from.Block(i, j, height, width))
		}
	}
}
