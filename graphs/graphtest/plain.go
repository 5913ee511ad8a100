package graphtest

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Affine returns x·w + bias for one row x and a row-major w. A nil bias is zero.
func Affine(x, w, bias []float64) []float64 {
	y := make([]float64, len(w)/len(x))
	copy(y, bias)
	for i, v := range x {
		floats.AddScaled(y, v, w[i*len(y):][:len(y)])
	}
	return y
}

// Dense applies the weights of the named dense layer to one row.
func (v Values) Dense(name string, x []float64) []float64 {
	return Affine(x, v.Weight(name+"/weight"), v.Weight(name+"/bias"))
}

// Map returns f of each element.
func Map(x []float64, f func(float64) float64) []float64 {
	y := make([]float64, len(x))
	for i, v := range x {
		y[i] = f(v)
	}
	return y
}

// GELU is x·Φ(x).
func GELU(x float64) float64 { return x * math.Erfc(-x/math.Sqrt2) / 2 }
