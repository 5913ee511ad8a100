package kernels

// A Matrix is a strided view of floats: element (i, j) is Data[i*RowStride + j*ColStride].
// Strides are not negative; a stride of 0 repeats a row or a column.
type Matrix struct {
	Data                 []float32
	Rows, Cols           int
	RowStride, ColStride int
}

// Mat views the start of data as a row-major matrix.
func Mat(data []float32, rows, cols int) Matrix { return Matrix{data, rows, cols, cols, 1} }

// Strided views data as a matrix whose rows start stride floats apart.
func Strided(data []float32, rows, cols, stride int) Matrix {
	return Matrix{data, rows, cols, stride, 1}
}

var one = []float32{1}

// Ones returns a read-only matrix of ones. As a left factor, it sums rows.
func Ones(rows, cols int) Matrix { return Matrix{one, rows, cols, 0, 0} }

// T returns the transposed view.
func (m Matrix) T() Matrix { return Matrix{m.Data, m.Cols, m.Rows, m.ColStride, m.RowStride} }

// At returns element (i, j).
func (m Matrix) At(i, j int) float32 { return *m.pointer(i, j) }

// Row returns row i of a matrix whose ColStride is 1.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.RowStride:][:m.Cols] }

// Block returns the view of the given size whose first element is (i, j). It may be empty.
func (m Matrix) Block(i, j, rows, cols int) Matrix {
	return Matrix{m.Data[min(len(m.Data), i*m.RowStride+j*m.ColStride):], rows, cols, m.RowStride, m.ColStride}
}

func (m *Matrix) pointer(i, j int) *float32 { return &m.Data[i*m.RowStride+j*m.ColStride] }

// packedRows reports whether each row's elements are adjacent.
func (m *Matrix) packedRows() bool { return m.ColStride == 1 || m.Cols == 1 }

// packedCols reports whether each column's elements are adjacent.
func (m *Matrix) packedCols() bool { return m.RowStride == 1 || m.Rows == 1 }

// Copy sets dst, whose ColStride is 1, to src, which has the same size and any strides.
func Copy(dst, src Matrix) {
	if src.packedRows() {
		for i := range dst.Rows {
			copy(dst.Row(i), src.Row(i))
		}
		return
	}
	// Four columns at a time, so that a transposed source is read along its cache lines.
	j := 0
	for ; j+4 <= dst.Cols; j += 4 {
		c0, c1, c2, c3 := src.Data[j*src.ColStride:], src.Data[(j+1)*src.ColStride:],
			src.Data[(j+2)*src.ColStride:], src.Data[(j+3)*src.ColStride:]
		for i, at := 0, 0; i < dst.Rows; i, at = i+1, at+src.RowStride {
			out := (*[4]float32)(dst.Data[i*dst.RowStride+j:])
			out[0], out[1], out[2], out[3] = c0[at], c1[at], c2[at], c3[at]
		}
	}
	for ; j < dst.Cols; j++ {
		for i := range dst.Rows {
			*dst.pointer(i, j) = *src.pointer(i, j)
		}
	}
}
