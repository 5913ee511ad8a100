package layers

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A stage computes a few outputs of a convolution along one axis, from as many inputs d as it has
// products and from the taps g, as out·((in·d) ⊙ (kernel·g)). Stages nest, one for each axis.
type stage struct {
	in     kernels.Matrix // [products, products]; without Data, the identity
	kernel kernels.Matrix // [products, taps]
	out    kernels.Matrix // [outputs, products]
}

func (s stage) products() int { return s.out.Cols }
func (s stage) outputs() int  { return s.out.Rows }

// halves multiplies a pair by [[A, B], [B, A]] in two products: of the sums and of the differences.
var halves = stage{
	in:     kernels.Mat([]float32{1, 1, 1, -1}, 2, 2),
	kernel: kernels.Mat([]float32{1, 1, 1, -1}, 2, 2),
	out:    kernels.Mat([]float32{0.5, 0.5, 0.5, -0.5}, 2, 2),
}

// toomPoints are where polynomials are evaluated, besides infinity. Reciprocal pairs keep the matrices
// well conditioned.
var toomPoints = []float64{0, 2.0 / 3, -2.0 / 3, 1.5, -1.5}

// stage returns the cheapest stage for a window.
func (w Window) stage() stage {
	if w.stride() == 1 && w.Size > 1 && w.Size <= len(toomPoints) {
		return toomCook(w.Size)
	}
	identity := make([]float32, w.Size*w.Size)
	for i := range w.Size {
		identity[i*w.Size+i] = 1
	}
	return stage{kernel: kernels.Mat(identity, w.Size, w.Size), out: kernels.Mat(slices.Repeat([]float32{1}, w.Size), 1, w.Size)}
}

// toomCook returns Winograd's stage of six products: for three taps it gives four outputs.
// It is the transpose of multiplying polynomials by evaluation and interpolation.
func toomCook(taps int) stage {
	products := len(toomPoints) + 1
	evaluate := func(terms int) *mat.Dense {
		powers := mat.NewDense(products, terms, nil)
		powers.Apply(func(i, j int, _ float64) float64 {
			if i == len(toomPoints) {
				return 0
			}
			return math.Pow(toomPoints[i], float64(j))
		}, powers)
		powers.Set(products-1, terms-1, 1) // at infinity only the leading term counts
		return powers
	}
	var interpolate mat.Dense
	_ = interpolate.Inverse(evaluate(products)) // the points are distinct, so it exists
	return stage{in: narrow(interpolate.T()), kernel: narrow(evaluate(taps)), out: narrow(evaluate(products - taps + 1).T())}
}

// narrow returns a row-major float32 copy of m.
func narrow(m mat.Matrix) kernels.Matrix {
	rows, cols := m.Dims()
	data := make([]float32, rows*cols)
	for i := range data {
		data[i] = float32(m.At(i/cols, i%cols))
	}
	return kernels.Mat(data, rows, cols)
}

// A tiling lists the points that each tile of one sample reads, or writes.
type tiling struct {
	points int       // in the sample's grid
	tiles  [][]int32 // [tile][place]: a point, or -1 outside the grid
}

// wholeTiling is the tiling of a grid without axes.
var wholeTiling = tiling{points: 1, tiles: [][]int32{{0}}}

// times returns the tiling of a grid whose axes are t's and then u's.
func (t tiling) times(u tiling) tiling {
	product := tiling{points: t.points * u.points}
	for _, outer := range t.tiles {
		for _, inner := range u.tiles {
			tile := make([]int32, 0, len(outer)*len(inner))
			for _, i := range outer {
				for _, j := range inner {
					if min(i, j) < 0 {
						tile = append(tile, -1)
					} else {
						tile = append(tile, i*int32(u.points)+j)
					}
				}
			}
			product.tiles = append(product.tiles, tile)
		}
	}
	return product
}

// tile covers an axis with a stage's tiles. Under dilation they interleave.
func (w Window) tile(s stage, cells int) (reads, writes tiling) {
	reads.points, writes.points = cells, w.outputs(cells)
	for first := range writes.points {
		if first/w.dilation()%s.outputs() != 0 {
			continue
		}
		in, out := make([]int32, s.products()), make([]int32, s.outputs())
		for i := range in {
			in[i] = int32(w.cell(first*w.stride()+i*w.dilation(), cells))
		}
		for i := range out {
			out[i] = int32(Window{}.cell(first+i*w.dilation(), writes.points))
		}
		reads.tiles, writes.tiles = append(reads.tiles, in), append(writes.tiles, out)
	}
	return reads, writes
}
