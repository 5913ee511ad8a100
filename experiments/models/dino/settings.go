package dino

import (
	"errors"

	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/experiments/models/internal/latent"
)

// Settings describes DINo and its training.
type Settings struct {
	Code      int     `json:"code" validate:"min=1,max=4096" doc:"Numbers in a frame's code."`
	Width     int     `json:"width" validate:"min=2,max=2048" doc:"The decoder's width, which is even."`
	Depth     int     `json:"depth" validate:"min=0,max=16" doc:"The decoder's layers after the first."`
	Frequency float64 `json:"frequency" validate:"gt=0,max=1000" doc:"The factor on the filters' frequencies, where the domain is 2 long."`
	ODEHidden int     `json:"ode_hidden" validate:"min=1,max=8192" doc:"The ODE network's hidden width."`
	ODELayers int     `json:"ode_layers" validate:"min=1,max=16" doc:"The ODE network's hidden layers."`
	latent.Integration

	FitSteps int     `json:"fit_steps" validate:"min=1,max=100000" doc:"Adam steps that fit a new code to the observed frame."`
	FitRate  float64 `json:"fit_rate" validate:"gt=0,max=10" doc:"Learning rate of that fit."`
	Pull     float64 `json:"pull" validate:"min=0,max=100" doc:"Weight of a code's mean square in every loss that moves it; 0 as published."`

	Steps       int     `json:"steps" validate:"min=1,max=100000000" doc:"Training steps."`
	Batch       int     `json:"batch" validate:"min=1,max=4096" doc:"Trajectories in a step."`
	Points      int     `json:"points" validate:"min=1,max=65536" doc:"Random points of each frame in a step."`
	DecoderRate float64 `json:"decoder_rate" validate:"gt=0,max=10" doc:"Learning rate of the decoder; rate is that of the ODE."`
	CodeRate    float64 `json:"code_rate" validate:"gt=0,max=10" doc:"Learning rate of the stored codes."`
	batching.Augmentation
	latent.Learning
}

func init() {
	models.Register(models.Definition[Settings]{Name: "dino", Rank: 3, Reads: models.UniformInputs, New: newModel, Check: Settings.check, Bytes: Settings.bytes, Defaults: Settings{
		Code: 100, Width: 64, Depth: 3, Frequency: 8, ODEHidden: 512, ODELayers: 3, Integration: latent.Integration{Integrator: "rk4", Substeps: 1},
		FitSteps: 300, FitRate: 0.01, Pull: 0.01, Steps: 10000, Batch: 32, Points: 512, DecoderRate: 3e-3, CodeRate: 0.05,
		Learning: latent.Learning{Rate: 1e-3, Anneal: true, Beta2: 0.999},
	}})
}

func (c Settings) check(task models.Task) error {
	if c.Width%2 != 0 {
		return errors.New("width: it holds sines and cosines, so make it even")
	}
	_, err := c.Generators(task.Layout)
	return err
}

// copies returns how many moved copies of each trajectory own codes.
func (c Settings) copies() int {
	if c.Augment {
		return 8
	}
	return 1
}

func (c Settings) bytes(task models.Task) float64 {
	hidden, states := float64(c.ODEHidden)*float64(c.ODELayers), float64(c.Batch*task.Frames)
	weights := hidden*float64(c.ODEHidden+c.Code) + float64((c.Depth+1)*c.Width*(c.Width+c.Code))
	groups := float64(task.Workers)
	if task.Layout.Grid == nil {
		groups = float64(c.Batch)
	}
	decoding := groups * float64(c.Points*task.Layout.Channels()) * float64((c.Depth+1)*(4*c.Width+c.Code))
	return 4 * (weights*float64(3+task.Workers) + decoding + 3*states*float64(c.Evaluations())*hidden + 3*float64(c.copies()*task.Trajectories)*float64(task.Frames*c.Code))
}
