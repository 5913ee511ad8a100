package layers_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
	"github.com/fieldcast/fieldcast/layers"
)

// plainSpectral is layers.Spectral as sums over every point and mode.
func plainSpectral(v graphtest.Values, shape []int, l layers.Spectral) []float64 {
	grid, in, last := shape[1:len(shape)-1], shape[len(shape)-1], len(l.Modes)-1
	kept := slices.Clone(l.Modes)
	for axis := range last {
		kept[axis] *= 2
	}
	points := combin.Cartesian(grid)
	y, waves := make([]float64, shape[0]*len(points)*l.Width), make([]complex128, len(points))
	for mode, k := range combin.Cartesian(kept) {
		for p, point := range points {
			var angle float64
			for axis, m := range l.Modes {
				angle += 2 * math.Pi * float64((k[axis]-k[axis]/m*2*m)*point[axis]) / float64(grid[axis])
			}
			waves[p] = cmplx.Rect(1, angle)
		}
		copies, weight := 2.0, v.Weight("weight")[mode*2*in*l.Width:]
		if 2*k[last]%grid[last] == 0 {
			copies = 1
		}
		for _, index := range combin.Cartesian([]int{shape[0], in, l.Width}) {
			first, c, o := index[0]*len(points), index[1], index[2]
			var sum complex128
			for p, wave := range waves {
				sum += complex(v.In[0][(first+p)*in+c], 0) * cmplx.Conj(wave)
			}
			sum *= complex(weight[c*l.Width+o], weight[(in+c)*l.Width+o])
			for p, wave := range waves {
				y[(first+p)*l.Width+o] += copies * real(sum*wave) / float64(len(points))
			}
		}
	}
	return y
}

func TestSpectral(t *testing.T) {
	for _, c := range []struct{ shape, modes []int }{
		{[]int{2, 13, 3}, []int{7}},
		{[]int{2, 7, 11, 2}, []int{3, 2}},
		{[]int{1, 4, 6, 1}, []int{2, 4}}, // every mode
		{[]int{1, 2, 17, 1}, []int{1, 1}},
		{[]int{2, 5, 3, 4, 2}, []int{2, 1, 3}},
	} {
		l := layers.Spectral{Width: 3, Modes: c.modes}
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			graphtest.Check(t, graphtest.Case{
				Inputs: [][]int{c.shape},
				Build:  func(s graphs.Scope, in []graphs.Node) graphs.Node { return l.Apply(s, in[0]) },
				Oracle: func(v graphtest.Values) []float64 { return plainSpectral(v, c.shape, l) },
			})
		})
	}
}
