package enfplus

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/spectral"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// Lattice holds the settings that only the lattice form reads.
type Lattice struct {
	Modes      []int `json:"modes" validate:"max=3,dive,min=1,max=4096" doc:"For data on an even grid: the wavenumbers that the ODE moves along each axis, on a lattice of anchors. With [], a few latents hold the field."`
	Anchors    []int `json:"anchors" validate:"max=3,dive,min=1,max=8192" doc:"With modes: the lattice's anchors along each axis."`
	Profiles   int   `json:"profiles" validate:"min=1,max=64" doc:"With modes: the smooth functions of the wavenumber that shape each filter. With 1, filters are plain derivatives and potentials."`
	FirstOrder bool  `json:"first_order" doc:"With modes: keep to first derivatives in the nonlinear term, and second ones in the linear term. Such an ODE carries over best to a finer lattice."`
	Fine       Fine  `json:"fine"`
	Analogues  int   `json:"analogues" validate:"min=0,max=1000000" doc:"With modes: training frames to keep, 1 kB each. A start from some of the points then leans on the nearest of them, which helps where the dynamics revisit their states."`
}

// Fine describes a lattice for forecasts that is finer than the data's grid, for a field that outgrows that grid.
type Fine struct {
	Modes     []int   `json:"modes" validate:"max=3,dive,min=1,max=4096" doc:"Forecast with these modes, more than the grid holds, and learn only from frames that the grid resolves. With [], forecasts use the trained lattice."`
	Anchors   []int   `json:"anchors" validate:"max=3,dive,min=1,max=8192" doc:"The anchors of those forecasts."`
	Substeps  int     `json:"substeps" validate:"min=1,max=1024" doc:"Their solver steps for each frame."`
	Roughness float64 `json:"roughness" validate:"gt=0,max=1" doc:"The grid resolves a frame that has at most this share of its power in the highest quarter of the wavenumbers."`
}

var defaultLattice = Lattice{Profiles: 8, Fine: Fine{Substeps: 1, Roughness: 1e-4}}

// forForecasts returns the settings with the fine lattice in place of the trained one, if there is one.
func (c Settings) forForecasts() Settings {
	if len(c.Fine.Modes) > 0 {
		c.Modes, c.Anchors, c.Substeps = c.Fine.Modes, c.Fine.Anchors, c.Fine.Substeps
	}
	return c
}

func (c Settings) flowSizes(task models.Task) spectral.Sizes {
	scalars, _ := task.KnownCounts()
	// The named methods have as many stages as their order, and so have their exponential forms.
	return spectral.Sizes{
		Anchors: c.Anchors, Width: c.ODEHidden, Depth: c.ODELayers, Profiles: c.Profiles, FirstOrder: c.FirstOrder,
		Order: c.Evaluations() / c.Substeps, Scalars: scalars,
	}
}

// onlyShifts reports whether the group is one that a lattice has.
func (c Settings) onlyShifts() bool { return c.Group == "translation" || c.Group == "torus" }

func (c Settings) checkLattice(task models.Task) error {
	grid := task.Layout.Grid
	switch _, fields := task.KnownCounts(); {
	case fields > 0:
		return errors.New("modes: a lattice reads known inputs only if they are the same at all points; set it to []")
	case grid == nil || slices.Min(grid) < 2:
		return errors.New("modes: a lattice needs data on a grid, with at least 2 points along each axis; set it to []")
	case len(c.Modes) != len(grid) || len(c.Anchors) != len(grid):
		return fmt.Errorf("modes: it and anchors each need an entry for each of the %d axes", len(grid))
	case len(c.Fine.Modes) > 0 && (len(c.Fine.Modes) != len(grid) || len(c.Fine.Anchors) != len(grid)):
		return fmt.Errorf("fine.modes: it and fine.anchors each need an entry for each of the %d axes", len(grid))
	case !c.onlyShifts():
		return errors.New("group: a lattice has the symmetry of shifts; use translation, or set modes=[]")
	case task.Frames <= task.History:
		return fmt.Errorf("modes: after a history of %d frames, no supervised one is left to learn from; lower data.history or raise data.supervised", task.History)
	}
	for i, axis := range gridBasis(task) {
		if c.Modes[i] > min(axis.Modes, axis.Resolved(c.Anchors[i])) {
			return fmt.Errorf("modes: along axis %d, the grid resolves %d and the anchors %d; use no more", i, axis.Modes, axis.Resolved(c.Anchors[i]))
		}
		if fine := c.Fine; len(fine.Modes) > 0 && (fine.Modes[i] < axis.Modes || fine.Modes[i] > axis.Resolved(fine.Anchors[i])) {
			return fmt.Errorf("fine.modes: along axis %d, use from the grid's %d to the fine anchors' %d", i, axis.Modes, axis.Resolved(fine.Anchors[i]))
		}
	}
	return nil
}

