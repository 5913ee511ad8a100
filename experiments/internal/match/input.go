package match

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/formats"
)

// Like returns the layout with which to read an input: see [formats.Options].
func (tr Training) Like() *datasets.Layout {
	like := tr.Layout
	like.Clock.Step = cmp.Or(like.Clock.Step, tr.FrameTime)
	return &like
}

// An Input is observations in a model's terms, and the way back to those of their file.
type Input struct {
	// Layout is that of a forecast at the observed points: the model's domain, in the file's terms.
	Layout datasets.Layout

	Seen []datasets.Trajectory // the frames that each forecast starts from

	read     []datasets.Trajectory // as the file has them
	training Training
	far      policy
	shifts   []float32 // [channel]: added to the file's values
}

// A policy says what becomes of an input that is far from all that the model was trained on.
type policy int

const (
	refuse policy = iota
	offer         // refuse, and name the key that allows it
	allow
)

// Match brings a set that was read with [Training.Like] into the model's terms. It refuses one that
// the model cannot take and, unless told to extrapolate, one far from all that it was trained on.
func (tr Training) Match(set *datasets.Set, extrapolate bool) (*Input, error) {
	far := offer
	if extrapolate {
		far = allow
	}
	in, err := tr.newInput(set.Layout, far)
	if err != nil {
		return nil, err
	}
	for n, t := range set.Trajectories {
		seen, err := in.history(t)
		if err == nil {
			seen = in.convert(seen)
			err = cmp.Or(in.CheckPoints(seen.Points), in.checkValues(seen), in.checkParameters(seen.Parameters))
		}
		if err != nil {
			return nil, fmt.Errorf("trajectory %d: %w", n, err)
		}
		in.Seen, in.read = append(in.Seen, seen), append(in.read, t)
	}
	return in, nil
}

// newInput returns an input without observations, for a file of the given layout.
func (tr Training) newInput(file datasets.Layout, far policy) (*Input, error) {
	if l := tr.Layout; file.Dims() != l.Dims() || file.Channels() != l.Channels() || len(file.Parameters) != len(l.Parameters) {
		return nil, fmt.Errorf("the file holds %s, and the model was trained on %s: choose the same with data.fields, data.axes and data.select",
			formats.Describe(file), formats.Describe(l))
	}
	in := &Input{Layout: tr.Layout, training: tr, far: far}
	in.Layout.Order, in.Layout.Labels = cmp.Or(file.Order, in.Layout.Order), cmp.Or(file.Labels, in.Layout.Labels)
	in.Layout.Fields, in.Layout.Grid, in.Layout.Lines, in.Layout.Clock = file.Fields, file.Grid, file.Lines, file.Clock
	return in, cmp.Or(in.matchClock(file), in.matchUnits(file), in.matchKnown(file), in.matchAxes(file))
}

// Earlier returns the readings of trajectory n from at most so many frames of training before the last
// one, but for those in Seen. The set that was matched must still be open.
func (in *Input) Earlier(n int, frames float64) []datasets.Trajectory {
	t := in.read[n]
	since := t.Times[len(t.Times)-1] - (frames+spacingTolerance)*in.training.FrameTime
	earlier := datasets.Trajectory{Points: slices.Clone(t.Points)}
	for k, time := range t.Times {
		if time >= since && !slices.Contains(in.Seen[n].Times, time) && slices.ContainsFunc(t.Frame(k), measured) {
			earlier.Times, earlier.Values = append(earlier.Times, time), append(earlier.Values, t.Frame(k)...)
		}
	}
	if earlier.Times == nil {
		return nil
	}
	return []datasets.Trajectory{in.convert(earlier)}
}

