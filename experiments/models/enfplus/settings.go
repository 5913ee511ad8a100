package enfplus

import (
	"errors"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/experiments/models/internal/latent"
)

// Settings describes enf-plus and its training.
type Settings struct {
	Group     string  `json:"group" doc:"The symmetry: se2, se3, torus, translation, none, or a registered group."`
	Latents   int     `json:"latents" validate:"min=1,max=512" doc:"Posed latents. They stand on the most even grid of that many."`
	Width     int     `json:"width" validate:"min=1,max=1024" doc:"Numbers in a latent's appearance, for each channel and frame of history."`
	Hidden    int     `json:"hidden" validate:"min=1,max=2048" doc:"The field's sine features."`
	Frequency float64 `json:"frequency" validate:"gt=0,max=1000" doc:"Spread of the sine features' first frequencies, in radians over half of the domain."`
	Window    float64 `json:"window" validate:"min=0,max=100" doc:"Width of the Gaussian window on attention, where the domain is 2 long; 0 for none."`
	Repeats   int     `json:"repeats" validate:"min=1,max=512" doc:"How often the physics repeats along a periodic axis. The model is equivariant to shifts by that part of it."`

	Lattice

	Ridge       float64 `json:"ridge" validate:"min=1e-8,max=1000" doc:"The encoder's penalty: about the variance of the observations' noise, over that of the field."`
	PriorLayers int     `json:"prior_layers" validate:"min=0,max=16" doc:"Layers of the network that guesses what few points leave open; 0 for none."`
	ODEHidden   int     `json:"ode_hidden" validate:"min=1,max=2048" doc:"Hidden width of the ODE and of that network."`
	ODELayers   int     `json:"ode_layers" validate:"min=1,max=16" doc:"The ODE's layers."`
	latent.Integration

	Steps       int     `json:"steps" validate:"min=1,max=100000000" doc:"Training steps."`
	Batch       int     `json:"batch" validate:"min=1,max=4096" doc:"Trajectories in a step."`
	Rollout     int     `json:"rollout" validate:"min=1,max=1000" doc:"The most frames that a training forecast runs for, from a random start."`
	Points      int     `json:"points" validate:"min=1,max=65536" doc:"Random points of each frame that the loss sees."`
	Many        int     `json:"many" validate:"min=1,max=16384" doc:"Points that the encoder sees in most steps."`
	Few         int     `json:"few" validate:"min=1,max=16384" doc:"In a sparse step it sees from this many to twice as many."`
	SparseShare float64 `json:"sparse_share" validate:"min=0,max=1" doc:"The share of sparse steps."`
	Noise       float64 `json:"noise" validate:"min=0,max=10" doc:"Spread of the noise on the first latent of a training forecast."`
	Turns       bool    `json:"turns" doc:"Also train on the data's quarter turns about the centre. For scalar fields on a square whose physics has that symmetry."`
	Glide       bool    `json:"glide" doc:"Also train on the data mirrored, negated and shifted by a quarter of the torus: a symmetry of the navier-stokes preset."`
	batching.Augmentation
	latent.Learning
}

func init() {
	models.Register(models.Definition[Settings]{
		Name: "enf-plus", Rank: 4, Reads: models.AllInputs, Defaults: defaults,
		New: newModel, Check: Settings.check, Bytes: Settings.bytes, AutoSize: (*Settings).autoSize,
	})
}

var defaults = Settings{
	Group: "translation", Latents: 16, Width: 16, Hidden: 64, Frequency: 4, Window: 0.4, Repeats: 1, Lattice: defaultLattice,
	Ridge: 1e-3, PriorLayers: 2, ODEHidden: 96, ODELayers: 2, Integration: latent.Integration{Integrator: "midpoint", Substeps: 1},
	Steps: 10000, Batch: 16, Rollout: 3, Points: 256, Many: 768, Few: 160, SparseShare: 0.25,
	// So low a clip gives every gradient one length, and the sparse steps' large errors do not drown the others.
	Learning: latent.Learning{Rate: 5e-3, Anneal: true, Beta2: 0.99, Decay: 0.01, Clip: 1e-3, SOAP: true},
}

func (c Settings) check(task models.Task) error {
	if len(c.Modes) == 0 && c.Ridge < 1e-4 {
		return errors.New("ridge: without modes, float32 loses a penalty below 1e-4; raise it")
	}
	if len(c.Modes) > 0 {
		if err := c.checkLattice(task); err != nil {
			return err
		}
	}
	if _, err := latent.NewGroup(c.Group, task.Layout); err != nil {
		return err
	}
	square := task.Layout.Dims() == 2 && task.Layout.Domain(false).Symmetries() != nil && !latent.HasVectors(task.Layout)
	switch {
	case c.Turns && !square:
		return errors.New("turns: this needs scalar fields on a square; set it to false")
	case c.Glide && (!square || !task.Layout.Axes[0].Periodic):
		return errors.New("glide: this needs scalar fields on a square torus; set it to false")
	}
	_, err := c.symmetries(task.Layout)
	return err
}

// symmetries returns the generators of the augmentation.
func (c Settings) symmetries(l datasets.Layout) ([]datasets.Symmetry, error) {
	var generators []datasets.Symmetry
	if c.Turns {
		generators = l.Domain(false).Symmetries()
	}
	if c.Glide {
		glide := datasets.Symmetry{Flip: []bool{true, false}, Shift: []float64{0.25, 0.25}}
		for _, f := range l.Fields {
			glide.Negate = append(glide.Negate, f.Name)
		}
		generators = append(generators, glide)
	}
	return c.Generators(l, generators...)
}

func (c Settings) bytes(task models.Task) float64 {
	if len(c.Modes) > 0 {
		return c.latticeBytes(task)
	}
	latents, hidden, depth := float64(c.Latents), float64(c.ODEHidden), float64(c.ODELayers+c.PriorLayers)
	unknowns, groups := latents*float64(c.Width), float64(task.Workers)
	if task.Layout.Grid == nil || !fixed(task.Gaps) {
		groups = float64(c.Batch)
	}
	weights := hidden*(3*depth*hidden+4*float64(c.Width*task.History*task.Layout.Channels())) + float64(c.Width*c.Hidden)
	_, known := task.KnownCounts()
	systems := float64(countMasks(task, task.Gaps) + min(known, 1)) // each has its own copy of the basis, and its own factor
	fitting := groups * unknowns * (systems*(unknowns+6*float64(c.Many+2*c.Few)) + 6*float64(c.Points))
	rollout := float64(c.Batch*min(c.Rollout, task.Frames)) * (float64(c.Evaluations())*(7*depth+2)*latents*hidden + 5*float64(c.Points*task.Layout.Channels()))
	pairs := float64(task.Workers) * latents * latents * 4 * (depth*hidden + 64)
	return 4 * (weights*float64(3+2*task.Workers) + fitting + 2*(rollout+pairs))
}