// frameCost returns the multiply-adds of one field's forecast of a frame, and the floats that its gradient keeps.
func (c Settings) frameCost(task models.Task) (work, floats float64) {
	work, floats = c.flowSizes(task).Cost(gridBasis(task).With(c.Modes), task.History*task.Layout.Channels())
	return work * float64(c.Evaluations()), floats * float64(c.Evaluations())
}

func (c Settings) latticeBytes(task models.Task) float64 {
	_, frame := c.frameCost(task)
	const tables = 120 // fields' worth of fixed tables and their gradients in a plan, for each channel
	fields := float64(kernels.Size(task.Layout.Grid) * task.History * task.Layout.Channels())
	return 4 * (float64(c.Batch)*(frame+4*fields)*float64(1+min(c.Rollout, task.Frames)) + 2*tables*fields*float64(task.Workers))
}

// frameWork returns the most multiply-adds that the forecast of one frame may take, if training is to get the
// 2,000 steps that it needs. A step takes ten times that, and each of two cores does about 7e10 a second.
func frameWork(task models.Task) float64 {
	const most = 3e9 // which bounds the memory of a gradient
	if task.Budget == 0 {
		return most
	}
	return min(most, task.Budget.Seconds()*float64(min(max(task.Workers, 1), 2))*7e10/(2000*10))
}

// sizeLattice chooses a lattice, and settings that suit one. It reports false if the data needs the dense form:
// it is scattered, gappy or uneven in space or time, has known fields, or lies on a tiny grid.
func (c *Settings) sizeLattice(task models.Task, train *datasets.Set, given func(key string) bool) bool {
	const leastPoints, leastShare = 8, 0.5
	if _, fields := task.KnownCounts(); fields > 0 || task.Lines == nil || slices.Min(task.Layout.Grid) < leastPoints {
		return false
	}
	s := newSeries(task)
	runs, share := s.runs(train, func([]float32) bool { return true })
	if share < leastShare {
		return false
	}
	statistics := spectral.NewStatistics(s.fine, s.channels)
	s.measure(&statistics, runs)

	c.ODEHidden, c.ODELayers = min(64, 4+4*s.channels), 2
	if len(s.fine) == 1 {
		c.ODEHidden, c.ODELayers = 2*c.ODEHidden, 3
	}
	c.Rate, c.Beta2, c.Decay, c.Ridge = 0.02, 0.99, 0, 1e-4
	// Until a frame is affordable, give up the faintest modes, which also allows longer steps. Then give up steps, and only then modes that show.
	const faint = 1e-5
	oneStep := slow(statistics)
	for tolerance := spectral.Negligible; ; tolerance *= 2 {
		if !given("modes") {
			c.Modes = statistics.Extent(tolerance)
		}
		c.fitSolver(task, statistics, oneStep)
		work, _ := c.frameCost(task)
		if tolerance > faint && work > frameWork(task) && c.Substeps > leastSubsteps {
			c.Substeps = max(leastSubsteps, int(float64(c.Substeps)*frameWork(task)/work))
			work, _ = c.frameCost(task)
		}
		if work <= frameWork(task) || c.Substeps == 1 || tolerance > 1e-3 {
			break
		}
	}
	work, _ := c.frameCost(task)
	c.Batch, c.Rollout = 2, 4
	if small := work < 3e6; small { // a step's fixed costs would outweigh so small a batch
		c.Batch, c.Rollout = 16, 10
	}
	return true
}

// fitSolver chooses the anchors and the steps for the modes.
func (c *Settings) fitSolver(task models.Task, statistics spectral.Statistics, oneStep bool) {
	basis := statistics.Basis.With(c.Modes)
	c.Anchors = nil
	for i, axis := range basis {
		// With three anchors to the shortest wave, the product of two waves cannot be mistaken for a third.
		anchors := 3*(axis.Modes-1) + 1
		if !axis.Periodic {
			anchors = (anchors + 1) / 2
		}
		c.Anchors = append(c.Anchors, min(task.Layout.Grid[i], (anchors+15)&^15))
	}
	c.Integrator, c.Substeps = "midpoint", 1
	if !oneStep {
		// The fastest parts of a flow turn a mode many times as far as the mean, and a step of rk4 can follow 2.8 radians.
		const stepsForEachRadian = 5
		c.Integrator, c.Substeps = "rk4", min(32, max(leastSubsteps, int(math.Ceil(stepsForEachRadian*statistics.Turn(basis)))))
	}
}

// leastSubsteps is the fewest steps of rk4 for a frame.
const leastSubsteps = 2

// slow reports whether one step of the second order can follow the data through a frame: neither the field as a whole nor its finest
// modes change much. Beyond one axis the test is stricter, as a flow along a pattern's lines hardly changes the pattern.
func slow(statistics spectral.Statistics) bool {
	turn := statistics.Turn(statistics.Basis.With(statistics.Extent(spectral.Negligible)))
	return statistics.MedianChange() < 0.05 && (turn <= 0.5 || turn <= 1.25 && len(statistics.Basis) == 1)
}