// Coverage returns the values in the last frame of Seen[n] as a share of those that the training grid has
// outside its mask. For a model that was trained on scattered points, the input's own stand in for the grid.
func (in *Input) Coverage(n int) float64 {
	l, seen := in.training.Layout, in.Seen[n]
	count := 0
	for _, v := range seen.Frame(len(seen.Times) - 1) {
		if measured(v) {
			count++
		}
	}
	points := seen.Points
	if l.Grid != nil {
		points = l.GridPoints()
	}
	return min(1, float64(count)/float64(len(points)/l.Dims()*l.Channels()-len(in.training.masked(points))))
}

func (in *Input) matchKnown(file datasets.Layout) error {
	for i, trained := range in.training.Layout.Inputs {
		if i >= len(file.Inputs) {
			return fmt.Errorf("the model reads the known input %s, and the file lacks it: add it", trained.Name)
		}
		if shift, ok := shiftBetween(file.Inputs[i].Unit, trained.Unit); !ok || shift != 0 {
			return fmt.Errorf("%s is in %s, and the model was trained on %s: convert it", trained.Name, file.Inputs[i].Unit, trained.Unit)
		}
	}
	return nil
}

// farOff is the error of an input that the model can take, but has seen nothing like.
func (in *Input) farOff(format string, args ...any) error {
	switch in.far {
	case allow:
		return nil
	case offer:
		format += ", or say extrapolate=true to forecast all the same"
	}
	return fmt.Errorf(format, args...)
}

func (in *Input) matchClock(file datasets.Layout) error {
	trained, clock := in.training.Layout, file.Clock
	if len(in.training.Cycles) > 0 && (clock.Calendar == "" || file.Assumed.Times) {
		return errors.New("the model reads the time of day or year, and the file has no dates: give its times as dates")
	}
	if trained.Clock.Unit != "" && clock.Unit != "" && clock.Seconds == 0 && clock.Unit != trained.Clock.Unit {
		return fmt.Errorf("the times are in %s, and the model's in %s: convert them, or replace them with data.frame_time", clock.Unit, trained.Clock.Unit)
	}
	if trained.Assumed.Times && !file.Assumed.Times && clock.Step != 0 && clock.Step != 1 && clock.Step != in.training.FrameTime {
		return fmt.Errorf("the frames are %g apart, and the model, whose data had no times, counts frames: say how many with data.frame_time=1", clock.Step)
	}
	return nil
}

func (in *Input) matchUnits(file datasets.Layout) error {
	trained := in.training.Layout.Units
	in.shifts = make([]float32, file.Channels())
	if file.Units != nil {
		in.Layout.Units = file.Units
	}
	for c := range min(len(trained), len(file.Units)) {
		shift, ok := shiftBetween(file.Units[c], trained[c])
		if !ok {
			return fmt.Errorf("%s is in %s, and the model was trained on %s: convert it, and give it that unit", file.ChannelNames()[c], file.Units[c], trained[c])
		}
		in.shifts[c] = float32(shift)
	}
	return nil
}

