package source

import (
	"cmp"
	"fmt"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/solvers"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
)

// Unless the config says otherwise, a record is forecast 1/horizonShare of its length ahead, within
// these bounds, and validation and the test each take 1/heldOutShare of it, in whole horizons.
const (
	horizonShare = 30
	minHorizon   = 1
	maxHorizon   = 24
	heldOutShare = 6
)

// Under train.auto_size, forecasts of a record of at least longRecord frames start from recordHistory of them.
// A record rarely measures the whole state, and the frames before the last show how it is changing.
const recordHistory, longRecord = 3, 60

// splitRecord divides one long trajectory in time order: training, validation, the test. Half a horizon is
// left out before each of the last two, as neighbouring frames say much about each other.
func (s *files) splitRecord(log progress.Log, c *config.Config) error {
	d, record := &c.Data, s.Trajectories[0]
	frames := min(len(record.Times), cmp.Or(d.Frames, len(record.Times)))
	if c.Train.AutoSize && c.Train.From == "" && !c.Given("data.history") && frames >= longRecord && (d.Supervised == 0 || d.Supervised > recordHistory) {
		d.History = recordHistory
	}
	horizon := cmp.Or(c.Score.Horizon, min(max(frames/horizonShare, minHorizon), maxHorizon))
	if d.Supervised = cmp.Or(d.Supervised, d.History+horizon); d.Supervised <= d.History {
		return fmt.Errorf("data.history=%d leaves nothing to forecast in a window of data.supervised=%d frames: lower it", d.History, d.Supervised)
	}
	c.Score.Horizon = cmp.Or(c.Score.Horizon, d.Supervised-d.History)
	if c.Score.Protocol == "horizon" {
		c.Score.Protocol = "starts"
	}
	ahead := d.Supervised - d.History // not score.horizon, which may change after training
	gap, share := (ahead+1)/2, max(frames/heldOutShare/ahead*ahead, d.Supervised)
	var validation, test int // frames, with the gap
	if d.ValidationPath == "" {
		d.Validation = cmp.Or(d.Validation, share)
		validation = gap + d.Validation
	}
	if d.TestPath == "" {
		d.Test = cmp.Or(d.Test, share)
		test = gap + d.Test
	}
	d.Train = cmp.Or(d.Train, max(frames-validation-test, d.Supervised))
	if d.Train < d.Supervised || d.Train+validation+test > frames {
		return fmt.Errorf("%s holds one trajectory of %d frames, which cannot give %d to training, in windows of %d, and %d to validation and the test: "+
			"lower data.supervised, data.history or the sizes of the splits, or check data.axes", d.Path, frames, d.Train, d.Supervised, validation+test)
	}
	text := "one record, split in time order:"
	take := func(split solvers.Split, first, count int) {
		part := record.Window(first, first+count)
		s.splits[split] = []datasets.Trajectory{part}
		text += fmt.Sprintf(" %s %s to %s (%d frames);", split, s.Clock.Date(part.Times[0]), s.Clock.Date(part.Times[count-1]), count)
	}
	take(solvers.Train, 0, d.Train)
	if validation > 0 {
		take(solvers.Validation, d.Train+gap, d.Validation)
		s.throughValidation = []datasets.Trajectory{record.Window(0, d.Train+validation)}
	}
	if test > 0 {
		take(solvers.Test, frames-d.Test, d.Test)
	}
	s.record = true
	log.Printf("%s training sees windows of %d frames", text, d.Supervised)
	return nil
}

// IsRecord reports whether a source's training split is the start of one long trajectory.
func IsRecord(data Source) bool {
	s, ok := data.(*files)
	return ok && s.record
}

// ThroughValidation returns a record from its first frame to the last of its validation split.
// It is nil for other data, and if the record gives no frames to validation.
func ThroughValidation(data Source) *datasets.Set {
	if s, ok := data.(*files); ok && s.throughValidation != nil {
		return &datasets.Set{Layout: s.Layout, Trajectories: s.throughValidation}
	}
	return nil
}

// maxWindowValues bounds the values of all of a record's windows, each of which a model may go through.
const maxWindowValues = 64 << 20

// windows returns overlapping windows that share a record's memory, and hold every step from one of its
// frames to the next. One starts at each frame, unless the record is large.
func windows(record datasets.Trajectory, frames, history int) []datasets.Trajectory {
	stride := min(1+len(record.Values)*frames/maxWindowValues, frames-history)
	var all []datasets.Trajectory
	last := len(record.Times) - frames
	for first := 0; first < last; first += stride {
		all = append(all, record.Window(first, first+frames))
	}
	return append(all, record.Window(last, last+frames))
}
