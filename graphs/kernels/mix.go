package kernels

// Mix is [Gemm] for a small a and long rows: it sets dst = a·src, where dst and src hold rows of the
// given length end to end. If a has at most six rows, dst may start where src does.
func Mix(dst []float32, a Matrix, src []float32, length int) {
	dst, src, _ = span(dst, a.Rows*length), span(src, a.Cols*length), a.pointer(a.Rows-1, a.Cols-1)
	for i := 0; i < a.Rows; i += tileRows {
		rows := min(tileRows, a.Rows-i)
		if active.mix == nil {
			mixPortable(dst[i*length:], a.Block(i, 0, rows, a.Cols), src, length)
			continue
		}
		active.mix[rows-1](&dst[i*length], a.pointer(i, 0), &src[0], a.RowStride, a.ColStride, a.Cols, length)
	}
}

func mixPortable(dst []float32, a Matrix, src []float32, length int) {
	for j := range length {
		var sums [tileRows]float32
		for i := range a.Rows {
			for k := range a.Cols {
				sums[i] += a.At(i, k) * src[k*length+j]
			}
		}
		for i := range a.Rows {
			dst[i*length+j] = sums[i]
		}
	}
}
