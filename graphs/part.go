package graphs

import (
	"iter"

	"github.com/fieldcast/fieldcast/graphs/internal/memory"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A Part is one of the equal shares of an op's work that run at once. The zero Part is the whole.
type Part struct{ index, others int }

// ElementWork is the [Op.Work] of passing over one float.
const ElementWork = 32

// partWork is the least work that is worth another thread: about two microseconds.
const partWork = 256 << 10

// Span returns p's share of n things: from first up to, but without, last.
func (p Part) Span(n int) (first, last int) {
	return n * p.index / (p.others + 1), n * (p.index + 1) / (p.others + 1)
}

// Each yields the indices of p's Span.
func (p Part) Each(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		first, last := p.Span(n)
		for i := first; i < last; i++ {
			if !yield(i) {
				return
			}
		}
	}
}

// Nest splits a loop of n passes if that is even enough, and otherwise the work inside each pass.
func (p Part) Nest(n int) (outer, inner Part) {
	if parts := p.others + 1; n%parts == 0 || n >= 4*parts {
		return p, Part{}
	}
	return Part{}, p
}

// lines is Span in whole cache lines of floats.
func (p Part) lines(n int) (first, last int) {
	first, last = p.Span((n + memory.CacheLine - 1) / memory.CacheLine)
	return min(n, first*memory.CacheLine), min(n, last*memory.CacheLine)
}

// Of returns p's share of x.
func (p Part) Of(x []float32) []float32 {
	first, last := p.lines(len(x))
	return x[first:last]
}

// Rows returns p's share of the rows of m.
func (p Part) Rows(m kernels.Matrix) kernels.Matrix {
	first, last := p.Span(m.Rows)
	return m.Block(first, 0, last-first, m.Cols)
}

// Cols returns p's share of the columns of m.
func (p Part) Cols(m kernels.Matrix) kernels.Matrix {
	first, last := p.lines(m.Cols)
	return m.Block(0, first, m.Rows, last-first)
}

// Product computes p's share of c with kernels.Gemm or kernels.GemmAdd. It splits c by rows unless they
// are few, since cores that write to one row contend for its cache lines.
func (p Part) Product(gemm func(c, a, b kernels.Matrix), c, a, b kernels.Matrix) {
	if c.Rows >= min(c.Cols, 32*(p.others+1)) {
		gemm(p.Rows(c), p.Rows(a), b)
	} else {
		gemm(p.Cols(c), a, p.Cols(b))
	}
}
