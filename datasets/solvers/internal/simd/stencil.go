package simd

// AddDifferences sets dst += first·(a - b) + second·(c - d). With shifted views of a field as
// its inputs, it adds a derivative, a Laplacian or a curl.
func AddDifferences(dst []float32, first float32, a, b []float32, second float32, c, d []float32) {
	active.addDifferences(dst, fit(a, dst), fit(b, dst), fit(c, dst), fit(d, dst), first, second)
}

// UpwindFlux sets dst to speed times the value between b and c, of four values a, b, c, d in a row.
// The value is reconstructed from the upwind side to third order, with Koren's limiter.
func UpwindFlux(dst, speed, a, b, c, d []float32) {
	active.upwindFlux(dst, fit(speed, dst), fit(a, dst), fit(b, dst), fit(c, dst), fit(d, dst))
}

// fit returns as much of x as like has. It does the bounds check that assembly leaves out.
func fit(x, like []float32) []float32 { return x[:len(like):len(x)] }

func addDifferencesPortable(dst, a, b, c, d []float32, first, second float32) {
	for i := range dst {
		dst[i] += first*(a[i]-b[i]) + second*(c[i]-d[i])
	}
}

func upwindFluxPortable(dst, speed, a, b, c, d []float32) {
	for i := range dst {
		far, near, beyond := a[i], b[i], c[i]
		if speed[i] < 0 {
			far, near, beyond = d[i], c[i], b[i]
		}
		behind, ahead := near-far, beyond-near
		smooth := behind/6 + ahead/3
		dst[i] = speed[i] * (near + max(0, min(behind, ahead, smooth)) + min(0, max(behind, ahead, smooth)))
	}
}
