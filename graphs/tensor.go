package graphs

// A Tensor is a named row-major array that outlives a graph: a weight, or an optimiser's state.
type Tensor struct {
	Name  string
	Shape []int
	Data  []float32
}

// NewTensor returns a tensor of zeros.
func NewTensor(name string, shape ...int) *Tensor {
	return &Tensor{Name: name, Shape: shape, Data: aligned(Size(shape))}
}

// Size returns the number of elements in an array of the given shape: 1 for a scalar.
func Size(shape []int) int {
	n := 1
	for _, d := range shape {
		n *= d
	}
	return n
}
