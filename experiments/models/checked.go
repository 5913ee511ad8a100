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

// unwrap returns the model that a kind's definition built.
func unwrap(model Model) Model {
	if c, ok := model.(*checked); ok {
		return c.Model
	}
	return model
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
		if err := c.checkKnown(t, t.Times[0], t.Times[len(t.Times)-1]); err != nil {
			return nil, fmt.Errorf("trajectory %d: %w", i, err)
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
	first, last := r.Seen.Times[len(r.Seen.Times)-c.task.History], r.Seen.Times[len(r.Seen.Times)-1]
	if r.Window != nil {
		if err := c.checkWindow(*r.Window, last); err != nil {
			return err
		}
		for _, t := range r.Window.Earlier {
			first = min(first, t.Times[0])
		}
	}
	if len(r.Times) > 0 {
		last = r.Times[len(r.Times)-1]
	}
	return c.checkKnown(r.Seen, first, last)
}

// maxWindow is the most frames that a window may reach back.
const maxWindow = 100

// checkWindow checks a window that ends at time last.
func (c *checked) checkWindow(w Window, last float64) error {
	channels := c.task.Layout.Channels()
	unusable := func(noise float32) bool { return !(noise >= 0 && noise <= math.MaxFloat32) }
	switch {
	case !Assimilates(c.Model):
		return errors.New("the model starts from its last frames, and cannot use a window of readings: use enf-plus, and on a lattice with data.history=1 and no fine.modes")
	case w.Noise != nil && (len(w.Noise) != channels || slices.ContainsFunc(w.Noise, unusable)):
		return fmt.Errorf("the noise %v must be a standard deviation from 0 on for each of the %d channels", w.Noise, channels)
	}
	outside := func(t float64) bool {
		back := (last - t) / c.task.FrameTime
		return !(back >= -batching.TimeTolerance && back <= maxWindow)
	}
	for _, t := range w.Earlier {
		if err := c.checkValues(t); err != nil {
			return err
		}
		if !slices.IsSorted(t.Times) || slices.ContainsFunc(t.Times, outside) {
			return fmt.Errorf("the times of earlier readings must increase, within the %d frames up to the last observed one, %s", maxWindow, c.task.Layout.Clock.Date(last))
		}
	}
	return nil
}

// checkKnown reports whether t has the known inputs from time first to time last. A baseline reads none.
func (c *checked) checkKnown(t datasets.Trajectory, first, last float64) error {
	if c.baseline {
		return nil
	}
	layout, times, slack := c.task.Layout, t.Known.Times, batching.TimeTolerance*c.task.FrameTime
	if err := t.Known.Check(layout); err != nil {
		return err
	}
	for _, input := range layout.Inputs {
		if date := layout.Clock.Date; !input.Static && (first < times[0]-slack || last > times[len(times)-1]+slack) {
			return fmt.Errorf("the known input %s is given from %s to %s: give it from %s to %s",
				input.Name, date(times[0]), date(times[len(times)-1]), date(first), date(last))
		}
	}
	return nil
}

func (c *checked) checkShape(t datasets.Trajectory) error {
	switch parameters := c.task.Layout.Parameters; {
	case len(t.Times) < c.task.History:
		return fmt.Errorf("the model starts from %d frames, and was given %d", c.task.History, len(t.Times))
	case len(t.Parameters) != len(parameters):
		return fmt.Errorf("the model takes the parameters %q, and was given %d", parameters, len(t.Parameters))
	}
	return c.checkValues(t)
}

func (c *checked) checkValues(t datasets.Trajectory) error {
	dims, channels := c.task.Layout.Dims(), c.task.Layout.Channels()
	if len(t.Values) == 0 || len(t.Points)%dims != 0 || len(t.Values) != len(t.Times)*len(t.Points)/dims*channels {
		return fmt.Errorf("the model takes points with %d coordinates and %d values each", dims, channels)
	}
	return nil
}
