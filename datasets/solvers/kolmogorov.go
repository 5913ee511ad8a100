package solvers

import (
	"context"
	"math"

	"github.com/fieldcast/fieldcast/datasets"
)

const kolmogorovStepRate = 200 // steps in a unit of time

type kolmogorovConstants struct {
	Viscosity float64 `json:"viscosity" validate:"min=0,max=1" doc:"kinematic viscosity"`
	Drag      float64 `json:"drag" validate:"min=0,max=10" doc:"the rate at which friction damps the flow"`
	Forcing   float64 `json:"forcing" validate:"min=-10,max=10" doc:"amplitude of the steady forcing"`
	Cutoff    int     `json:"cutoff" validate:"min=5,max=340" doc:"the highest wavenumber that is solved for, whatever the grid"`
}

func init() {
	standard := Settings{Name: "kolmogorov", Grid: []int{apeGrid, apeGrid}, Frames: apeFrames, FrameTime: 0.1, WarmUp: apeWarmUp * 0.1}
	Register(standard, kolmogorovConstants{Viscosity: 0.01, Drag: 0.1, Forcing: 4, Cutoff: apeCutoff}, describeKolmogorov)
}

// describeKolmogorov describes dw/dt + u·∇w = ν∇²w - drag·w - F cos 4y on [0, 2π]², with ∇²ψ = w.
// Its 20 steps a frame are costly, so it takes them with the fused transforms of a vorticityFlow.
func describeKolmogorov(s Settings, c kolmogorovConstants) PDE {
	equation := vorticityEquation{ // on the unit torus, which changes only the viscosity
		viscosity: c.Viscosity / (4 * math.Pi * math.Pi), drag: c.Drag, force: map[[2]int]float64{{0, 4}: -c.Forcing}, reversed: true,
	}
	symmetries := []datasets.Symmetry{ // those that keep the forcing
		{Shift: []float64{1, 0}, Continuous: true},
		{Flip: []bool{true, true}},
		{Flip: []bool{true, false}, Shift: []float64{0, 1.0 / 8}, Negate: []string{vorticity.Name}},
	}
	layout := cube(2, datasets.Axis{Max: 2 * math.Pi, Periodic: true}, symmetries, vorticity)
	return apePDE(s, layout, 0.69, func() spectralSimulation {
		grid := apeSampler(2, c.Cutoff)
		flow := newVorticityFlow(grid.band, equation, etdStages)
		return apeSimulation(s, []spectrum{flow.spectrum}, grid, kolmogorovStepRate, func(ctx context.Context, dt float64, steps int) error {
			for ; steps > 0 && ctx.Err() == nil; steps -= kolmogorovStepRate {
				flow.advance(dt, min(steps, kolmogorovStepRate))
			}
			return ctx.Err()
		})
	})
}
