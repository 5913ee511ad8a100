package models

import (
	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs"
)

// A Model learns to forecast. Everything it takes and returns is in the data's units.
// Its methods use all of the task's workers, and must not be called concurrently.
type Model interface {
	// Steps returns the number of steps that training takes.
	Steps() int

	// Train takes one step and returns its loss. The result depends only on the model's State,
	// the data and the step, so a run resumes by restoring State and going on counting.
	Train(train *datasets.Set, step int) (float64, error)

	// Forecast returns a trajectory for each request, at the request's points and times.
	Forecast(requests []Request) ([]Forecast, error)

	// Weights returns the tensors that Forecast needs. They are live: writing to them sets the model.
	Weights() []*graphs.Tensor

	// State returns Weights and all else that Train changes, such as optimiser moments.
	State() []*graphs.Tensor
}

// A Request asks for a field at any points and times, given some observations of it.
type Request struct {
	Seen   datasets.Trajectory // the task's History frames, at the observed points only
	Points []float32           // [point, axis]
	Times  []float64           // increasing, none before the last of Seen.Times
}

// A Forecast answers a Request.
type Forecast struct {
	Values []float32 // [time, point, channel]
	Poses  [][]Pose  // [time][latent]; nil for a model without poses
}

// A Pose is where a latent stands, for drawing.
type Pose struct {
	Position []float32 // [axis]
	Heading  []float32 // a unit vector; nil where the group has no rotations
}
