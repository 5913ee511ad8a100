package solvers

import (
	"cmp"
	"context"
	"math"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/solvers/internal/simd"
)

type turbulenceConstants struct {
	Viscosity float64 `json:"viscosity" validate:"min=0,max=1" doc:"kinematic viscosity"`
	Forcing   float64 `json:"forcing" validate:"min=-10,max=10" doc:"amplitude of the steady forcing"`
	Cutoff    int     `json:"cutoff" validate:"min=5,max=340" doc:"the highest wavenumber that is solved for, whatever the grid"`
}

func init() {
	standard := Settings{Name: "turbulence", Grid: []int{64, 64}, Frames: 20, FrameTime: 1, WarmUp: 1}
	Register(standard, turbulenceConstants{Viscosity: 1e-5, Forcing: 0.1, Cutoff: 85}, func(s Settings, c turbulenceConstants) PDE {
		symmetries := []datasets.Symmetry{ // those that keep the forcing
			{Shift: []float64{1, -1}, Continuous: true},
			{From: []int{1, 0}, Shift: []float64{0.5, 0}, Negate: []string{vorticity.Name}},
			{Flip: []bool{true, true}, Shift: []float64{0.125, 0.125}},
		}
		return PDE{
			Layout:   cube(2, unitCircle, symmetries, vorticity),
			Solve:    func(ctx context.Context, batch []Job) error { return newTurbulence(s, c).solve(ctx, s, batch) },
			Batch:    simd.Lanes,
			Protocol: "relative-l2",
			Published: []Figure{
				{Label: "FNO", Value: 0.156}, {Label: "Transolver", Value: 0.090}, {Label: "LNO", Value: 0.085}, {Label: "LaMO", Value: 0.046},
				{Label: "F-FNO, 4 layers", Value: 0.058, Approximate: true}, {Label: "F-FNO, 24 layers", Value: 0.024, Approximate: true},
				{Label: "DPOT, pretrained", Value: 0.017},
			},
			MaxTrain: 1000,
		}
	})
}

// newTurbulence solves the FNO paper's problem (Li et al. 2021) on the unit torus:
//
//	dw/dt + u·∇w = ν∇²w + F(sin 2π(x+y) + cos 2π(x+y))
//
// The forcing is √2·F·cos 2π(x+y) if x counts from 1/8, so the spectrum has its origin there.
func newTurbulence(s Settings, c turbulenceConstants) spectralSimulation {
	equation := vorticityEquation{viscosity: c.Viscosity, force: map[[2]int]float64{{1, 1}: math.Sqrt2 * c.Forcing}}
	flow := newVorticityFlow(band{c.Cutoff, c.Cutoff}, equation, integratingFactorRK4)
	var time float64
	advance := func(ctx context.Context, lanes int, span float64) error {
		pieces := stepsIn(span, 1)
		for range pieces {
			piece := span / float64(pieces)
			time += piece
			// Lanes share their steps, so these follow the rms speed that few flows pass at this time.
			// It may carry the shortest wave through 0.9 radians: peak speeds are about 3 times
			// as high, and RK4 is stable to 2.8.
			usual := 0.062 + 0.085*math.Abs(c.Forcing)*min(time, 20)
			steps := stepsIn(piece, usual*2*math.Pi*float64(c.Cutoff)/0.9)
			gain := math.Abs(c.Forcing) / (2 * math.Sqrt2 * math.Pi) * piece // the most speed that the forcing adds
			if err := cmp.Or(flow.advanceSafely(lanes, piece/float64(steps), steps, gain, usual), ctx.Err()); err != nil {
				return err
			}
		}
		return nil
	}
	start := func(ctx context.Context, batch []Job) error {
		drawVorticity(flow.spectrum, batch, math.Sqrt2)
		return advance(ctx, len(batch), s.WarmUp)
	}
	return spectralSimulation{channels: []spectrum{flow.spectrum}, origin: 1.0 / 8, start: start, advance: advance}
}
