package solvers

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/solvers/internal/simd"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

type shallowWaterConstants struct {
	Viscosity float64 `json:"viscosity,omitempty" validate:"min=0,max=1" doc:"kinematic viscosity"`
	Gravity   float64 `json:"gravity,omitempty" validate:"min=0.1,max=100" doc:"gravity, the squared wave speed at the mean depth of 1"`
	Coriolis  float64 `json:"coriolis,omitempty" validate:"min=-100,max=100" doc:"the Coriolis parameter"`
}

func init() {
	standard := Settings{Name: "shallow-water", Grid: []int{64, 64}, Frames: 11, FrameTime: 0.25, WarmUp: 0.5}
	Register(standard, shallowWaterConstants{Viscosity: 5e-4, Gravity: 4, Coriolis: 16}, func(s Settings, c shallowWaterConstants) PDE {
		symmetries := append(shifts(2), quarterTurn) // a mirror would reverse the rotation
		return PDE{
			Layout: cube(2, unitCircle, symmetries, datasets.Field{Name: "height"}, datasets.Field{Name: "velocity", Vector: true}),
			Offset: 0.5,
			Solve: func(ctx context.Context, batch []Job) error {
				return simulate(ctx, newShallowWater(s.Grid, c), s, batch[0])
			},
		}
	})
}

const vortices = 8

// shallowWater is a rotating layer of depth 1 + h on the unit torus:
//
//	dh/dt = -∇·((1 + h)u)      du/dt = -(ζ + f) ẑ×u - ∇(gh + |u|²/2) + ν∇²u
//
// In this form centred differences, here of fourth order, conserve mass and energy.
type shallowWater struct {
	lattice
	rungeKutta
	shallowWaterConstants
	height   field
	velocity []field
	work     field
}

func newShallowWater(grid []int, c shallowWaterConstants) *shallowWater {
	l := newLattice(grid, 1)
	m := &shallowWater{lattice: l, shallowWaterConstants: c, work: l.newField()}
	m.rungeKutta = newRungeKutta(m, l, 3)
	m.height, m.velocity = m.state[0], m.state[1:]
	return m
}

// draw starts from jets along x and round vortices, in geostrophic balance.
func (m *shallowWater) draw(random *rand.Rand) {
	stream := m.work
	clear(stream.values)
	add := func(amplitude float64, alongX, alongY func(float64) float64) {
		profile := func(n int, f func(float64) float64) kernels.Matrix {
			return tabulate(1, n, func(_, i int) float64 { return f((float64(i) + 0.5) / float64(n)) })
		}
		x, y := profile(m.grid[0], alongX), profile(m.grid[1], alongY)
		kernels.Scale(y.Data, y.Data, float32(amplitude))
		kernels.GemmAdd(m.interior(stream), x.T(), y)
	}
	for _, k := range []float64{2 * math.Pi, 4 * math.Pi} {
		speed, phase := uniform(random, 0.05, 0.2), uniform(random, 0, 2*math.Pi)
		add(speed/k, func(float64) float64 { return 1 }, func(y float64) float64 { return math.Cos(k*y + phase) })
	}
	for i := range vortices {
		radius, speed := uniform(random, 0.05, 0.1), uniform(random, 0.2, 0.4)*float64(1-2*(i%2))
		bell := func(centre float64) func(float64) float64 { // a periodic Gaussian
			return func(x float64) float64 {
				return math.Exp(-math.Pow(math.Sin(math.Pi*(x-centre))/(math.Pi*radius), 2) / 2)
			}
		}
		add(speed*radius*math.SqrtE, bell(random.Float64()), bell(random.Float64()))
	}
	m.wrap(stream)
	for _, f := range m.state {
		clear(f.values)
	}
	kernels.Scale(m.height.values, stream.values, float32(m.Coriolis/m.Gravity))
	m.addDerivative(m.velocity[0], -1, stream, 1)
	m.addDerivative(m.velocity[1], 1, stream, 0)
	m.constrain()
}

func (m *shallowWater) addRates(rates []field) {
	u, v, work := m.velocity[0], m.velocity[1], m.work.values

	clear(work) // the vorticity
	m.addDerivative(m.work, 1, v, 0)
	m.addDerivative(m.work, -1, u, 1)
	kernels.MulAdd(rates[1].values, work, v.values)
	kernels.ScaleAdd(rates[1].values, v.values, float32(m.Coriolis))
	kernels.Mul(work, work, u.values)
	kernels.ScaleAdd(work, u.values, float32(m.Coriolis))
	kernels.Sub(rates[2].values, rates[2].values, work)

	kernels.Scale(work, m.height.values, float32(2*m.Gravity)) // twice the Bernoulli function
	kernels.MulAdd(work, u.values, u.values)
	kernels.MulAdd(work, v.values, v.values)
	for axis, component := range m.velocity {
		m.addDerivative(rates[1+axis], -0.5, m.work, axis)
		m.addLaplacian(rates[1+axis], m.Viscosity, component)
	}

	for axis, component := range m.velocity {
		copy(work, component.values) // the flux of mass
		kernels.MulAdd(work, m.height.values, component.values)
		m.addDerivative(rates[0], -1, m.work, axis)
	}
}

// addDerivative adds to dst factor times the derivative of src along an axis.
func (m *shallowWater) addDerivative(dst field, factor float64, src field, axis int) {
	stride, weight := m.strides[axis], float32(factor/m.spacing[axis]/12)
	simd.AddDifferences(dst.values, 8*weight, src.shifted(stride), src.shifted(-stride), -weight, src.shifted(2*stride), src.shifted(-2*stride))
}

func (m *shallowWater) constrain() {
	for _, f := range m.state {
		m.wrap(f)
	}
}

// stepRate gives the shortest gravity wave at most 1.4 radians a step; the method is stable to √3.
func (m *shallowWater) stepRate() float64 {
	wave := math.Sqrt(m.Gravity*(1+largest(m.height, m.work))) * math.Hypot(1/m.spacing[0], 1/m.spacing[1])
	rate := math.Hypot(wave, m.Coriolis) + m.Viscosity*m.stiffness()/2
	for axis, u := range m.velocity {
		rate += largest(u, m.work) / m.spacing[axis]
	}
	return rate
}
