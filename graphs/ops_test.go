package graphs_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

type nodes = []graphs.Node

// tabulate lists f over the indices of a shape with three axes.
func tabulate(a, b, c int, f func(i, j, k int) float64) []float64 {
	y := make([]float64, a*b*c)
	for n := range y {
		y[n] = f(n/c/b, n/c%b, n%c)
	}
	return y
}

func total(n int, f func(i int) float64) float64 {
	return floats.Sum(tabulate(n, 1, 1, func(i, _, _ int) float64 { return f(i) }))
}

func TestOps(t *testing.T) {
	cases := []struct {
		name   string
		inputs [][]int
		build  func(x nodes) graphs.Node
		oracle func(x [][]float64) []float64
	}{
		{
			"Transpose", [][]int{{2, 3, 7}},
			func(x nodes) graphs.Node { return graphs.Transpose(x[0], 2, 0, 1) },
			func(x [][]float64) []float64 {
				return tabulate(7, 2, 3, func(k, i, j int) float64 { return x[0][i*21+j*7+k] })
			},
		},
		{
			"Add, which hands its gradient on to terms that repeat and are used again", [][]int{{7}, {7}, {7}},
			func(x nodes) graphs.Node {
				sum := graphs.Add(graphs.Add(x[0], x[1]), graphs.Add(x[2], x[2]))
				return graphs.Add(sum, graphs.Sub(graphs.Mul(sum, sum), x[2]))
			},
			func(x [][]float64) []float64 {
				return tabulate(7, 1, 1, func(i, _, _ int) float64 {
					sum := x[0][i] + x[1][i] + 2*x[2][i]
					return sum + sum*sum - x[2][i]
				})
			},
		},
		{
			"Slice", [][]int{{2, 5, 7}},
			func(x nodes) graphs.Node { return graphs.Slice(x[0], -2, 1, 4) },
			func(x [][]float64) []float64 {
				return tabulate(2, 3, 7, func(i, j, k int) float64 { return x[0][i*35+(j+1)*7+k] })
			},
		},
		{
			"Sum", [][]int{{2, 3, 5, 7}},
			func(x nodes) graphs.Node { return graphs.Sum(x[0], 2) },
			func(x [][]float64) []float64 {
				return tabulate(1, 6, 7, func(_, i, k int) float64 {
					return total(5, func(j int) float64 { return x[0][i*35+j*7+k] })
				})
			},
		},
		{
			"Concat", [][]int{{2, 1}, {2, 6}},
			func(x nodes) graphs.Node { return graphs.Concat(1, x[0], x[1], x[0]) },
			func(x [][]float64) []float64 {
				return slices.Concat(x[0][:1], x[1][:6], x[0], x[1][6:], x[0][1:])
			},
		},
		{
			"broadcast", [][]int{{3, 1, 19}, {5, 1}, {}},
			func(x nodes) graphs.Node { return graphs.Sub(graphs.Mul(x[0], x[1]), graphs.Scale(x[2], 3)) },
			func(x [][]float64) []float64 {
				return tabulate(3, 5, 19, func(i, j, k int) float64 { return x[0][i*19+k]*x[1][j] - 3*x[2][0] })
			},
		},
		{
			"one value used in many ways", [][]int{{1, 6}},
			func(x nodes) graphs.Node {
				flat := graphs.Reshape(x[0], 6)
				return graphs.Add(graphs.Mul(flat, flat), graphs.Add(graphs.Activate(x[0], kernels.SinCos), graphs.Reshape(flat, 1, -1)))
			},
			func(x [][]float64) []float64 {
				return graphtest.Map(x[0], func(v float64) float64 { return v*v + math.Sin(v) + v })
			},
		},
		{
			"MeanSquare", [][]int{{3, 1401}},
			func(x nodes) graphs.Node { return graphs.MeanSquare(x[0]) },
			func(x [][]float64) []float64 { return []float64{floats.Dot(x[0], x[0]) / 4203} },
		},
		{
			"Softmax", [][]int{{2, 3, 5}},
			func(x nodes) graphs.Node { return graphs.Softmax(x[0], 1) },
			func(x [][]float64) []float64 {
				return tabulate(2, 3, 5, func(i, j, k int) float64 {
					return math.Exp(x[0][i*15+j*5+k]) / total(3, func(j int) float64 { return math.Exp(x[0][i*15+j*5+k]) })
				})
			},
		},
		{
			"MatMul", [][]int{{3, 5}, {2, 5, 7}},
			func(x nodes) graphs.Node { return graphs.MatMul(x[0], x[1]) },
			func(x [][]float64) []float64 {
				return tabulate(2, 3, 7, func(b, i, j int) float64 {
					return total(5, func(k int) float64 { return x[0][i*5+k] * x[1][b*35+k*7+j] })
				})
			},
		},
		{
			"MatMulT", [][]int{{2, 3, 19}, {7, 19}},
			func(x nodes) graphs.Node { return graphs.MatMulT(x[0], x[1]) },
			func(x [][]float64) []float64 {
				return tabulate(1, 6, 7, func(_, i, j int) float64 { return floats.Dot(x[0][i*19:][:19], x[1][j*19:][:19]) })
			},
		},
		{
			"stock ops", [][]int{{3, 5}, {5, 2}},
			func(x nodes) graphs.Node {
				y := graphs.Must(gorgonia.Tanh(graphs.Must(gorgonia.Mul(graphs.Scale(x[0], 0.5), x[1]))))
				return graphs.Must(gorgonia.Sum(graphs.Must(gorgonia.Add(y, graphs.Mul(y, y))), 0))
			},
			func(x [][]float64) []float64 {
				return tabulate(1, 1, 2, func(_, _, j int) float64 {
					return total(3, func(i int) float64 {
						y := math.Tanh(graphtest.Affine(x[0][i*5:][:5], x[1], nil)[j] / 2)
						return y + y*y
					})
				})
			},
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			graphtest.Check(t, graphtest.Case{
				Inputs: c.inputs,
				Build:  func(_ graphs.Scope, in nodes) graphs.Node { return c.build(in) },
				Oracle: func(v graphtest.Values) []float64 { return c.oracle(v.In) },
			})
		})
	}
}
