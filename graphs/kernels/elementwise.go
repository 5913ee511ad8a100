package kernels

// Add sets dst = a + b.
func Add(dst, a, b []float32) { active.add(dst, fit(a, dst), fit(b, dst)) }

// Sub sets dst = a - b.
func Sub(dst, a, b []float32) { active.sub(dst, fit(a, dst), fit(b, dst)) }

// Mul sets dst = a * b.
func Mul(dst, a, b []float32) { active.mul(dst, fit(a, dst), fit(b, dst)) }

// Max sets dst to the larger of a and b.
func Max(dst, a, b []float32) { active.max(dst, fit(a, dst), fit(b, dst)) }

// MulAdd sets dst += a * b.
func MulAdd(dst, a, b []float32) { active.mulAdd(dst, fit(a, dst), fit(b, dst)) }

// Scale sets dst = factor * x.
func Scale(dst, x []float32, factor float32) { active.scale(dst, fit(x, dst), factor) }

// ScaleAdd sets dst += factor * x.
func ScaleAdd(dst, x []float32, factor float32) { AddScaled(dst, dst, x, factor) }

// AddScaled sets dst = a + factor * x.
func AddScaled(dst, a, x []float32, factor float32) {
	active.addScaled(dst, fit(a, dst), fit(x, dst), factor)
}

// An Activation sets y to a function of x and slope to its derivative. If the two are one slice, it gets y.
type Activation func(y, slope, x []float32)

// SinCos is the Activation sin(x), to 3e-7 for |x| up to 1e4. If y and slope are one slice, it skips the cosine.
func SinCos(y, slope, x []float32) {
	if slope, x = fit(slope, y), fit(x, y); len(y) > 0 && &y[0] == &slope[0] {
		active.sin(y, x)
	} else {
		active.sinCos(y, slope, x)
	}
}

// SiLU is the Activation x / (1 + exp(-x)).
func SiLU(y, slope, x []float32) { active.silu(y, fit(slope, y), fit(x, y)) }

// GELU is the Activation x·Φ(x), with Φ the normal distribution function itself, not the tanh form.
func GELU(y, slope, x []float32) { active.gelu(y, fit(slope, y), fit(x, y)) }

// An AdamStep holds the scalars of one AdamW update, with the bias corrections folded into Rate and Epsilon.
type AdamStep struct {
	GradScale        float32
	Forget1, Forget2 float32 // 1 - β
	Rate, Epsilon    float32
	Keep             float32 // 1 - the weight decay of this step
}

// Adam updates weights and their two running moments.
func Adam(weight, first, second, grad []float32, s AdamStep) {
	active.adam(weight, fit(first, weight), fit(second, weight), fit(grad, weight),
		s.GradScale, s.Forget1, s.Forget2, s.Rate, s.Epsilon, s.Keep)
}

// MulSum sets dst += Σ a[i*aStride:] * b[i*bStride:] over i below count.
func MulSum(dst, a, b []float32, aStride, bStride, count int) {
	if count > 0 {
		active.mulSum(dst, span(a, (count-1)*aStride+len(dst)), span(b, (count-1)*bStride+len(dst)), aStride, bStride, count)
	}
}

// span returns the first n floats of x. It does the bounds check that assembly leaves out.
func span(x []float32, n int) []float32 { return x[:len(x):len(x)][:n] }

func fit(x, like []float32) []float32 { return span(x, len(like)) }
