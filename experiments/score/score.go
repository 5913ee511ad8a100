package score

import (
	"context"
	"encoding/json"
	"math"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/internal/forecast"
)

// Settings say what is scored, and how.
type Settings struct {
	Protocol     string    `json:"protocol"     validate:"oneof=horizon steps"                            doc:"horizon forecasts every frame from the start of a trajectory; steps forecasts one frame and five from every place in it."`
	Splits       []string  `json:"splits"       validate:"min=1,unique,dive,oneof=train validation test" doc:"Splits to score. Tune with [validation], which never touches the test data."`
	Trajectories int       `json:"trajectories" validate:"min=0"                                         doc:"The most trajectories scored in a split. 0 means 128 of train and all of the others."`
	Observed     []float64 `json:"observed"     validate:"min=1,unique,dive,gt=0,max=1"                  doc:"Shares of the points that a model is shown."`
	Seed         uint64    `json:"seed"                                                                  doc:"Seed of the choice of observed points, which is the same for every model."`
	Channels     bool      `json:"channels" doc:"Also score each channel by RMSE, nRMSE, VRMSE, spectral band and correlation time. A file turns it on."`

	Equivariance int `json:"equivariance" validate:"min=0,max=1024"   doc:"Trajectories on which evaluate measures the equivariance error; 0 skips it."`
	Refine       int `json:"refine"       validate:"min=1,max=16"     doc:"Above 1, also score against the solver on a grid this many times finer."`
	Subframes    int `json:"subframes"    validate:"min=1,max=16"     doc:"Above 1, also score against the solver at this many times for each frame."`
	Rollout      int `json:"rollout"      validate:"min=0,max=100000" doc:"Above 0, also forecast this many frames and report the worst trajectory."`
}

var protocols = map[string]func(context.Context, Subject, *datasets.Set, Settings) ([]Row, error){
	"horizon": horizon,
	"steps":   steps,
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
}

// Split scores a model on the trajectories of the named split.
func Split(ctx context.Context, subject Subject, name string, set *datasets.Set, settings Settings) ([]Row, error) {
	rows, err := protocols[settings.Protocol](ctx, subject, set, settings)
	for i := range rows {
		rows[i].Model, rows[i].Split = subject.Kind.Name, name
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
