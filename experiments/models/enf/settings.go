package enf

import (
	"cmp"
	"errors"

	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/experiments/models/internal/latent"
)

// Settings describes an Equivariant Neural Field with a latent EGNN ODE, and its training.
type Settings struct {
	Group     string  `json:"group" doc:"The symmetry: se2, se3, torus, translation, none, or a registered group."`
	Latents   int     `json:"latents" validate:"min=1,max=256" doc:"Posed latents. They start on the most even grid of that many."`
	Width     int     `json:"width" validate:"min=1,max=1024" doc:"Numbers in a latent's appearance."`
	Hidden    int     `json:"hidden" validate:"min=1,max=2048" doc:"The field's hidden width."`
	Heads     int     `json:"heads" validate:"min=1,max=16" doc:"Attention heads."`
	Frequency float64 `json:"frequency" validate:"gt=0,max=1000" doc:"Spread of the sine features' first frequencies, in radians over half of the domain."`
	Window    float64 `json:"window" validate:"min=0,max=100" doc:"Width of the Gaussian window on attention, where the domain is 2 long; 0 for none."`
	Terms     int     `json:"terms" validate:"min=0,max=16" doc:"Position-dependent terms in each value; 0 for the paper's equation 3."`
	Start     float64 `json:"start" validate:"min=-10,max=10" doc:"The value at which every appearance starts."`
	PosePace  float64 `json:"pose_pace" validate:"min=0,max=100" doc:"How fast a fit moves poses, against appearances; 0 leaves them on their grid."`

	ODEHidden int  `json:"ode_hidden" validate:"min=1,max=2048" doc:"The EGNN's hidden width."`
	ODELayers int  `json:"ode_layers" validate:"min=1,max=16" doc:"The EGNN's layers."`
	Moving    bool `json:"moving" doc:"Whether the ODE moves poses as well as appearances."`
	latent.Integration

	FitSteps   int     `json:"fit_steps" validate:"min=1,max=100000" doc:"Adam steps that fit a new latent to the observed frame."`
	FitPoints  int     `json:"fit_points" validate:"min=1,max=65536" doc:"Observed points in each of those steps."`
	FitRate    float64 `json:"fit_rate" validate:"gt=0,max=10" doc:"Learning rate of that fit."`
	Pull       float64 `json:"pull" validate:"min=0,max=100" doc:"Weight of a latent's mean square distance from its start, in every loss that moves it."`
	SparsePull float64 `json:"sparse_pull" validate:"min=0,max=10000" doc:"A fit adds this, divided by the number of observed points, to pull."`

	Steps       int     `json:"steps" validate:"min=1,max=100000000" doc:"Training steps of stages 1, 2 and 4. Stage 4, which trains the ODE on refitted latents, gets what the others leave."`
	FieldShare  float64 `json:"field_share" validate:"min=0,max=1" doc:"The share of stage 1, which trains the field on single frames."`
	FieldFrames int     `json:"field_frames" validate:"min=1,max=10000000" doc:"Training frames that own a latent in stage 1."`
	FieldPoints int     `json:"field_points" validate:"min=1,max=65536" doc:"Random points of each frame in stage 1."`
	Noise       float64 `json:"noise" validate:"min=0,max=10" doc:"Spread of the noise on latents in stage 1."`
	JointShare  float64 `json:"joint_share" validate:"min=0,max=1" doc:"The share of stage 2: the paper's single objective, for field, ODE and latents together."`
	Refits      int     `json:"refits" validate:"min=1,max=64" doc:"Stage 3: how often each training trajectory gets a latent by the test-time fit."`
	Points      int     `json:"points" validate:"min=1,max=65536" doc:"Random points of each frame of a rollout."`
	Batch       int     `json:"batch" validate:"min=1,max=4096" doc:"Frames or trajectories in a step."`
	LatentRate  float64 `json:"latent_rate" validate:"gt=0,max=10" doc:"Learning rate of the stored latents in stages 1 and 2."`
	batching.Augmentation
	latent.Learning
}

func init() {
	models.Register(models.Definition[Settings]{Name: "enf", Rank: 5, Reads: models.UniformInputs, New: newModel, Check: Settings.check, Bytes: Settings.bytes, Defaults: Settings{
		Group: "translation", Latents: 4, Width: 32, Hidden: 128, Heads: 2, Frequency: 3, Window: 0.7, Terms: 1,
		ODEHidden: 128, ODELayers: 2, Integration: latent.Integration{Integrator: "midpoint", Substeps: 1},
		FitSteps: 300, FitPoints: 128, FitRate: 0.1, Pull: 1e-3, SparsePull: 0.5,
		Steps: 30000, FieldShare: 0.7, FieldFrames: 4096, FieldPoints: 128, Noise: 0.02, Refits: 1, Points: 64,
		Batch: 16, LatentRate: 0.15, Learning: latent.Learning{Rate: 2e-3, Anneal: true, Beta2: 0.99, Decay: 0.01, Clip: 1, SOAP: true},
	}})
}

func (c Settings) check(task models.Task) error {
	g, groupErr := latent.NewGroup(c.Group, task.Layout)
	_, err := c.Generators(task.Layout)
	switch err := cmp.Or(groupErr, err); {
	case err != nil:
		return err
	case g.Rotates() && latent.HasVectors(task.Layout):
		return errors.New("group: enf does not rotate vector fields; use translation, or the model enf-plus")
	case c.FieldShare+c.JointShare > 1:
		return errors.New("field_share: it and joint_share add up to more than 1; lower one")
	case c.JointShare == 0 && (c.FieldShare == 0 || c.FieldShare == 1):
		return errors.New("field_share: without a joint stage, the field and the ODE each need steps; set it between 0 and 1")
	}
	return nil
}

func (c Settings) bytes(task models.Task) float64 {
	latents, hidden, ode := float64(c.Latents), float64(c.Hidden), float64(c.ODEHidden)
	rows, states := latents*float64(c.Heads*(1+c.Terms)), float64(c.Batch*task.Frames)
	weights := 2*float64(c.Heads)*hidden*hidden + 6*float64(c.ODELayers)*ode*ode
	decoding := (states + fitBatch*float64(task.Workers)) * 4 * rows * (hidden + float64(max(c.Points, c.FieldPoints, c.FitPoints)))
	rollout := states * float64(c.Evaluations()) * float64(c.ODELayers) * latents * (4*latents + 10) * ode
	stored := latents * float64(c.Width+7) * float64(3*c.FieldFrames+(3+c.Refits)*task.Trajectories)
	return 4 * (weights*float64(6+3*task.Workers) + decoding + rollout + stored)
}
