package solvers

import "github.com/fieldcast/fieldcast/datasets"

var quarterTurn = datasets.Symmetry{From: []int{1, 0}, Flip: []bool{true, false}}

// shifts generates every shift of a torus.
func shifts(dims int) (generators []datasets.Symmetry) {
	for axis := range dims {
		generators = append(generators, datasets.Symmetry{Shift: make([]float64, dims), Continuous: true})
		generators[axis].Shift[axis] = 1
	}
	return generators
}

// mirrorsAndSwaps generates every turn and reflection of a line, a square or a cube.
func mirrorsAndSwaps(dims int) []datasets.Symmetry {
	generators := []datasets.Symmetry{{Flip: []bool{true, false, false}[:dims]}, {From: []int{1, 0, 2}[:dims]}, {From: []int{1, 2, 0}}}
	return generators[:dims:dims]
}