func (in *Input) matchAxes(file datasets.Layout) error {
	grid := in.training.Layout.Grid
	if file.Assumed.Coordinates && !slices.Equal(file.Grid, grid) && slices.Equal(slices.Sorted(slices.Values(file.Grid)), slices.Sorted(slices.Values(grid))) {
		if err := in.farOff("read as %s, the array has the model's grid %v turned into %v: correct data.axes", file.Order, grid, file.Grid); err != nil {
			return err
		}
	}
	in.Layout.Axes = slices.Clone(in.Layout.Axes)
	for a, given := range file.Axes {
		axis := &in.Layout.Axes[a]
		if shift, ok := shiftBetween(given.Unit, axis.Unit); !ok || shift != 0 {
			return fmt.Errorf("%s is in %s, and the model's is in %s: convert it, or check data.axes", cmp.Or(given.Label, given.Name), given.Unit, axis.Unit)
		}
		axis.Label, axis.Unit = cmp.Or(given.Label, axis.Label), cmp.Or(given.Unit, axis.Unit)
		if axis.Unit == "degrees_east" && !axis.Periodic { // 350 and -10 are one longitude
			axis.Origin += 360 * math.Round((given.Min+given.Max-axis.Min-axis.Max)/2/360)
		}
		if file.Grid != nil && file.Grid[a] > 2 && given.Max-given.Min < (axis.Max-axis.Min)/10 {
			err := in.farOff("the grid is %.4g long in %s, and the model's domain %.4g: check the units", given.Max-given.Min, axis.Name, axis.Max-axis.Min)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// spacingTolerance is the share by which the times between frames may differ, as files round them.
const spacingTolerance = 0.02

// history returns a copy of the last frame and of those before it that are spaced as in training.
func (in *Input) history(t datasets.Trajectory) (datasets.Trajectory, error) {
	tr, last := in.training, len(t.Times)-1
	if len(t.Times) < tr.History {
		return t, fmt.Errorf("the model starts from %d frames, and there are %d: give more", tr.History, len(t.Times))
	}
	spacing := cmp.Or(tr.Spacing, Range{tr.FrameTime, tr.FrameTime})
	allowed, frames := Range{spacing[0] * (1 - spacingTolerance), spacing[1] * (1 + spacingTolerance)}, []int{last}
	for k := last - 1; k >= 0 && len(frames) < tr.History; k-- {
		if allowed.holds(t.Times[frames[0]] - t.Times[k]) {
			frames = slices.Insert(frames, 0, k)
		}
	}
	if len(frames) < tr.History {
		unit := cmp.Or(tr.Layout.Clock.Seconds, 1)
		err := in.farOff("the model starts from %d frames %.6g apart, and these are %.6g apart: give such frames, or correct their times with data.frame_time",
			tr.History, tr.FrameTime/unit, (t.Times[frames[0]]-t.Times[max(0, frames[0]-1)])/unit)
		if err != nil {
			return t, err
		}
		frames = nil
		for k := range tr.History {
			frames = append(frames, len(t.Times)-tr.History+k)
		}
	}
	seen := datasets.Trajectory{Points: slices.Clone(t.Points), Parameters: t.Parameters, Known: t.Known}
	for _, k := range frames {
		seen.Times, seen.Values = append(seen.Times, t.Times[k]), append(seen.Values, t.Frame(k)...)
	}
	return seen, nil
}

// convert brings a trajectory, in place, to the model's units, longitudes and mask.
func (in *Input) convert(t datasets.Trajectory) datasets.Trajectory {
	for i := range t.Values {
		t.Values[i] += in.shifts[i%len(in.shifts)]
	}
	t.Known.Points = slices.Clone(t.Known.Points)
	for _, points := range [][]float32{t.Points, t.Known.Points} {
		for i := range points {
			a := i % in.Layout.Dims()
			points[i] -= float32(in.Layout.Axes[a].Origin - in.training.Layout.Axes[a].Origin)
		}
	}
	fill(t, in.training.masked(t.Points), float32(math.NaN()))
	return t
}

// CheckPoints refuses points, [point, axis], that lie beyond the model's domain by over a tenth of its
// length, or by over a period.
func (in *Input) CheckPoints(points []float32) error {
	for a, r := range ranges([]datasets.Trajectory{{Values: points}}, in.Layout.Dims()) {
		axis, margin := in.Layout.Axes[a], 0.1
		if axis.Periodic {
			margin = 1
		}
		if near := (Range{axis.Min, axis.Max}).widened(margin); near.join(r) != near {
			return in.farOff("the points span %.8g to %.8g in %s, and the model's domain %.8g to %.8g: check the units and the order of the axes",
				axis.Origin+r[0], axis.Origin+r[1], cmp.Or(axis.Label, axis.Name), axis.Origin+axis.Min, axis.Origin+axis.Max)
		}
	}
	return nil
}

// farSpreads is how many spreads from the mean are far, for a checkpoint that has no ranges.
const farSpreads = 6

// valueRange returns the range of a channel in training, or what the scale suggests of it.
func (tr Training) valueRange(c int) Range {
	if tr.Values != nil {
		return tr.Values[c]
	}
	return around(tr.Scale.Mean[c], tr.Scale.Spread[c])
}

func around(mean, spread float32) Range {
	return Range{float64(mean - farSpreads*spread), float64(mean + farSpreads*spread)}
}

// checkValues refuses values that lie beyond the range of training by more than its width. Without a
// range it can only judge most of the values, as a peak may stand any number of spreads high.
func (in *Input) checkValues(t datasets.Trajectory) error {
	tr, channels := in.training, len(in.shifts)
	if !slices.ContainsFunc(t.Frame(len(t.Times)-1), measured) {
		return errors.New("its last frame has no value where the model has any: choose another with data.select.t")
	}
	for c, r := range ranges([]datasets.Trajectory{t}, channels) {
		trained := tr.valueRange(c)
		far := trained.widened(1).join(r) != trained.widened(1)
		if tr.Values == nil {
			var distance, count float64
			for i := c; i < len(t.Values); i += channels {
				if !missing(t.Values[i]) {
					distance, count = distance+math.Abs(float64(tr.Scale.Normalise(t.Values[i], c))), count+1
				}
			}
			far = distance > farSpreads*count
		}
		if zero := in.zero(c); far && trained != empty {
			return in.farOff("%s spans %.6g to %.6g, and in training about %.6g to %.6g: check its unit and data.fields",
				in.Layout.ChannelNames()[c], zero+r[0], zero+r[1], zero+trained[0], zero+trained[1])
		}
	}
	return nil
}

// zero returns the file's number for the model's value 0 in a channel.
func (in *Input) zero(c int) float64 {
	if in.Layout.Offsets == nil {
		return -float64(in.shifts[c])
	}
	return in.Layout.Offsets[c] - float64(in.shifts[c])
}

func (in *Input) checkParameters(values []float32) error {
	tr := in.training
	for p, v := range values {
		trained := around(tr.Scale.ParameterMean[p], tr.Scale.ParameterSpread[p]/2)
		if tr.Parameters != nil {
			trained = tr.Parameters[p]
		}
		if !trained.widened(1).holds(float64(v)) {
			return in.farOff("%s is %g, and in training about %.6g to %.6g: check its unit", tr.Layout.Parameters[p], v, trained[0], trained[1])
		}
	}
	return nil
}

// divergedWidths is how many widths beyond the range of training and input a forecast has diverged.
const divergedWidths = 10

// Restore brings the forecast from Seen[n], in place, to the file's terms, with NaN under the mask.
// It refuses one that has diverged.
func (in *Input) Restore(n int, forecast datasets.Trajectory) error {
	bounds, channels := ranges(in.Seen[n:n+1], len(in.shifts)), len(in.shifts)
	for c, seen := range bounds {
		bounds[c] = seen.join(in.training.valueRange(c)).widened(divergedWidths)
	}
	masked := in.training.masked(forecast.Points)
	for k, time := range forecast.Times {
		frame, skip := forecast.Frame(k), masked
		for i, v := range frame {
			switch c := i % channels; {
			case len(skip) > 0 && skip[0] == i:
				frame[i], skip = float32(math.NaN()), skip[1:]
			case bounds[c].holds(float64(v)):
				frame[i] -= in.shifts[c]
			default:
				lead := (time - in.Seen[n].Times[in.training.History-1]) / cmp.Or(in.training.Layout.Clock.Seconds, 1)
				return fmt.Errorf("the forecast of trajectory %d diverges, with %s = %.3g at times=%.6g: ask for earlier times, observe every field, or train for longer",
					n, in.Layout.ChannelNames()[c], in.zero(c)+float64(v), lead)
			}
		}
	}
	return nil
}
