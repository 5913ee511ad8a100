package graphs

import "github.com/fieldcast/fieldcast/graphs/kernels"

// A loopNest copies or adds floats between two strided arrays. Its outermost loop comes first.
type loopNest []loop

// A loop has a count of passes, and a stride in each array.
type loop struct{ count, dst, src int }

// newLoopNest merges the loops that it can, so that the innermost is as long as possible.
func newLoopNest(shape, dst, src []int) loopNest {
	r := loopNest{{1, 1, 1}}
	for i, n := range shape {
		switch last := &r[len(r)-1]; {
		case n == 1:
		case last.count == 1 || last.dst == n*dst[i] && last.src == n*src[i]:
			*last = loop{last.count * n, dst[i], src[i]}
		default:
			r = append(r, loop{n, dst[i], src[i]})
		}
	}
	return r
}

// move does one part of the work. Parts split the first loop whose passes write to different places.
func (r loopNest) move(part Part, dst, src []float32, add bool) {
	switch l := r[0]; {
	case l.dst != 0:
		first, last := part.Span(l.count)
		l.count = last - first
		l.walk(r[1:], dst[first*l.dst:], src[first*l.src:], add)
	case len(r) > 1:
		for i := range l.count {
			r[1:].move(part, dst, src[i*l.src:], add)
		}
	case part.index == 0:
		l.walk(nil, dst, src, add)
	}
}

// walk runs the loop l around the inner ones.
func (l loop) walk(inner loopNest, dst, src []float32, add bool) {
	adjacent := l.dst == 1 && l.src == 1 && l.count > 4
	switch {
	case len(inner) > 0:
		for i := range l.count {
			inner[0].walk(inner[1:], dst[i*l.dst:], src[i*l.src:], add)
		}
	case adjacent && add:
		kernels.Add(dst[:l.count], dst, src)
	case adjacent:
		copy(dst[:l.count], src)
	case add:
		for i := range l.count {
			dst[i*l.dst] += src[i*l.src]
		}
	default:
		for i := range l.count {
			dst[i*l.dst] = src[i*l.src]
		}
	}
}
