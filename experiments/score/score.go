package score

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/internal/forecast"
)

// Settings say what is scored, and how.
type Settings struct {
	Protocol     string    `json:"protocol"     validate:"oneof=horizon starts steps apebench relative-l2"       doc:"horizon forecasts every frame from the start of a trajectory; starts forecasts up to score.horizon from every place in a long record; steps forecasts one frame and five from every place in it; apebench and relative-l2 are the scores of the public benchmarks."`
	Splits       []string  `json:"splits"       validate:"min=1,unique,dive,oneof=train validation test" doc:"Splits to score. Tune with [validation], which never touches the test data."`
	Trajectories int       `json:"trajectories" validate:"min=0"                                         doc:"The most trajectories scored in a split. 0 means 128 of train and all of the others."`
	Observed     []float64 `json:"observed"     validate:"min=1,unique,dive,gt=0,max=1"                  doc:"Shares of the points that a model is shown."`
	Seed         uint64    `json:"seed"                                                                  doc:"Seed of the choice of observed points, which is the same for every model."`
	Channels     bool      `json:"channels" doc:"Also score each channel by RMSE, nRMSE, VRMSE, spectral band and correlation time. A file turns it on."`

	Horizon int     `json:"horizon" validate:"min=0,max=100000" doc:"The longest lead, in frames, that the protocol starts scores. 0 means as far as training supervised."`
	Starts  int     `json:"starts" validate:"min=0" doc:"The most starts that the protocols starts and steps score in a split, evenly spaced. 0 means all."`
	Noise   float64 `json:"noise" validate:"min=0,max=100" doc:"Gaussian noise on all that a model is shown, as a share of each channel's standard deviation in training."`
	Window  int     `json:"window" validate:"min=0,max=100" doc:"Above 1, a model is shown this many frames up to the start, each at its own random points."`

	Equivariance int `json:"equivariance" validate:"min=0,max=1024"   doc:"Trajectories on which evaluate measures the equivariance error; 0 skips it."`
	Refine       int `json:"refine"       validate:"min=1,max=16"     doc:"Above 1, also score against the solver on a grid this many times finer."`
	Subframes    int `json:"subframes"    validate:"min=1,max=16"     doc:"Above 1, also score against the solver at this many times for each frame."`
	Rollout      int `json:"rollout"      validate:"min=0,max=100000" doc:"Above 0, also forecast this many frames and report the worst trajectory."`
}

var protocols = map[string]func(context.Context, Subject, *datasets.Set, Settings) ([]Row, error){
	"horizon":     horizon,
	"starts":      starts,
	"steps":       steps,
	"apebench":    apebench.score,
	"relative-l2": relativeL2.score,
}

// A Row is one error of one model.
type Row struct {
	Model    string    `json:"model"`
	Observed float64   `json:"observed"` // the share of points shown
	Split    string    `json:"split"`
	Window   string    `json:"window"`
	Part     string    `json:"part,omitempty"` // which channels; empty for all of them
	MSE      Number    `json:"mse"`
	NMSE     Number    `json:"nmse"`               // MSE over the truth's mean square
	ByFrame  []Number  `json:"by_frame,omitempty"` // the MSE of each frame of the window
	Channels []Channel `json:"channels,omitempty"`
	Metric   *Metric   `json:"metric,omitempty"`   // only under a benchmark's protocol
	Starts   int       `json:"starts,omitempty"`   // forecasts in the window "leads"
	Skill    *Skill    `json:"skill,omitempty"`    // only after [AddSkill]
	Coverage *float64  `json:"coverage,omitempty"` // the share of values within the subject's Bands, if it has any

	// Of the trajectories whose last frame seen is empty, Late counts those that were forecast from a later
	// frame, and LeftOut those that have none.
	Late    int `json:"late,omitempty"`
	LeftOut int `json:"left_out,omitempty"`

	baseline bool
	cases    []forecast.Tally // the errors of each forecast, apart from lead 0
	block    int              // how many consecutive cases depend on each other
}

// Value returns the error by which the row's protocol ranks models: its Metric if it has one, or else its MSE.
func (r Row) Value() float64 {
	if r.Metric != nil {
		return r.Metric.Value
	}
	return float64(r.MSE)
}

var errZeroTruth = errors.New("the scored frames are zero everywhere, so they have no relative error: use score.protocol=horizon")

