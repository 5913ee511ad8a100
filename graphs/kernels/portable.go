package kernels

import "math"

func addPortable(dst, a, b []float32) {
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

func subPortable(dst, a, b []float32) {
	for i := range dst {
		dst[i] = a[i] - b[i]
	}
}

func mulPortable(dst, a, b []float32) {
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

func divPortable(dst, a, b []float32) {
	for i := range dst {
		dst[i] = a[i] / b[i]
	}
}

func maxPortable(dst, a, b []float32) {
	for i := range dst {
		dst[i] = max(a[i], b[i])
	}
}

func mulAddPortable(dst, a, b []float32) {
	for i := range dst {
		dst[i] += a[i] * b[i]
	}
}

func scalePortable(dst, x []float32, factor float32) {
	for i := range dst {
		dst[i] = factor * x[i]
	}
}

func addScaledPortable(dst, a, x []float32, factor float32) {
	for i := range dst {
		dst[i] = a[i] + factor*x[i]
	}
}

func expPortable(y, x []float32) {
	for i := range y {
		y[i] = float32(math.Exp(float64(min(60, max(-60, x[i])))))
	}
}

func sinPortable(y, x []float32) { sinCosPortable(y, y, x) }

func activate(y, slope, x []float32, f func(x float64) (y, slope float64)) {
	for i := range y {
		value, derivative := f(float64(x[i]))
		slope[i], y[i] = float32(derivative), float32(value)
	}
}

func sinCosPortable(y, slope, x []float32) { activate(y, slope, x, math.Sincos) }

func siluPortable(y, slope, x []float32) {
	activate(y, slope, x, func(x float64) (y, slope float64) {
		gate := 1 / (1 + math.Exp(-x))
		return x * gate, gate * (1 + x*(1-gate))
	})
}

func geluPortable(y, slope, x []float32) {
	activate(y, slope, x, func(x float64) (y, slope float64) {
		below := math.Erfc(-x/math.Sqrt2) / 2
		return x * below, below + x*math.Exp(-x*x/2)/(math.Sqrt2*math.SqrtPi)
	})
}

func adamPortable(weight, first, second, grad []float32, gradScale, forget1, forget2, rate, epsilon, keep float32) {
	for i := range weight {
		g := grad[i] * gradScale
		first[i] += forget1 * (g - first[i])
		second[i] += forget2 * (g*g - second[i])
		weight[i] = keep*weight[i] - rate*first[i]/(float32(math.Sqrt(float64(second[i])))+epsilon)
	}
}

func mulSumPortable(dst, a, b []float32, aStride, bStride, count int) {
	for i := range count {
		mulAddPortable(dst, a[i*aStride:], b[i*bStride:])
	}
}

func gemmPortable(c, start, a, b Matrix) {
	for i := range c.Rows {
		for j := range c.Cols {
			var sum float64
			for k := range a.Cols {
				sum += float64(a.At(i, k)) * float64(b.At(k, j))
			}
			if start.Data != nil {
				sum += float64(start.At(i, j))
			}
			c.Data[i*c.RowStride+j*c.ColStride] = float32(sum)
		}
	}
}
