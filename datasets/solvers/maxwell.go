package solvers

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/solvers/internal/simd"
)

const (
	cubeLength = 16  // of the saved centre; the periodic box is twice as long
	courant    = 0.5 // cells that light in a vacuum crosses in a step
	antennas   = 18
	switchOn   = 60 // the time that an antenna takes to reach its amplitude
)

type maxwellConstants struct {
	Permittivity float64 `json:"permittivity,omitempty" validate:"min=1,max=100" doc:"relative permittivity"`
}

func init() {
	standard := Settings{Name: "maxwell", Grid: []int{16, 16, 16}, Frames: 8, FrameTime: 25 * courant, WarmUp: 250 * courant}
	Register(standard, maxwellConstants{Permittivity: 10}, func(s Settings, c maxwellConstants) PDE {
		return PDE{
			Layout: cube(3, datasets.Axis{Max: cubeLength}, nil, datasets.Field{Name: "E", Vector: true}, datasets.Field{Name: "H", Vector: true}),
			Offset: 0.5, MaxGrid: 128,
			Solve: func(ctx context.Context, batch []Job) error {
				return simulate(ctx, &maxwell{saved: s.Grid, permittivity: c.Permittivity}, s, batch[0])
			},
		}
	})
}

// maxwell solves ε·dE/dt = ∇×H - J and dH/dt = -∇×E on a periodic Yee grid. A component of E lies
// on the cell's low edge along its axis, and one of H on the low face across it.
type maxwell struct {
	lattice
	saved              []int
	permittivity, time float64
	e, h, work         []field
	antennas           []antenna
}

// allocate makes an empty periodic box of the given number of cubes along each axis.
func (m *maxwell) allocate(cubes int) {
	grid := make([]int, len(m.saved))
	for axis, n := range m.saved {
		grid[axis] = cubes * n
	}
	m.lattice = newLattice(grid, float64(cubes*cubeLength))
	m.e, m.h, m.work = m.newFields(3), m.newFields(3), m.newFields(2)
}

func (m *maxwell) draw(random *rand.Rand) {
	m.allocate(2)
	for i := range antennas {
		m.antennas = append(m.antennas, m.drawAntenna(random, i%3))
	}
}

// load has no antennas and no surroundings to go by, so it makes the saved cube itself periodic.
func (m *maxwell) load(frame []float32) {
	m.allocate(1)
	for channel, f := range slices.Concat(m.e, m.h) {
		m.fill(f, frame, channel)
		copy(f.values, m.restagger(f, channel, toLowFace).values)
	}
}

func (m *maxwell) save(frame []float32) {
	for channel, f := range slices.Concat(m.e, m.h) {
		m.export(frame, channel, m.saved, m.restagger(f, channel, toCentre))
	}
}

// restagger moves a channel between its place on the Yee grid and the cell centres.
func (m *maxwell) restagger(f field, channel int, to side) field {
	m.wrap(f)
	if channel >= 3 {
		m.interpolate(m.work[0], f, channel-3, to)
		return m.work[0]
	}
	m.interpolate(m.work[0], f, (channel+1)%3, to)
	m.interpolate(m.work[1], m.work[0], (channel+2)%3, to)
	return m.work[1]
}

// advance leapfrogs, with half steps of H at both ends so that E and H are of one time.
func (m *maxwell) advance(ctx context.Context, span float64) error {
	steps := stepsIn(span, 1/(courant*slices.Min(m.spacing)))
	dt := span / float64(max(steps, 1))
	m.addCurl(m.h, -dt/2, m.e, toCentre)
	for left := steps; left > 0 && ctx.Err() == nil; left-- {
		m.addCurl(m.e, dt/m.permittivity, m.h, toLowFace)
		for _, a := range m.antennas {
			change := float32((a.polarisation(m.time) - a.polarisation(m.time+dt)) / m.permittivity)
			for i, place := range a.places {
				m.e[a.component].values[place] += change * a.shares[i]
			}
		}
		m.time += dt
		m.addCurl(m.h, -dt*min(1, float64(left)/2), m.e, toCentre)
	}
	return ctx.Err()
}

// addCurl adds factor·∇×src to dst. It first sets those ghosts of src that it reads.
func (m *maxwell) addCurl(dst []field, factor float64, src []field, at side) {
	around := func(component, axis int) (above, below []float32) {
		if at == toCentre {
			m.copyLayer(src[component], axis, m.grid[axis], 0, 1)
		} else {
			m.copyLayer(src[component], axis, -1, m.grid[axis]-1, 1)
		}
		return m.around(src[component], axis, at)
	}
	for i := range dst {
		j, k := (i+1)%3, (i+2)%3
		a, b := around(k, j)
		c, d := around(j, k)
		simd.AddDifferences(dst[i].values, float32(factor/m.spacing[j]), a, b, float32(-factor/m.spacing[k]), c, d)
	}
}

// An antenna is a small plate with a current along one of its sides.
type antenna struct {
	component                   int
	places                      []int
	shares                      []float32 // of each place's volume that the plate fills
	amplitude, frequency, phase float64
}

// polarisation is the time integral of the current. Its smooth start leaves no charge behind.
func (a antenna) polarisation(time float64) float64 {
	ramp := math.Sin(math.Pi / 2 * min(1, time/switchOn))
	return a.amplitude * ramp * ramp * math.Sin(a.frequency*time+a.phase)
}

// drawAntenna places a plate across the given axis, at least a unit away from the saved cube.
func (m *maxwell) drawAntenna(random *rand.Rand, normal int) antenna {
	a := antenna{
		component: (normal + 1 + random.IntN(2)) % 3,
		amplitude: uniform(random, 0, 1000),
		frequency: 2 * math.Pi / uniform(random, 80, 320),
		phase:     uniform(random, 0, 2*math.Pi),
		places:    []int{0},
		shares:    []float32{1},
	}
	var centre, half [3]float64 // from the middle of the saved cube
	for outside := false; !outside; {
		for axis := range centre {
			centre[axis], half[axis] = uniform(random, -cubeLength, cubeLength), uniform(random, 1, 2.5)
			if axis == normal {
				half[axis] = 0.5
			}
			outside = outside || math.Abs(centre[axis])-half[axis] > cubeLength/2+1
		}
	}
	for axis, n := range m.grid {
		// In cells, such that the volume around place i spans i to i+1.
		middle := float64((n-m.saved[axis])/2) + (centre[axis]+cubeLength/2)/m.spacing[axis]
		if axis != a.component {
			middle += 0.5
		}
		low, high := middle-half[axis]/m.spacing[axis], middle+half[axis]/m.spacing[axis]
		places, shares := a.places, a.shares
		a.places, a.shares = nil, nil
		for i := math.Floor(low); i < high; i++ {
			for p, place := range places {
				a.places = append(a.places, place+((int(i)+n)%n+ghosts)*m.strides[axis])
				a.shares = append(a.shares, shares[p]*float32(min(high, i+1)-max(low, i)))
			}
		}
	}
	return a
}
