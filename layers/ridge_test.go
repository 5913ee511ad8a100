package layers_test

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
	"github.com/fieldcast/fieldcast/layers"
)

func TestRidge(t *testing.T) {
	const fits = 3
	penalties := []float32{0.5, 2}
	for _, size := range [][2]int{{1, 1}, {5, 9}, {53, 29}, {101, 131}, {7, 1100}} {
		n, points := size[0], size[1]
		t.Run(fmt.Sprintf("%d coefficients, %d points", n, points), func(t *testing.T) {
			graphtest.Check(t, graphtest.Case{
				Inputs: [][]int{{2, n, points}, {2, fits, points}},
				Build: func(s graphs.Scope, in []graphs.Node) graphs.Node {
					return layers.NewRidge(in[0], s.Constant(penalties, 2, 1, 1)).Fit(in[1])
				},
				Oracle: func(v graphtest.Values) (y []float64) {
					for g, penalty := range penalties {
						basis := mat.NewDense(n, points, v.In[0][g*n*points:][:n*points])
						var system, aim, z mat.Dense
						system.Mul(basis, basis.T())
						system.Add(&system, mat.NewDiagDense(n, slices.Repeat([]float64{float64(penalty)}, n)))
						aim.Mul(basis, mat.NewDense(fits, points, v.In[1][g*fits*points:][:fits*points]).T())
						if err := z.Solve(&system, &aim); err != nil {
							t.Fatal(err)
						}
						y = append(y, mat.DenseCopyOf(z.T()).RawMatrix().Data...)
					}
					return y
				},
			})
		})
	}
}
