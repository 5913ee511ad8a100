package solvers

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/solvers/internal/simd"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

const (
	boxLength   = 32
	smokeCutoff = 8 // of the random start, in waves across the box
)

type smokeConstants struct {
	Viscosity float64 `json:"viscosity,omitempty" validate:"min=0,max=1" doc:"kinematic viscosity"`
	Buoyancy  float64 `json:"buoyancy,omitempty" validate:"min=-10,max=10" doc:"acceleration along y for a unit of smoke"`
}

func init() {
	standard := Settings{Name: "smoke", Grid: []int{64, 64}, Frames: 14, FrameTime: 1.5, WarmUp: 12}
	Register(standard, smokeConstants{Viscosity: 0.01, Buoyancy: 0.5}, func(s Settings, c smokeConstants) PDE {
		mirror := []datasets.Symmetry{{Flip: []bool{true, false}}}
		return PDE{
			Layout: cube(2, datasets.Axis{Max: boxLength}, mirror, datasets.Field{Name: "smoke"}, datasets.Field{Name: "velocity", Vector: true}),
			Offset: 0.5,
			Solve:  func(ctx context.Context, batch []Job) error { return simulate(ctx, newSmoke(s.Grid, c), s, batch[0]) },
		}
	})
}

// smoke is incompressible flow, driven by the buoyancy of the smoke that it carries, in a box with
// no-slip walls. Finite volumes on a staggered grid: velocity[axis] lies on each cell's low face.
type smoke struct {
	lattice
	rungeKutta
	smokeConstants
	density               field
	velocity              []field
	speed, flux, pressure field
	poisson               poisson
}

func newSmoke(grid []int, c smokeConstants) *smoke {
	l := newLattice(grid, boxLength)
	m := &smoke{
		lattice: l, smokeConstants: c,
		speed: l.newField(), flux: l.newField(), pressure: l.newField(), poisson: newPoisson(l),
	}
	m.rungeKutta = newRungeKutta(m, l, 3)
	m.density, m.velocity = m.state[0], m.state[1:]
	return m
}

// draw starts at rest, with the magnitude of a smooth Gaussian field of unit variance as the smoke.
func (m *smoke) draw(random *rand.Rand) {
	const waves = 2*smokeCutoff + 1
	wavenumber := func(i int) float64 { return float64((i + 1) / 2) } // of 1, sin, cos, sin, cos, ...
	var basis [2]kernels.Matrix
	for axis, n := range m.grid {
		basis[axis] = tabulate(n, waves, func(x, i int) float64 {
			phase := 2 * math.Pi * wavenumber(i) * (float64(x) + 0.5) / float64(n)
			return math.Sqrt(min(float64(i+1), 2)) * math.Cos(phase-float64(i%2)*math.Pi/2)
		})
	}
	variance := 0.0
	amplitudes := tabulate(waves, waves, func(i, j int) float64 {
		k := math.Hypot(wavenumber(i), wavenumber(j))
		spread := k * k * math.Pow(1+k*k/4, -3)
		variance += spread * spread
		return spread * random.NormFloat64()
	})
	half := newMatrix(m.grid[0], waves)
	kernels.Gemm(half, basis[0], amplitudes)
	for _, f := range m.state {
		clear(f.values)
	}
	kernels.Gemm(m.interior(m.density), half, basis[1].T())
	for i, v := range m.density.values {
		m.density.values[i] = max(v, -v) / float32(math.Sqrt(variance))
	}
	m.constrain()
}

func (m *smoke) load(frame []float32) {
	m.fill(m.density, frame, 0)
	for axis, u := range m.velocity {
		m.fill(m.speed, frame, 1+axis)
		m.mirror(m.speed, axis, -1)
		m.interpolate(u, m.speed, axis, toLowFace)
	}
	m.constrain()
}

func (m *smoke) save(frame []float32) {
	m.export(frame, 0, m.grid, m.density)
	for axis, u := range m.velocity {
		m.interpolate(m.speed, u, axis, toCentre)
		m.export(frame, 1+axis, m.grid, m.speed)
	}
}

func (m *smoke) addRates(rates []field) {
	for axis, u := range m.velocity {
		m.advect(rates[0], m.density, axis, u.values, 1)
		for component, carried := range m.velocity {
			kernels.Add(m.speed.values, u.values, u.shifted(-m.strides[component]))
			m.advect(rates[1+component], carried, axis, m.speed.values, 0.5)
		}
		m.addLaplacian(rates[1+axis], m.Viscosity, u)
	}
	kernels.ScaleAdd(rates[2].values, m.density.values, float32(m.Buoyancy/2))
	kernels.ScaleAdd(rates[2].values, m.density.shifted(-1), float32(m.Buoyancy/2))
}

// advect adds to rate the net inflow of f along an axis, at factor·speed through the low faces.
func (m *smoke) advect(rate, f field, axis int, speed []float32, factor float64) {
	stride := m.strides[axis]
	simd.UpwindFlux(m.flux.values, speed, f.shifted(-2*stride), f.shifted(-stride), f.values, f.shifted(stride))
	m.addDifference(rate, -factor, m.flux, axis, toCentre)
}

// constrain applies the walls and removes the divergent part of the velocity.
func (m *smoke) constrain() {
	m.applyWalls()
	clear(m.pressure.values)
	for axis, u := range m.velocity {
		m.addDifference(m.pressure, 1, u, axis, toCentre)
	}
	m.poisson.solve(m.interior(m.pressure))
	for axis, u := range m.velocity {
		m.addDifference(u, -1, m.pressure, axis, toLowFace)
		m.mirror(m.density, axis, 1)
	}
	m.applyWalls()
}

func (m *smoke) applyWalls() {
	for axis, u := range m.velocity {
		n := m.grid[axis]
		m.copyLayer(u, axis, 0, 1, 0)
		m.copyLayer(u, axis, n, 1, 0)
		m.copyLayer(u, axis, n+1, n-1, -1)
		for depth := 1; depth <= ghosts; depth++ {
			m.copyLayer(u, axis, -depth, depth, -1)
		}
		m.mirror(u, 1-axis, -1)
	}
}

func (m *smoke) stepRate() float64 {
	rate := m.Viscosity*m.stiffness()/2 + math.Sqrt(math.Abs(m.Buoyancy)*largest(m.density, m.speed)/m.spacing[1])
	for axis, u := range m.velocity {
		rate += largest(u, m.speed) / m.spacing[axis]
	}
	return rate
}
