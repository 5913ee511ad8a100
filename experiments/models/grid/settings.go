package grid

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/graphs"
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
	batching.Augmentation
}

func defaults(width, steps int) common {
	return common{Width: width, Steps: steps, Batch: 2, Rate: 3e-3, Decay: 0.01}
}

func (c common) shared() common { return c }

// An architecture is the settings of one family of networks. It embeds common.
type architecture interface {
	shared() common
	traits() traits

	// check reports settings that do not suit a task.
	check(models.Task) error

	// apply takes frames [batch, grid..., frame, input] to the change in the last, [batch, grid..., channel].
	apply(n network, s graphs.Scope, frames graphs.Node) graphs.Node

	// floats estimates the memory of training: for each worker's expanded kernels, and for each cell of an example.
	floats(n network, parameters float64) (kernel, cell float64)
}

type traits struct {
	minCells int  // along each axis
	spectral bool // its weights act on frequencies, so they mean the same on every even grid over the domain
}

// register adds a model: an architecture over one kind of feature.
func register[A architecture](name string, f features, defaults A) {
	over := func(a A, task models.Task) network {
		return network{common: a.shared(), family: a, task: task, features: f}
	}
	models.Register(models.Definition[A]{
		Name: name, Grid: true, Reads: models.AllInputs, Rank: 2, Defaults: defaults,
		New:   func(a A, task models.Task) (models.Model, error) { return newModel(over(a, task)) },
		Check: func(a A, task models.Task) error { return over(a, task).check() },
		Bytes: func(a A, task models.Task) float64 { return over(a, task).bytes() },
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

func (n network) check() error {
	task := n.task
	if err := n.family.check(task); err != nil {
		return err
	}
	switch dims := task.Layout.Dims(); {
	case dims > 3:
		return errors.New("width: this model needs data on a grid of up to three axes; use enf or dino")
	case n.features == rotational && dims != 2:
		return fmt.Errorf("width: the rotational convolution is for two dimensions, and the data has %d; use cresnet", dims)
	case task.Frames <= task.History:
		return fmt.Errorf("steps: after a history of %d frames, none of the %d supervised ones is left to predict; lower data.history or raise data.supervised",
			task.History, task.Frames)
	}
	if _, err := n.symmetries(); err != nil {
		return err
	}
	_, _, err := n.matchTwin()
	return err
}

// symmetries returns the generators of the augmentation, which must take the grid onto itself.
func (n network) symmetries() ([]datasets.Symmetry, error) {
	layout, key := n.task.Layout, "augment"
	var turns []datasets.Symmetry
	if n.Turns {
		turns, key = layout.Domain(false).Symmetries(), "turns"
		if n.Positions || len(turns) < layout.Dims()*(layout.Dims()-1)/2 {
			return nil, errors.New("turns: quarter turns need axes of one length and kind of boundary, and positions=false; set turns=false")
		}
	}
	generators, err := n.Generators(layout, turns...)
	if len(generators) == 0 {
		return nil, err
	}
	l := trainingLattice(n.task)
	for axis, cells := range layout.Grid {
		resizes := func(s datasets.Symmetry) bool { return s.From != nil && layout.Grid[s.From[axis]] != cells }
		if l == nil || !l.even(axis) || slices.ContainsFunc(generators, resizes) {
			return nil, fmt.Errorf("%s: this needs an even grid, with as many points along the axes that it exchanges; set %[1]s=false", key)
		}
	}
	return generators, nil
}

func (n network) bytes() float64 {
	n, parameters, _ := n.matchTwin() // check has reported any error
	kernel, cell := n.family.floats(n, parameters)
	weights := parameters*float64(3+2*n.task.Workers) + kernel*float64(n.task.Workers)
	return 4 * (weights + cell*float64(kernels.Size(n.task.Layout.Grid))*float64(n.Batch))
}