// Check reports why trajectories of so many frames cannot be scored for a model with the given history.
func (s Settings) Check(frames, history int) error {
	switch {
	case s.Protocol == "relative-l2" && s.Window > relativeL2Seen:
		return fmt.Errorf("score.protocol=relative-l2 shows a model %d frames, and score.window is %d: lower it", relativeL2Seen, s.Window)
	case s.Window > history && frames <= s.Window:
		return fmt.Errorf("no trajectory has a frame to score after a window of %d: lower score.window", s.Window)
	case s.Protocol == "relative-l2" && history > relativeL2Seen:
		return fmt.Errorf("score.protocol=relative-l2 shows a model %d frames, and data.history is %d: lower it", relativeL2Seen, history)
	case s.Protocol == "relative-l2" && frames <= relativeL2Seen:
		return fmt.Errorf("score.protocol=relative-l2 scores the frames after the first %d, and the data has %d: raise data.frames, or choose another protocol",
			relativeL2Seen, frames)
	case frames <= history:
		return fmt.Errorf("no trajectory has a frame to score after a history of %d: lower data.history", history)
	}
	return nil
}

// Crop cuts each trajectory to the frames that the protocol uses, of which a model sees the first history
// or, if that is longer, the first Window.
func (s Settings) Crop(set *datasets.Set, history int) *datasets.Set {
	cropped, history := &datasets.Set{Layout: set.Layout}, max(history, s.Window)
	for _, t := range set.Trajectories {
		switch frames := len(t.Times); s.Protocol {
		case "apebench":
			t = t.Window(0, min(frames, history+apebenchFrames))
		case "relative-l2":
			t = t.Window(min(frames, max(0, relativeL2Seen-history)), frames)
		}
		cropped.Trajectories = append(cropped.Trajectories, t)
	}
	return cropped
}

// Equip returns the subject with the sensors that the settings describe.
func (s Settings) Equip(subject Subject) Subject {
	subject.Sensors = forecast.Sensors{Noise: s.Noise, Window: s.Window}
	return subject
}

// prepare checks that a set can be scored, and returns the equipped subject and the cropped set.
func (s Settings) prepare(subject Subject, set *datasets.Set) (Subject, *datasets.Set, error) {
	frames := 0
	for _, t := range set.Trajectories {
		frames = max(frames, len(t.Times))
	}
	if protocols[s.Protocol] == nil {
		return subject, nil, fmt.Errorf("unknown score.protocol %q: choose from %v", s.Protocol, slices.Sorted(maps.Keys(protocols)))
	}
	return s.Equip(subject), s.Crop(set, subject.Task.History), s.Check(frames, subject.Task.History)
}

// Validate returns one error by which to choose among models or checkpoints: the protocol's metric if it has one,
// or else the MSE apart from lead 0, averaged over the shares of observed points. It is +Inf if a forecast blew up.
func Validate(ctx context.Context, subject Subject, set *datasets.Set, settings Settings) (float64, error) {
	subject, set, err := settings.prepare(subject, set)
	if err != nil {
		return 0, err
	}
	subject.Bands, settings.Channels = nil, false
	protocol := protocols[settings.Protocol]
	if settings.Protocol == "starts" {
		protocol = leads
	}
	rows, err := protocol(ctx, subject, set, settings)
	var total forecast.Tally
	for _, row := range rows {
		if row.Metric != nil {
			total.Merge(forecast.Tally{Errors: row.Metric.Value, Count: 1})
		} else {
			total.Merge(forecast.Sum(row.cases))
		}
	}
	switch {
	case err != nil:
		return 0, err
	case total.Count == 0:
		return 0, errors.New("no validation trajectory has values to start from and later ones to score: choose others with data.seed or data.select.n")
	case math.IsNaN(total.MSE()):
		return math.Inf(1), nil
	}
	return total.MSE(), nil
}

// Split scores a model on the trajectories of the named split.
func Split(ctx context.Context, subject Subject, name string, set *datasets.Set, settings Settings) ([]Row, error) {
	subject, set, err := settings.prepare(subject, set)
	if err != nil {
		return nil, err
	}
	_, dropped := subject.Startable(set)
	leftOut := len(set.Trajectories) - len(dropped)
	late := len(slices.DeleteFunc(dropped, func(frames int) bool { return frames == 0 }))
	rows, err := protocols[settings.Protocol](ctx, subject, set, settings)
	if err == nil && rows == nil && len(settings.Splits) == 1 { // beside other splits, the table's title reports it
		err = fmt.Errorf("no %s trajectory has values to start from and later ones to score: choose others with data.seed or data.select.n", name)
	}
	for i := range rows {
		rows[i].Model, rows[i].Split, rows[i].Late, rows[i].LeftOut = subject.Kind.Name, name, late, leftOut
		rows[i].baseline = subject.Kind.Baseline
	}
	return rows, err
}

// A Number is an error. That of a forecast that blew up is not finite, and is null in JSON.
type Number float64

// MarshalJSON implements [json.Marshaler].
func (n Number) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// UnmarshalJSON implements [json.Unmarshaler].
func (n *Number) UnmarshalJSON(text []byte) error {
	*n = Number(math.NaN()) // null leaves it so
	return json.Unmarshal(text, (*float64)(n))
}

// A Subject is a Model, with its Kind and the Task that it was built for.
type Subject = forecast.Subject
