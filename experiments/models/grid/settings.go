package grid

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// common holds the settings that all grid models have.
type common struct {
	Width     int  `json:"width" validate:"min=1,max=1024" doc:"Multivector channels of cresnet or cfno. The other models take widths that give them as many parameters as that twin."`
	Norm      bool `json:"norm" doc:"Whiten the input of each block."`
	Positions bool `json:"positions" doc:"Show the network where each point lies, for a PDE that differs from place to place. It then no longer commutes with shifts or turns."`

	Steps int     `json:"steps" validate:"min=1,max=100000000" doc:"Training steps."`
	Batch int     `json:"batch" validate:"min=1,max=4096" doc:"Frames predicted in a step."`
	Rate  float64 `json:"rate" validate:"gt=0,max=10" doc:"Learning rate."`
	Decay float64 `json:"decay" validate:"min=0,max=10" doc:"AdamW's weight decay."`
	SOAP  bool    `json:"soap" doc:"Run Adam in the eigenbases of each matrix's gradients (SOAP)."`
	Noise float64 `json:"noise" validate:"min=0,max=1" doc:"Noise added to the history in training, as a share of the data's spread. It teaches the network to damp its own errors in a rollout."`
	Turns bool    `json:"turns" doc:"Give each training example random quarter turns, for a PDE that is the same in every direction, on a square or a cube."`
}

func defaults(width, steps int) common {
	return common{Width: width, Steps: steps, Batch: 2, Rate: 3e-3, Decay: 0.01}
}

func (c common) shared() common { return c }

// An architecture is the settings of one family of networks. It embeds common.
type architecture interface {
	shared() common

	// check reports settings that do not suit the operators' task.
	check(operators) error

	// network returns the network that has width channels between its blocks, and hidden inside one.
	network(o operators, width, hidden int) network
}

// register adds a model: an architecture over one kind of feature.
func register[A architecture](name string, f features, defaults A) {
	over := func(a A, task models.Task) operators { return operators{common: a.shared(), task: task, features: f} }
	models.Register(models.Definition[A]{
		Name: name, Grid: true, Rank: 2, Defaults: defaults,
		New:   func(a A, task models.Task) (models.Model, error) { return newModel(a, over(a, task)) },
		Check: func(a A, task models.Task) error { return check(a, over(a, task)) },
		Bytes: func(a A, task models.Task) float64 { return bytes(a, over(a, task)) },
	})
}

func init() {
	resnet := ResNet{common: defaults(16, 2000), Dilations: []int{1, 2, 1}}
	register("resnet", reals, resnet)
	register("cresnet", multivectors, resnet)
	register("cresnet-rot", rotational, resnet)
	register("cresnet-eq", equivariant, resnet)

	fno := FNO{common: defaults(8, 6000), Blocks: 3, Modes: 8, Padding: 0.125}
	register("fno", reals, fno)
	register("cfno", multivectors, fno)
}

func check(a architecture, o operators) error {
	task := o.task
	if err := a.check(o); err != nil {
		return err
	}
	switch dims := task.Layout.Dims(); {
	case dims > 3:
		return errors.New("width: this model needs data on a grid of up to three axes; use enf or dino")
	case o.features == rotational && dims != 2:
		return fmt.Errorf("width: the rotational convolution is for two dimensions, and the data has %d; use cresnet", dims)
	case o.Turns && (o.Positions || !isCube(task.Layout)):
		return errors.New("turns: quarter turns need axes of one length, size and kind of boundary, and positions=false; set turns=false")
	case task.Frames <= task.History:
		return fmt.Errorf("steps: after a history of %d frames, none of the %d supervised ones is left to predict; lower data.history or raise data.supervised",
			task.History, task.Frames)
	}
	_, _, err := matchTwin(a, o)
	return err
}

// isCube reports whether every two axes are alike, and have as many points.
func isCube(l datasets.Layout) bool {
	return len(l.Domain(false).Symmetries()) == l.Dims()*(l.Dims()-1)/2 && slices.Min(l.Grid) == slices.Max(l.Grid)
}

func bytes(a architecture, o operators) float64 {
	n, parameters, _ := matchTwin(a, o) // check has reported any error
	kernel, cell := n.floats(parameters)
	weights := parameters*float64(3+2*o.task.Workers) + kernel*float64(o.task.Workers)
	return 4 * (weights + cell*float64(kernels.Size(o.task.Layout.Grid))*float64(o.Batch))
}
