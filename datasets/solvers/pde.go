package solvers

import (
	"context"
	"math/rand/v2"

	"github.com/fieldcast/fieldcast/datasets"
)

// pdes lists what can be generated.
var pdes = []pde{
	diffusion2D,
	diffusion3D,
	navierStokes2D,
	smoke2D,
	shallowWater2D,
	maxwell3D,
}

// A pde describes a family of datasets.
type pde struct {
	defaults  Settings // a constant that is zero here does not apply
	revision  int      // raised when the values change, which retires cached files
	axis      datasets.Axis
	fields    []datasets.Field
	offset    float64 // where a point lies in its cell, from 0 to 1
	maxGrid   int     // points along an axis
	batch     int     // trajectories that are solved together
	newSolver func(Settings) solver
}

// A solver fills in a batch of jobs. It owns its scratch memory and serves one goroutine.
type solver interface {
	solve(ctx context.Context, batch []job) error
}

// A job is one trajectory to be solved.
type job struct {
	split  Split
	random *rand.Rand  // draws the start; nil where frame 0 is given
	frames [][]float32 // [frame][point, channel]
}

var axisNames = [...]string{"x", "y", "z"}

func (p pde) layout(grid []int) datasets.Layout {
	layout := datasets.Layout{Grid: grid, Fields: p.fields}
	for i := range grid {
		p.axis.Name = axisNames[i]
		layout.Axes = append(layout.Axes, p.axis)
	}
	return layout
}

// points returns the grid's coordinates as [point, axis], the last axis running fastest.
func (p pde) points(grid []int) []float32 {
	dims := len(grid)
	points := make([]float32, datasets.Size(grid)*dims)
	for i := range datasets.Size(grid) {
		for axis, rest := dims-1, i; axis >= 0; axis, rest = axis-1, rest/grid[axis] {
			share := (float64(rest%grid[axis]) + p.offset) / float64(grid[axis])
			points[i*dims+axis] = float32(p.axis.Min + share*(p.axis.Max-p.axis.Min))
		}
	}
	return points
}

func uniform(random *rand.Rand, low, high float64) float64 {
	return low + (high-low)*random.Float64()
}
