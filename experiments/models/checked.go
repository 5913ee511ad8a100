package models

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
)

// checked does for every model what none should have to do for itself.
type checked struct {
	Model
	task     Task
	baseline bool

	given, supervised *datasets.Set // the last training set, and what the model may see of it
}

func (c *checked) Train(train *datasets.Set, step int) (float64, error) {
	if train == nil || step < 0 {
		return 0, errors.New("training needs a set, and a step from 0 on")
	}
	if train != c.given {
		supervised, err := c.supervise(train)
		if err != nil {
			return 0, err
		}
		c.given, c.supervised = train, supervised
	}
	return c.Model.Train(c.supervised, step)
}

// supervise cuts each trajectory to the task's Frames, and drops any empty ones that it starts with.
func (c *checked) supervise(train *datasets.Set) (*datasets.Set, error) {
	if len(train.Trajectories) != c.task.Trajectories {
		return nil, fmt.Errorf("the model was built for %d trajectories, and was given %d", c.task.Trajectories, len(train.Trajectories))
	}
	set := &datasets.Set{Layout: c.task.Layout}
	for i, t := range train.Trajectories {
		if err := c.checkShape(t); err != nil {
			return nil, fmt.Errorf("trajectory %d: %w", i, err)
		}
		t = t.Window(0, min(c.task.Frames, len(t.Times)))
		for len(t.Times) > c.task.History && batching.Empty(t.Frame(0)) {
			t = t.Window(1, len(t.Times))
		}
		set.Trajectories = append(set.Trajectories, t)
	}
	return set, nil
}

func (c *checked) Forecast(requests []Request) ([]Forecast, error) {
	if len(requests) == 0 {
		return nil, nil
	}
	for _, r := range requests {
		if err := c.check(r); err != nil {
			return nil, err
		}
	}
	forecasts, err := c.Model.Forecast(requests)
	for i := 0; i < len(forecasts) && !c.baseline; i++ {
		c.holdConstants(forecasts[i].Values, requests[i].Seen)
	}
	return forecasts, err
}

// holdConstants forecasts exactly each channel that was constant in training, and is so in the last frame seen.
func (c *checked) holdConstants(values []float32, seen datasets.Trajectory) {
	frame, channels := seen.Frame(len(seen.Times)-1), len(c.task.Scale.Spread)
	for channel, spread := range c.task.Scale.Spread {
		var levels []float32
		for i := channel; i < len(frame) && spread == 0 && len(levels) < 2; i += channels {
			if !batching.Missing(frame[i]) && !slices.Contains(levels, frame[i]) {
				levels = append(levels, frame[i])
			}
		}
		for i := channel; i < len(values) && len(levels) == 1; i += channels {
			values[i] = levels[0]
		}
	}
}

// maxHorizon is the most frames ahead that a forecast may ask for.
const maxHorizon = 100_000

func (c *checked) check(r Request) error {
	if err := c.checkShape(r.Seen); err != nil {
		return err
	}
	switch seen, last, dims := r.Seen, len(r.Seen.Times)-1, c.task.Layout.Dims(); {
	case len(r.Points)%dims != 0:
		return fmt.Errorf("the model takes points with %d coordinates", dims)
	case !c.baseline && batching.Empty(seen.Frame(last)):
		return fmt.Errorf("no value is observed at time %g", seen.Times[last])
	case !slices.IsSorted(r.Times) || slices.ContainsFunc(r.Times, func(t float64) bool {
		ahead := batching.Ahead(seen, t, c.task.FrameTime)
		return math.IsNaN(ahead) || ahead < -batching.TimeTolerance || ahead > maxHorizon
	}):
		return fmt.Errorf("times must increase from the last observed one, %g, by at most %d frames", seen.Times[last], maxHorizon)
	}
	return nil
}

func (c *checked) checkShape(t datasets.Trajectory) error {
	layout := c.task.Layout
	switch dims, channels := layout.Dims(), layout.Channels(); {
	case len(t.Times) < c.task.History:
		return fmt.Errorf("the model starts from %d frames, and was given %d", c.task.History, len(t.Times))
	case len(t.Points) == 0 || len(t.Points)%dims != 0 || len(t.Values) != len(t.Times)*len(t.Points)/dims*channels:
		return fmt.Errorf("the model takes points with %d coordinates and %d values each", dims, channels)
	case len(t.Parameters) != len(layout.Parameters):
		return fmt.Errorf("the model takes the parameters %q, and was given %d", layout.Parameters, len(t.Parameters))
	}
	return nil
}
