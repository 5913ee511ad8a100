package models

import (
	"fmt"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
)

// checked does for every model what none should have to do for itself.
type checked struct {
	Model
	task     Task
	baseline bool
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
	return c.Model.Forecast(requests)
}

// maxHorizon is the most frames ahead that a forecast may ask for.
const maxHorizon = 100_000

func (c *checked) check(r Request) error {
	seen, last, layout := r.Seen, len(r.Seen.Times)-1, c.task.Layout
	dims, channels := layout.Dims(), layout.Channels()
	switch {
	case len(seen.Times) < c.task.History:
		return fmt.Errorf("the model starts from %d frames, and was given %d", c.task.History, len(seen.Times))
	case len(seen.Points)%dims != 0 || len(r.Points)%dims != 0 || len(seen.Values) != len(seen.Times)*len(seen.Points)/dims*channels:
		return fmt.Errorf("the model takes points with %d coordinates and %d values each", dims, channels)
	case len(seen.Parameters) != len(layout.Parameters):
		return fmt.Errorf("the model takes the parameters %q, and was given %d", layout.Parameters, len(seen.Parameters))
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
