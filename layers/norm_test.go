package layers_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
	"github.com/fieldcast/fieldcast/layers"
)

// A plainNorm normalises [sample, point, component, channel] pool by pool.
type plainNorm struct {
	samples, components, channels, size int
	epsilon                             float64
	isotropic                           bool
	frozen                              *layers.Moments
}

func (n plainNorm) apply(v graphtest.Values) []float64 {
	x, k := v.In[0], n.components
	y, points := make([]float64, len(x)), len(x)/n.samples/k/n.channels
	for sample := range n.samples {
		for group := range n.channels / n.size {
			at := func(i, component int) int {
				return ((sample*points+i/n.size)*k+component)*n.channels + group*n.size + i%n.size
			}
			pool := mat.NewDense(points*n.size, k, nil)
			pool.Apply(func(i, j int, _ float64) float64 { return x[at(i, j)] }, pool)
			z := n.whiten(pool, group)
			if !n.isotropic {
				z.Mul(mat.DenseCopyOf(z), mat.NewDense(k, k, v.Weight("weight")[group*k*k:][:k*k]).T())
				z.Apply(func(_, j int, value float64) float64 { return value + v.Weight("bias")[group*k+j] }, z)
			}
			for i, value := range z.RawMatrix().Data {
				y[at(i/k, i%k)] = value
			}
		}
	}
	return y
}

func (n plainNorm) whiten(pool *mat.Dense, group int) *mat.Dense {
	rows, k := pool.Dims()
	mean, covariance := make([]float64, k), mat.NewSymDense(k, nil)
	for j := range mean {
		mean[j] = stat.Mean(mat.Col(nil, j, pool), nil)
	}
	stat.CovarianceMatrix(covariance, pool, nil)
	covariance.ScaleSym(float64(rows-1)/float64(rows), covariance)
	if n.frozen != nil {
		mean = graphtest.Widen(n.frozen.Mean.Data[group*k:][:k])
		covariance = mat.NewSymDense(k, graphtest.Widen(n.frozen.Covariance.Data[group*k*k:][:k*k]))
	}
	diagonal := n.epsilon * mat.Max(covariance)
	if n.isotropic {
		diagonal = (1 + n.epsilon) * covariance.Trace() / float64(k)
		covariance.Zero()
	}
	for j := range k {
		covariance.SetSym(j, j, covariance.At(j, j)+diagonal)
	}
	var (
		factor mat.Cholesky
		lower  mat.TriDense
		z      mat.Dense
	)
	factor.Factorize(covariance)
	factor.LTo(&lower)
	_ = lower.InverseTri(&lower) // random data is far from singular
	pool.Apply(func(_, j int, value float64) float64 { return value - mean[j] }, pool)
	z.Mul(pool, lower.T())
	return &z
}

func TestNorms(t *testing.T) {
	for _, k := range []int{1, 4, 8} {
		moments := layers.NewMoments("", k, 4)
		for i := range moments.Covariance.Data {
			moments.Covariance.Data[i] += 0.5
			moments.Mean.Data[i/k] = float32(i) / 100
		}
		for name, c := range map[string]struct {
			layer layer
			plain plainNorm
		}{
			"groups":    {layers.GroupNorm{Size: 2, Epsilon: 0.1}.Apply, plainNorm{2, k, 4, 2, 0.1, false, nil}},
			"one group": {layers.GroupNorm{}.Apply, plainNorm{2, k, 4, 4, 1e-5, false, nil}},
			"isotropic": {layers.GroupNorm{Size: 1, Epsilon: 0.1, Isotropic: true}.Apply, plainNorm{2, k, 4, 1, 0.1, true, nil}},
			"batch":     {layers.BatchNorm{}.Apply, plainNorm{1, k, 4, 1, 1e-5, false, nil}},
			"frozen":    {layers.BatchNorm{Running: moments, Frozen: true}.Apply, plainNorm{1, k, 4, 1, 1e-5, false, moments}},
		} {
			t.Run(fmt.Sprint(name, " of ", k), func(t *testing.T) {
				graphtest.Check(t, graphtest.Case{
					Inputs: [][]int{{2, 5, 7, k, 4}},
					Build:  func(s graphs.Scope, in []graphs.Node) graphs.Node { return c.layer(s, in[0]) },
					Oracle: c.plain.apply,
				})
			})
		}
	}
}

// correlated returns pairs of numbers with the given mean and spread, and a correlation of 0.9.
func correlated(points int, mean, spread float64) (x []float32) {
	r := graphs.Random(0, "pairs", 0)
	for range points {
		a := r.NormFloat64()
		x = append(x, float32(mean+spread*a), float32(mean+spread*(0.9*a+math.Sqrt(0.19)*r.NormFloat64())))
	}
	return x
}

func TestNormWhitensAtAnyScale(t *testing.T) {
	const points = 3001
	for _, c := range [][2]float64{{0, 1}, {0, 1e6}, {1e6, 1}, {0, 1e-3}} {
		y, _ := runLayer(t, layers.GroupNorm{}.Apply, correlated(points, c[0], c[1]), 1, points, 2, 1)
		var squares mat.Dense
		squares.Mul(mat.NewDense(points, 2, y).T(), mat.NewDense(points, 2, y))
		graphtest.Close(t, fmt.Sprint("the sums of products for the mean and spread ", c), squares.RawMatrix().Data, []float64{points, 0, 0, points}, 2e-3)
	}
}

func TestNormOfAConstantIsZero(t *testing.T) {
	for _, value := range []float32{0, 0.1, 1e6} {
		y, dx := runLayer(t, layers.GroupNorm{}.Apply, slices.Repeat([]float32{value}, 35*4*3), 1, 35, 4, 3)
		if floats.Norm(y, 1) != 0 || floats.Norm(dx, 1) != 0 {
			t.Errorf("a field of %v gives %v, with the gradient %v", value, y[:4], dx[:4])
		}
	}
}

func TestBatchNormFollowsTheMoments(t *testing.T) {
	running := layers.NewMoments("", 2, 1)
	runLayer(t, layers.BatchNorm{Running: running, Momentum: 0.5}.Apply, correlated(4000, 3, 2), 4, 1000, 2, 1)
	graphtest.Close(t, "mean", graphtest.Widen(running.Mean.Data), []float64{3, 3}, 0.05)
	graphtest.Close(t, "covariance", graphtest.Widen(running.Covariance.Data), []float64{4, 3.6, 3.6, 4}, 0.05)
}
