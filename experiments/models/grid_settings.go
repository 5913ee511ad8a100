package models

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fieldcast/fieldcast/graphs"
)

// GridSettings holds what all grid models have in common.
type GridSettings struct {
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

// ResNetSettings describes a network of residual blocks, each of two convolutions of size 3.
type ResNetSettings struct {
	GridSettings
	Dilations []int `json:"dilations" validate:"min=1,max=64,dive,min=1,max=256" doc:"The dilation of each residual block."`
	numbers   numbers
}

// FNOSettings describes a network of Fourier blocks.
type FNOSettings struct {
	GridSettings
	Blocks  int     `json:"blocks" validate:"min=1,max=64" doc:"Fourier blocks."`
	Modes   int     `json:"modes" validate:"min=1,max=128" doc:"Frequencies kept on each side of zero, along each axis: at most half of the cells."`
	Padding float64 `json:"padding" validate:"min=0,max=1" doc:"Zeros appended to each axis that is not periodic, as a share of its length."`
	numbers numbers
}

func defaultGrid(width, steps int) GridSettings {
	return GridSettings{Width: width, Steps: steps, Batch: 2, Rate: 3e-3, Decay: 0.01}
}

func defaultResNet(n numbers) ResNetSettings {
	return ResNetSettings{GridSettings: defaultGrid(16, 2000), Dilations: []int{1, 2, 1}, numbers: n}
}

func defaultFNO(n numbers) FNOSettings {
	return FNOSettings{GridSettings: defaultGrid(8, 6000), Blocks: 3, Modes: 8, Padding: 0.125, numbers: n}
}

// Check reports settings that do not suit the task.
func (c ResNetSettings) Check(task Task) error {
	if dims := task.Layout.Dims(); c.numbers == rotations && dims != 2 {
		return fmt.Errorf("dilations: the rotational convolution is for two dimensions, and the data has %d; use cresnet", dims)
	}
	return c.network(task).check()
}

// Check reports settings that do not suit the task.
func (c FNOSettings) Check(task Task) error {
	if grid := task.Layout.Grid; grid != nil && 2*c.Modes > slices.Min(grid) {
		return fmt.Errorf("modes: a grid of %v cannot hold %d; use at most %d", grid, c.Modes, slices.Min(grid)/2)
	}
	return c.network(task).check()
}

// Bytes estimates the memory that training takes.
func (c ResNetSettings) Bytes(task Task) float64 { return c.network(task).bytes() }

// Bytes estimates the memory that training takes.
func (c FNOSettings) Bytes(task Task) float64 { return c.network(task).bytes() }

func (n network) check() error {
	switch {
	case n.task.Layout.Grid == nil || n.task.Layout.Dims() > 3:
		return errors.New("width: this model needs data on a grid of up to three axes; use enf or dino")
	case n.Turns && (n.Positions || !canTurn(n.task.Layout)):
		return errors.New("turns: quarter turns need axes of one length, size and kind of boundary, and positions=false; set turns=false")
	case n.task.Frames <= n.task.History:
		return fmt.Errorf("steps: after a history of %d frames, none of the %d supervised ones is left to predict; lower data.history or raise data.supervised",
			n.task.History, n.task.Frames)
	}
	_, err := n.sized()
	return err
}

func (n network) bytes() float64 {
	n, _ = n.sized() // check has reported any error
	field := float64(graphs.Size(n.task.Layout.Grid)) * float64(n.blades()*max(n.width, n.hidden))
	// A convolution's kernel is spread out to real matrices, and those to Winograd's products.
	weights := n.parameters * float64(3+2*n.task.Workers)
	if n.modes == 0 {
		weights += n.parameters * float64(n.task.Workers*n.blades()<<(1+n.task.Layout.Dims()))
	}
	return 4 * (weights + field*float64(n.Batch)*float64(12*len(n.dilations)+6))
}
