package layers

import (
	"cmp"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A Window says how a convolution moves along one axis.
type Window struct {
	Size             int  // taps
	Stride, Dilation int  // 0 stands for 1
	Padding          int  // cells added at each end
	Periodic         bool // padding wraps around the grid; otherwise it is zero
}

// Windows has a Window for each axis of a grid.
type Windows []Window

// Centred returns the windows of an odd size that keep a grid's shape, one for each axis.
func Centred(size, dilation int, periodic ...bool) Windows {
	windows := make(Windows, len(periodic))
	for axis := range windows {
		windows[axis] = Window{Size: size, Dilation: dilation, Padding: size / 2 * dilation, Periodic: periodic[axis]}
	}
	return windows
}

// Taps returns the size of each window.
func (ws Windows) Taps() []int {
	taps := make([]int, len(ws))
	for axis, w := range ws {
		graphs.Require(w.Size > 0 && min(w.Stride, w.Dilation, w.Padding) >= 0,
			"a window needs a size of 1 or more and no negative setting, unlike %+v", w)
		taps[axis] = w.Size
	}
	return taps
}

// Pointwise reports whether each output reads only the input at its own point.
func (ws Windows) Pointwise() bool {
	return !slices.ContainsFunc(ws, func(w Window) bool { return w.Size != 1 || w.Stride > 1 || w.Padding != 0 })
}

// Init returns the initialisation of a convolution over so many numbers at each point:
// uniform on ±1/√(inputs·taps).
func (ws Windows) Init(inputs int) graphs.Init {
	return graphs.Uniform(1 / math.Sqrt(float64(inputs*kernels.Size(ws.Taps()))))
}

func (w Window) stride() int   { return cmp.Or(w.Stride, 1) }
func (w Window) dilation() int { return cmp.Or(w.Dilation, 1) }

// outputs returns how often the window fits along an axis of so many cells.
func (w Window) outputs(cells int) int {
	room := cells + 2*w.Padding - w.dilation()*(w.Size-1) - 1
	graphs.Require(room >= 0, "the window %+v does not fit in %d cells", w, cells)
	return room/w.stride() + 1
}

// cell returns the cell that stands at a position on the padded axis, or -1 for a zero.
func (w Window) cell(position, cells int) int {
	switch position -= w.Padding; {
	case w.Periodic:
		return (position%cells + cells) % cells
	case position < 0 || position >= cells:
		return -1
	default:
		return position
	}
}

// Conv is a convolution from [batch, grid..., in] to [batch, grid..., Width], over any number of axes.
// Its weight is [taps..., in, Width].
type Conv struct {
	Width   int
	Windows Windows
	NoBias  bool
}

// Apply adds the layer to a graph.
func (l Conv) Apply(s graphs.Scope, x graphs.Node) graphs.Node {
	in := graphs.Dim(x, -1)
	weight := s.Weight("weight", l.Windows.Init(in), append(l.Windows.Taps(), in, l.Width)...)
	var bias graphs.Node
	if !l.NoBias {
		bias = s.Weight("bias", l.Windows.Init(in), l.Width)
	}
	return Convolve(x, weight, bias, l.Windows, 1)
}

// Convolve returns the cross-correlation
//
//	y[p] = bias + Σ_t x[stride·p + dilation·t - padding]·kernel[t]
//
// for x [batch, grid..., in], kernel [taps..., in, out] and bias [out], which may be nil.
//
// The channels form 1 or 2 parts. With 2, the kernel's matrices have the form [[A, B], [B, A]], which takes
// half the multiplications, and kernel holds only A and B, as [2, taps..., in/2, out/2].
func Convolve(x, kernel, bias graphs.Node, windows Windows, parts int) graphs.Node {
	graphs.Require(parts == 1 || parts == 2, "the channels of a convolution form 1 or 2 parts, not %d", parts)
	if parts == 1 && windows.Pointwise() {
		return Affine(x, graphs.Reshape(kernel, -1, graphs.Dim(kernel, -1)), bias, nil)
	}
	return winograd(x, kernel, bias, windows, parts)
}
