package grid

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/graphs"
)

// A network takes frames [batch, grid..., frame, input] to the change in the last, [batch, grid..., channel].
type network interface {
	apply(s graphs.Scope, frames graphs.Node) graphs.Node
	traits() traits

	// floats estimates the memory of training: for each worker's expanded kernels, and for each cell of an example.
	floats(parameters float64) (kernel, cell float64)
}

type traits struct {
	minCells int  // along each axis
	spectral bool // its weights act on frequencies, so they mean the same on every even grid over the domain
}

// newWeights makes a network's weights, on the smallest grid that it runs on.
func newWeights(n network, o operators) (*graphs.Weights, error) {
	weights, grid := graphs.NewWeights(o.task.Seed), slices.Repeat([]int{n.traits().minCells}, o.task.Layout.Dims())
	_, _, err := graphs.Compile(weights, func(s graphs.Scope) []float32 { return s.Output(n.apply(s, o.input(s, 1, grid).Node)) })
	return weights, err
}

// counter returns the number of parameters as a function of the two widths. That must be linear in
// either, and then four small networks give it for all.
func counter(a architecture, o operators) (func(width, hidden int) float64, error) {
	var corners [2][2]float64
	for i := range 4 {
		weights, err := newWeights(a.network(o, 1+i/2, 1+i%2), o)
		if err != nil {
			return nil, fmt.Errorf("width: %w", err)
		}
		corners[i/2][i%2] = float64(weights.Count())
	}
	along := func(counts [2]float64, width int) float64 { return counts[0] + (counts[1]-counts[0])*float64(width-1) }
	return func(width, hidden int) float64 {
		return along([2]float64{along(corners[0], hidden), along(corners[1], hidden)}, width)
	}, nil
}

// parameterTolerance keeps any two twins within 5% of each other.
const parameterTolerance = 0.024

// matchTwin returns the network whose two widths, as alike as can be, give it as many parameters as its
// twin over multivectors has at the set Width.
func matchTwin(a architecture, o operators) (n network, parameters float64, err error) {
	twin := o
	twin.features = multivectors
	countTwin, twinErr := counter(a, twin)
	count, err := counter(a, o)
	if err := cmp.Or(twinErr, err); err != nil {
		return nil, 0, err
	}
	budget, side := countTwin(o.Width, o.Width), 1
	for count(side+1, side+1) <= budget {
		side++
	}
	for gap := range side + 1 {
		for width := max(1, side-gap); width <= side+gap+1; width++ {
			for _, hidden := range []int{width - gap, width + gap} {
				if hidden > 0 && math.Abs(count(width, hidden)/budget-1) <= parameterTolerance {
					return a.network(o, width, hidden), count(width, hidden), nil
				}
			}
		}
	}
	return nil, 0, fmt.Errorf("width: at %d, no widths match the %.0f parameters of the Clifford model; raise it", o.Width, budget)
}
