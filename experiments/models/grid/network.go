package grid

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs"
)

// A network is an architecture over one kind of feature, for one task.
// Its layers work on fields [batch, grid..., blade, channel], with one blade if the features are real.
type network struct {
	common
	family        architecture
	task          models.Task
	features      features
	width, hidden int // channels between its blocks, and inside one; matchTwin sets them
}

// apply adds the network to a graph, as [architecture] describes.
func (n network) apply(s graphs.Scope, frames graphs.Node) graphs.Node {
	return n.family.apply(n, s, frames)
}

// newWeights makes the network's weights, on the smallest grid that it runs on.
func (n network) newWeights() (*graphs.Weights, error) {
	weights, grid := graphs.NewWeights(n.task.Seed), slices.Repeat([]int{n.family.traits().minCells}, n.task.Layout.Dims())
	_, _, err := graphs.Compile(weights, func(s graphs.Scope) []float32 { return s.Output(n.apply(s, n.input(s, 1, grid).Node)) })
	return weights, err
}

// counter returns the number of parameters as a function of the two widths. That must be linear in
// either, and then four small networks give it for all.
func (n network) counter() (func(width, hidden int) float64, error) {
	var corners [2][2]float64
	for i := range 4 {
		n.width, n.hidden = 1+i/2, 1+i%2
		weights, err := n.newWeights()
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
func (n network) matchTwin() (matched network, parameters float64, err error) {
	twin := n
	twin.features = multivectors
	countTwin, twinErr := twin.counter()
	count, err := n.counter()
	if err := cmp.Or(twinErr, err); err != nil {
		return n, 0, err
	}
	budget, side := countTwin(n.Width, n.Width), 1
	for count(side+1, side+1) <= budget {
		side++
	}
	for gap := range side + 1 {
		for width := max(1, side-gap); width <= side+gap+1; width++ {
			for _, hidden := range []int{width - gap, width + gap} {
				if hidden > 0 && math.Abs(count(width, hidden)/budget-1) <= parameterTolerance {
					n.width, n.hidden = width, hidden
					return n, count(width, hidden), nil
				}
			}
		}
	}
	return n, 0, fmt.Errorf("width: at %d, no widths match the %.0f parameters of the Clifford model; raise it", n.Width, budget)
}
