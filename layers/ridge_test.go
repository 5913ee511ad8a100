package layers_test

import (
	"fmt"
	"math"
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
					return layers.Ridge(in[0], s.Constant(penalties, 2, 1, 1))(in[1])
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

// Smooth features on a line are nearly collinear, and float32 cannot see a small penalty beside them.
func TestRidgeSurvivesASingularBasis(t *testing.T) {
	const n = 150
	for _, points := range []int{100, 400} {
		basis, values := make([]float32, n*points), make([]float32, points)
		for p := range values {
			x := float64(p) / float64(points)
			values[p] = float32(math.Cos(3 * x))
			for i := range n {
				basis[i*points+p] = float32(30 * math.Sin(float64(i)*(1+x/20)))
			}
		}
		fitted := graphtest.Evaluate(t, graphs.NewWeights(1), func(s graphs.Scope) graphs.Node {
			b := s.Constant(basis, 1, n, points)
			return graphs.MatMul(layers.Ridge(b, s.Constant([]float32{1e-4}, 1, 1, 1))(s.Constant(values, 1, 1, points)), b)
		})
		graphtest.Close(t, fmt.Sprint(points, " points"), fitted, graphtest.Widen(values), 5e-3)
	}
}

func TestRidgeWithoutAFactorIsNaN(t *testing.T) {
	for _, c := range [][2]float32{{1, 0}, {1, -3}, {float32(math.NaN()), 1}} { // every element of the basis, and the penalty
		z := graphtest.Evaluate(t, graphs.NewWeights(1), func(s graphs.Scope) graphs.Node {
			return layers.Ridge(s.Constant(slices.Repeat(c[:1], 8), 1, 2, 4), s.Constant(c[1:], 1, 1, 1))(s.Constant([]float32{1, 2, 3, 4}, 1, 1, 4))
		})
		if !math.IsNaN(z[0]) || !math.IsNaN(z[1]) {
			t.Errorf("%v gives the fit %v", c, z)
		}
	}
}
