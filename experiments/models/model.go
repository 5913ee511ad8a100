package models

import (
	"errors"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs"
)

// A Model learns to forecast. Everything it takes and returns is in the data's units.
// Its methods use all of the task's workers, and must not be called concurrently.
type Model interface {
	// Steps returns the number of steps that training takes.
	Steps() int

	// Train takes one step and returns its loss. A model from [Kind.New] sees only the task's Frames of
	// each trajectory, which must not change between steps. The result depends only on the model's
	// State, the data and the step, so a run resumes by restoring State and going on counting.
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
	Seen   datasets.Trajectory // the task's History frames, at the observed points only; its Known must reach the last of Times
	Points []float32           // [point, axis]
	Times  []float64           // increasing, none before the last of Seen.Times

	// Window, unless it is nil, asks for the start that best explains Seen and some earlier readings,
	// all of which may be noisy. Only a model that [Assimilates] takes one.
	Window *Window
}

// A Window holds the readings that precede a request's own.
type Window struct {
	// Earlier are readings up to the last of Seen.Times, in any order, and none of them is in Seen. Each trajectory
	// has its own Times, Points and Values, so a sensor that moves takes one for each time. It may be empty.
	Earlier []datasets.Trajectory

	// Noise is the standard deviation of a reading's error, [channel]. If it is nil, the readings tell it.
	Noise []float32
}

// Assimilates reports whether a model takes requests with a [Window]. It must have the method Assimilates() bool.
func Assimilates(model Model) bool {
	assimilator, ok := unwrap(model).(interface{ Assimilates() bool })
	return ok && assimilator.Assimilates()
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

// Trace returns the plan of a one-worker model's last training step and the data that it ran on, so that
// another framework can repeat the step. The model must have the method Trace() (*graphs.Plan, []*graphs.Tensor).
func Trace(model Model) (*graphs.Plan, []*graphs.Tensor, error) {
	if traced, ok := unwrap(model).(interface {
		Trace() (*graphs.Plan, []*graphs.Tensor)
	}); ok {
		if plan, batch := traced.Trace(); plan != nil {
			return plan, batch, nil
		}
	}
	return nil, nil, errors.New("the model has taken no step that can be traced")
}
