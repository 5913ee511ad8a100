package equivariant

import (
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// The field's ops work on tiles of [feature, point] that stay in the first-level cache, and compute
// their activations again on the way back instead of storing them.
const (
	tilePoints = 128
	tileFloats = 3072
)

// eachTile cuts each state's points into the fewest equal tiles, in whole vectors, and visits a part of them.
func eachTile(part graphs.Part, states, points int, do func(state, first, count int)) {
	tiles := (points + tilePoints - 1) / tilePoints
	step := ((points+tiles-1)/tiles + 15) &^ 15
	for tile := range part.Each(states * tiles) {
		if first := tile % tiles * step; first < points {
			do(tile/tiles, first, min(step, points-first))
		}
	}
}

// eachFeatureTile cuts features so that a tile of so many points fits the cache.
func eachFeatureTile(features, points int, do func(first, count int)) {
	step := tileFloats / points
	for first := 0; first < features; first += step {
		do(first, min(step, features-first))
	}
}

// attend is the op behind Attention. It takes waves [states, latent, lift, hidden], a window
// [states, latent, 1, lift], keys [states, latent, row, hidden] and points [groups, lift, point].
func attend(waves, window, keys, points graphs.Node, heads int) graphs.Node {
	a := attention{
		states: graphs.Dim(waves, 0), latents: graphs.Dim(waves, 1), lift: graphs.Dim(waves, 2), hidden: graphs.Dim(waves, 3),
		rows: graphs.Dim(keys, -2), heads: heads, groups: graphs.Dim(points, 0), points: graphs.Dim(points, 2),
	}
	graphs.Require(a.rows%heads == 0, "%d rows of keys do not split among %d heads", a.rows, heads)
	graphs.Require(a.states%a.groups == 0, "%d states do not split among %d groups of points", a.states, a.groups)
	return graphs.Apply(graphs.Op{
		Name: "attend", Shape: []int{a.states, a.latents, a.rows, a.points}, Data: 1,
		Scratch: 3*tileFloats + (a.latents*a.rows+a.lift+heads)*tilePoints,
		Work:    a.states * a.latents * a.points * a.hidden * (a.lift + a.rows), Summed: []int{0, 1, 2},
		Forward: func(c *graphs.Call) { a.eachTile(c, false) }, Backward: func(c *graphs.Call) { a.eachTile(c, true) },
	}, waves, window, graphs.Expand(keys, a.states, a.latents, a.rows, a.hidden), points)
}

type attention struct{ states, latents, lift, hidden, rows, heads, groups, points int }

// An attentionTile is some points of one state.
type attentionTile struct {
	*attention
	*graphs.Call
	state, first, count int
	x                   kernels.Matrix // [lift, point]
	scores              kernels.Matrix // [latent*row, point]: key·h, or its gradient
	spare               []float32      // [head*point]
}

func (a *attention) eachTile(c *graphs.Call, backward bool) {
	eachTile(c.Part, a.states, a.points, func(state, first, count int) {
		lifted := kernels.Mat(c.In[3][state/(a.states/a.groups)*a.lift*a.points:], a.lift, a.points)
		room := c.Scratch[3*tileFloats:]
		t := attentionTile{
			attention: a, Call: c, state: state, first: first, count: count,
			x: kernels.Mat(room, a.lift, count), spare: room[a.lift*tilePoints:][:a.heads*count],
			scores: kernels.Mat(room[(a.lift+a.heads)*tilePoints:], a.latents*a.rows, count),
		}
		kernels.Copy(t.x, lifted.Block(0, first, a.lift, count))
		if backward {
			t.backward()
		} else {
			t.forward()
		}
	})
}

// of returns one latent's part of an array [states, latent, rows, cols].
func (t *attentionTile) of(data []float32, latent, rows, cols int) kernels.Matrix {
	return kernels.Mat(data[(t.state*t.latents+latent)*rows*cols:], rows, cols)
}

// result returns this tile's stretch of a row of an array in the output's shape.
func (t *attentionTile) result(data []float32, latent, row int) []float32 {
	return data[((t.state*t.latents+latent)*t.rows+row)*t.points+t.first:][:t.count]
}

// windows views the window or its gradient as [head, lift], the same for each head.
func (t *attentionTile) windows(data []float32, latent int) kernels.Matrix {
	return kernels.Strided(t.of(data, latent, 1, t.lift).Data, t.heads, t.lift, 0)
}

// phases fills a tile with the phases of some features.
func (t *attentionTile) phases(latent, first, count int) kernels.Matrix {
	h := kernels.Mat(t.Scratch[:count*t.count], count, t.count)
	kernels.Gemm(h, t.of(t.In[0], latent, t.lift, t.hidden).Block(0, first, t.lift, count).T(), t.x)
	return h
}

func (t *attentionTile) forward() {
	clear(t.scores.Data[:t.scores.Rows*t.count])
	for l := range t.latents {
		scores, keys := t.scores.Block(l*t.rows, 0, t.rows, t.count), t.of(t.In[2], l, t.rows, t.hidden)
		kernels.Gemm(scores.Block(0, 0, t.heads, t.count), t.windows(t.In[1], l), t.x)
		eachFeatureTile(t.hidden, t.count, func(first, count int) {
			h := t.phases(l, first, count)
			kernels.SinCos(h.Data, h.Data, h.Data)
			kernels.GemmAdd(scores, keys.Block(0, first, t.rows, count), h)
		})
	}
	kernels.Softmax(kernels.Strided(t.scores.Data, t.latents, t.heads*t.count, t.rows*t.count), t.spare)
	for l := range t.latents {
		for row := range t.rows {
			if out, score := t.result(t.Out, l, row), t.scores.Row(l*t.rows+row); row < t.heads {
				copy(out, score)
			} else {
				kernels.Mul(out, score, t.scores.Row(l*t.rows+row%t.heads))
			}
		}
	}
}

func (t *attentionTile) backward() {
	t.scoreGradients()
	for l := range t.latents {
		grad, keys := t.scores.Block(l*t.rows, 0, t.rows, t.count), t.of(t.In[2], l, t.rows, t.hidden)
		for head := 0; head < t.heads && t.DIn[1] != nil; head++ {
			kernels.GemmAdd(t.of(t.DIn[1], l, 1, t.lift), grad.Block(head, 0, 1, t.count), t.x.T())
		}
		eachFeatureTile(t.hidden, t.count, func(first, count int) {
			h := t.phases(l, first, count)
			slope, pull := t.Scratch[tileFloats:], kernels.Mat(t.Scratch[2*tileFloats:][:len(h.Data)], count, t.count)
			kernels.SinCos(h.Data, slope, h.Data)
			if t.DIn[2] != nil {
				kernels.GemmAdd(t.of(t.DIn[2], l, t.rows, t.hidden).Block(0, first, t.rows, count), grad, h.T())
			}
			if t.DIn[0] != nil {
				kernels.Gemm(pull, keys.Block(0, first, t.rows, count).T(), grad)
				kernels.Mul(pull.Data, pull.Data, slope)
				kernels.GemmAdd(t.of(t.DIn[0], l, t.lift, t.hidden).Block(0, first, t.lift, count), t.x, pull.T())
			}
		})
	}
}

// scoreGradients sets scores to the gradient of key·h. Every row of the output is proportional to
// its head's attention, so the softmax's gradient needs only the output and its gradient.
func (t *attentionTile) scoreGradients() {
	stride := t.heads * t.points
	for head := range t.heads {
		total := t.spare[:t.count]
		clear(total)
		for l := range t.latents {
			own, at := t.scores.Row(l*t.rows+head), ((t.state*t.latents+l)*t.rows+head)*t.points+t.first
			clear(own)
			kernels.MulSum(own, t.DOut[at:], t.Out[at:], stride, stride, t.rows/t.heads)
			kernels.Sub(total, total, own)
		}
		for l := range t.latents {
			share := t.result(t.Out, l, head)
			kernels.MulAdd(t.scores.Row(l*t.rows+head), share, total)
			for row := head + t.heads; row < t.rows; row += t.heads {
				kernels.Mul(t.scores.Row(l*t.rows+row), share, t.result(t.DOut, l, row))
			}
		}
	}
}
