package solvers

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

type reactionConstants struct {
	ActivatorDiffusivity float64 `json:"activator_diffusivity" validate:"min=0,max=1" doc:"the coefficient of diffusion of the activator"`
	InhibitorDiffusivity float64 `json:"inhibitor_diffusivity" validate:"min=0,max=1" doc:"the coefficient of diffusion of the inhibitor"`
	Removal              float64 `json:"removal" validate:"min=-1,max=1" doc:"the constant rate at which the activator is removed"`
}

func init() {
	standard := Settings{Name: "reaction-diffusion", Grid: []int{128, 128}, Frames: 101, FrameTime: 0.05}
	Register(standard, reactionConstants{0.001, 0.005, 0.005}, func(s Settings, c reactionConstants) PDE {
		return PDE{
			Layout: cube(2, datasets.Axis{Min: -1, Max: 1}, mirrorsAndSwaps(2), datasets.Field{Name: "activator"}, datasets.Field{Name: "inhibitor"}),
			Offset: 0.5,
			Solve: func(ctx context.Context, batch []Job) error {
				return simulate(ctx, newReactionDiffusion(s.Grid, c), s, batch[0])
			},
			Protocol: "relative-l2", MaxTrain: 900,
			Published: []Figure{ // as tabulated by Hao et al. 2024
				{Label: "FNO", Value: 0.12}, {Label: "U-Net", Value: 0.097}, {Label: "OFormer", Value: 0.019}, {Label: "DPOT", Value: 0.0074},
			},
		}
	})
}

// reactionDiffusion is PDEBench's FitzHugh-Nagumo system (Takamoto et al. 2022), with the
// five-point Laplacian between zero-flux walls:
//
//	du/dt = u - u³ - k - v + Du∇²u      dv/dt = u - v + Dv∇²v
type reactionDiffusion struct {
	lattice
	rungeKutta
	reactionConstants
	work field
	ones []float32
}

func newReactionDiffusion(grid []int, c reactionConstants) *reactionDiffusion {
	m := &reactionDiffusion{lattice: newLattice(grid, 2), reactionConstants: c}
	m.rungeKutta, m.work = newRungeKutta(m, m.lattice, 2), m.newField()
	m.ones = slices.Repeat([]float32{1}, m.size)
	return m
}

// draw starts from standard normal noise in every cell.
func (m *reactionDiffusion) draw(random *rand.Rand) {
	frame := make([]float32, 2*kernels.Size(m.grid))
	for i := range frame {
		frame[i] = float32(random.NormFloat64())
	}
	m.load(frame)
}

func (m *reactionDiffusion) addRates(rates []field) {
	u, v, cubed := m.state[0].values, m.state[1].values, m.work.values
	kernels.Sub(rates[1].values, u, v)
	kernels.Mul(cubed, u, u)
	kernels.Mul(cubed, cubed, u)
	kernels.Sub(rates[0].values, rates[1].values, cubed)
	kernels.ScaleAdd(rates[0].values, m.ones, float32(-m.Removal))
	m.addLaplacian(rates[0], m.ActivatorDiffusivity, m.state[0])
	m.addLaplacian(rates[1], m.InhibitorDiffusivity, m.state[1])
}

func (m *reactionDiffusion) constrain() {
	for _, f := range m.state {
		m.mirror(f, 0, 1)
		m.mirror(f, 1, 1)
	}
}

// stepRate follows the fastest decay. Steps are short enough to resolve it while the noise of the
// start lasts, and then only short enough to be stable and to resolve the reaction.
func (m *reactionDiffusion) stepRate() float64 {
	decay := max(m.ActivatorDiffusivity, m.InhibitorDiffusivity)*m.stiffness() + 3*math.Pow(largest(m.state[0], m.work), 2)
	return 40 + decay*(0.5+2*math.Exp(-decay*m.time/20))
}
