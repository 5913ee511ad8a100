package latent

import (
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// Learning holds the settings of a continuous model's optimiser.
type Learning struct {
	Rate   float64 `json:"rate" validate:"gt=0,max=10" doc:"Learning rate."`
	Anneal bool    `json:"anneal" doc:"Whether each learning rate follows a cosine schedule, or stays constant."`
	Beta2  float64 `json:"beta2" validate:"min=0.5,lt=1" doc:"How much of its second moment Adam keeps at each step."`
	Decay  float64 `json:"decay" validate:"min=0,max=10" doc:"AdamW's weight decay."`
	Clip   float64 `json:"clip" validate:"min=0" doc:"The longest gradient; 0 for no limit."`
	SOAP   bool    `json:"soap" doc:"Run Adam in the eigenbases of each matrix's gradients (SOAP)."`
}

// AdamW returns the optimiser of the weights.
func (l Learning) AdamW() graphs.AdamW {
	return graphs.AdamW{Beta2: l.Beta2, Decay: l.Decay, Clip: l.Clip, SOAP: l.SOAP}
}

// LatentAdam returns the optimiser of latents and codes.
func (l Learning) LatentAdam() graphs.AdamW { return graphs.AdamW{Beta2: l.Beta2} }

// Schedule returns the share of a learning rate for a step.
func (l Learning) Schedule(step, steps int) float64 {
	if l.Anneal {
		return graphs.Cosine(step, steps)
	}
	return 1
}

// Fit takes Adam steps on a plan's variable, from zero. It calls fill, unless that is nil, before each step.
func (l Learning) Fit(plan *graphs.Plan, variable graphs.Port, steps int, rate float64, fill func(step int)) {
	clear(variable.Data)
	first, second := make([]float32, len(variable.Data)), make([]float32, len(variable.Data))
	for step, run := 0, plan.Run; step < steps; step, run = step+1, plan.Rerun {
		if fill != nil {
			fill(step)
		}
		run()
		kernels.Adam(variable.Data, first, second, variable.Grad, l.LatentAdam().Update(float64(step+1), rate*l.Schedule(step, steps), 0))
	}
}
