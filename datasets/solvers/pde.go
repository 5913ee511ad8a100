package solvers

import (
	"context"
	"math/rand/v2"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A PDE describes the dataset that some settings define, and solves it.
type PDE struct {
	datasets.Layout         // the axes, fields and symmetries; Grid is filled in
	Offset          float64 // where a point lies in its cell, from 0 to 1
	MaxGrid         int     // the most points along an axis; 0 means 1024
	Revision        int     // raise it when the values change, so that cached files are not reused

	// Solve fills in at most Batch jobs, or one if Batch is 0. Several calls may run at once.
	Solve func(ctx context.Context, batch []Job) error
	Batch int

	Protocol  string   // the name of the protocol by which Published was scored
	Published []Figure // dropped unless the settings are the standard ones

	// MaxTrain and MaxSupervised, if above 0, are the most trajectories, and frames of each, that a
	// benchmark allows for training. A run that takes more is not set beside Published.
	MaxTrain, MaxSupervised int
}

// A Job is one trajectory to be solved. It must not depend on the others in its batch.
type Job struct {
	Split  Split
	Random *rand.Rand  // draws the start, which lies WarmUp before frame 0; nil if frame 0 is given
	Frames [][]float32 // [frame][point, channel], FrameTime apart; zeros unless given
}

// A Figure is a score that others have published.
type Figure struct {
	Label       string // the model, as its row is to be labelled
	Value       float64
	Approximate bool // read off a chart

	// The cell of the table, if the protocol has several.
	Split    Split
	Window   string
	Observed float64
}

// horizonFigures returns a row of the ENF paper's tables: the MSE on the training split at t_in
// and t_out, and then on the test split.
func horizonFigures(label string, observed float64, mse ...float64) (row []Figure) {
	for i, value := range mse {
		row = append(row, Figure{Label: label, Value: value, Split: []Split{Train, Test}[i/2], Window: []string{"in", "out"}[i%2], Observed: observed})
	}
	return row
}

var (
	unitCircle = datasets.Axis{Max: 1, Periodic: true}
	vorticity  = datasets.Field{Name: "vorticity"}
)

// cube returns the layout of fields on a domain whose axes are all alike.
func cube(dims int, axis datasets.Axis, symmetries []datasets.Symmetry, fields ...datasets.Field) datasets.Layout {
	layout := datasets.Layout{Fields: fields, Symmetries: symmetries}
	for _, axis.Name = range []string{"x", "y", "z"}[:dims] {
		layout.Axes = append(layout.Axes, axis)
	}
	return layout
}

// points returns the grid's coordinates as [point, axis], the last axis running fastest.
func (p PDE) points() []float32 {
	points := make([]float32, 0, kernels.Size(p.Grid)*p.Dims())
	for _, cell := range kernels.Indices(p.Grid) {
		for i, axis := range p.Axes {
			share := (float64(cell[i]) + p.Offset) / float64(p.Grid[i])
			points = append(points, float32(axis.Min+share*(axis.Max-axis.Min)))
		}
	}
	return points
}

// frameSize returns the number of values in a frame.
func (p PDE) frameSize() int { return kernels.Size(p.Grid) * p.Channels() }

func uniform(random *rand.Rand, low, high float64) float64 {
	return low + (high-low)*random.Float64()
}
