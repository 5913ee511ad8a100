package solvers

import (
	"fmt"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets/solvers/internal/simd"
)

// A vorticityEquation is dw/dt + u·∇w = ν∇²w - drag·w + f on the unit torus, with -∇²ψ = w and
// u = (∂ψ/∂y, -∂ψ/∂x).
type vorticityEquation struct {
	viscosity, drag float64
	force           map[[2]int]float64 // f, as the amplitude of cos 2πk·x for each k
	reversed        bool               // ∇²ψ = w, which reverses u
}

// A stage holds the weights of one stage of a time step for one mode: see [simd.VorticityStage].
// In the first stage in and base are the state. Later in is the last stage's out, and so is base
// in the final stage, whose out is the new state.
type stage struct{ in, inRate, base, baseRate float64 }

// A scheme returns the stages of a step of dt, for a mode that decays at the given rate.
type scheme func(decay, dt float64) []stage

func integratingFactorRK4(decay, dt float64) []stage {
	e := math.Exp(-min(decay*dt/2, 15)) // the floor keeps products from being denormal
	return []stage{{e * e, dt / 6 * e * e, e, dt / 2 * e}, {1, dt / 3 * e, e, dt / 2}, {1, dt / 3 * e, e * e, dt * e}, {1, dt / 6, 1, dt / 6}}
}

// A vorticityFlow advances a spectrum of vorticity, one trajectory in each lane.
//
// With z = u + iv, the advection term is a linear function of the transform of z² at k and -k, so
// a stage takes one complex transform each way. Rows outside the band are never transformed. Any
// transform longer than three times the cutoff gives the same alias-free product, so its length is
// chosen for speed and need not be the grid's.
type vorticityFlow struct {
	spectrum
	vorticityEquation
	scheme scheme

	sum     spectrum // the Runge-Kutta sum
	dt      float64
	initial []simd.VorticityMode   // [mode]: takes the velocity of the state and changes nothing
	stages  [][]simd.VorticityMode // [stage][mode]

	// mixed holds z transformed along x only: [kx, y] for kx from -cutoff to cutoff. A line holds one
	// row of modes. Each ends with zeros that pad an inverse transform, and then with room for the
	// modes that a forward transform discards.
	mixed        []simd.Complex
	stride, size int // of a row of mixed
	lines        [2][]simd.Complex
	column       []simd.Complex

	// Index 0 is for the row kx, index 1 for the row -kx with its modes reversed.
	toMixed, fromMixed [2]*simd.FFT
	toSpace, fromSpace *simd.FFT
	cells              int
}

func newVorticityFlow(b band, equation vorticityEquation, s scheme) *vorticityFlow {
	nx, ny := simd.FFTSize(3*b[0]+1), simd.FFTSize(3*b[1]+1)
	f := &vorticityFlow{
		spectrum: newSpectrum(b), sum: newSpectrum(b), vorticityEquation: equation, scheme: s,
		size: ny, stride: ny + 1, // a power of two would send a whole column to one cache set
		column: make([]simd.Complex, nx), cells: nx * ny,
	}
	f.mixed = make([]simd.Complex, (2*b[0]+3)*f.stride)
	f.toSpace, f.fromSpace = bandTransforms(nx, b[0], f.stride)
	f.toMixed[0], f.fromMixed[0] = bandTransforms(ny, b[1], 1)
	f.toMixed[1], f.fromMixed[1] = bandTransforms(ny, b[1], -1)
	for side := range f.lines {
		f.lines[side] = make([]simd.Complex, b.width()+2)
	}
	return f
}

// bandTransforms plans unscaled transforms between n points and the modes -cutoff to cutoff. Those
// lie |stride| apart, in reverse if it is negative, and are followed by a zero and a spare slot.
func bandTransforms(n, cutoff, stride int) (inverse, forward *simd.FFT) {
	step := max(stride, -stride)
	points, from, to := make([]int, n), make([]int, n), make([]int, n)
	for i := range n {
		points[i], from[i], to[i] = i, (2*cutoff+1)*step, (2*cutoff+2)*step
	}
	for k := -cutoff; k <= cutoff; k++ {
		from[(n-k)%n] = cutoff*step + k*stride
		to[(n+k)%n] = cutoff*step + k*stride
	}
	return simd.NewFFT(from, points), simd.NewFFT(points, to)
}

// maxHalvings bounds how often advanceSafely halves a step.
const maxHalvings = 8

// advanceSafely takes steps of dt in the first lanes. A lane whose rms speed, plus gain, is above
// limit takes shorter ones, so that no lane depends on the others.
func (f *vorticityFlow) advanceSafely(lanes int, dt float64, steps int, gain, limit float64) error {
	halvings := make([]int, lanes)
	for lane, speed := range f.speeds()[:lanes] {
		need := math.Ceil(math.Log2(max(1, (speed+gain)/limit)))
		if !(need <= maxHalvings) {
			return fmt.Errorf("the flow is too fast for steps of %.2g: weaken data.forcing or data.initial", math.Ldexp(dt, -maxHalvings))
		}
		halvings[lane] = int(need)
	}
	levels := slices.Compact(slices.Sorted(slices.Values(halvings)))
	if len(levels) == 1 {
		f.advance(math.Ldexp(dt, -levels[0]), steps<<levels[0])
		return nil
	}
	all := slices.Clone(f.modes)
	for _, level := range levels {
		f.advance(math.Ldexp(dt, -level), steps<<level)
		for i := range all {
			for lane, wanted := range halvings {
				if wanted == level {
					all[i].Set(lane, f.modes[i].At(lane))
				}
			}
		}
		copy(f.modes, all)
	}
	return nil
}

// advance takes the given number of steps of dt.
func (f *vorticityFlow) advance(dt float64, steps int) {
	f.setStep(dt)
	clear(f.mixed)
	w, sum := f.modes, f.sum.modes
	f.rows(f.initial, sum, w, w)
	last := len(f.stages) - 1
	for range steps {
		f.stage(f.stages[0], sum, w, w)
		for _, coefficients := range f.stages[1:last] {
			f.stage(coefficients, sum, sum, w)
		}
		f.stage(f.stages[last], w, sum, sum)
	}
}

// stage squares the velocity that mixed holds and passes on to rows.
func (f *vorticityFlow) stage(coefficients []simd.VorticityMode, out, in, base []simd.Complex) {
	for y := range f.size {
		f.toSpace.Transform(f.column, f.mixed[y:])
		f.fromSpace.TransformSquare(f.mixed[y:], f.column)
	}
	f.rows(coefficients, out, in, base)
}

// rows finishes the transform of z², updates the modes and starts the transform of the next z,
// a pair of rows at a time, while they are in the first-level cache.
func (f *vorticityFlow) rows(coefficients []simd.VorticityMode, out, in, base []simd.Complex) {
	cutoff, width := f.band[0], f.width()
	for kx := 0; kx <= cutoff; kx++ {
		plus, minus, first := f.mixed[(cutoff+kx)*f.stride:], f.mixed[(cutoff-kx)*f.stride:], kx*width
		f.fromMixed[0].Transform(f.lines[0], plus)
		f.fromMixed[1].Transform(f.lines[1], minus)
		simd.VorticityStage(f.lines[0], f.lines[1], out[first:], in[first:], base[first:], coefficients[first:first+width])
		f.toMixed[0].Transform(plus, f.lines[0])
		if kx > 0 {
			f.toMixed[1].Transform(minus, f.lines[1])
		}
	}
}

func (f *vorticityFlow) setStep(dt float64) {
	if dt == f.dt {
		return
	}
	f.dt, f.initial, f.stages = dt, nil, make([][]simd.VorticityMode, len(f.scheme(0, dt)))
	for i := range f.modes {
		kx, ky := f.wavenumber(i)
		x, y := 2*math.Pi*float64(kx), 2*math.Pi*float64(ky)
		mode := simd.VorticityMode{Advection: complex64(complex(-x*y/2, (y*y-x*x)/4) / complex(float64(f.cells), 0))}
		if kx != 0 || ky != 0 {
			mode.Velocity = complex64(complex(x, y) / complex(x*x+y*y, 0))
		}
		if f.reversed {
			mode.Advection *= -1
		}
		mode.Force = float32((f.force[[2]int{kx, ky}] + f.force[[2]int{-kx, -ky}]) / 2)
		weighted := func(s stage) simd.VorticityMode {
			mode.In, mode.InRate, mode.Base, mode.BaseRate = float32(s.in), float32(s.inRate), float32(s.base), float32(s.baseRate)
			return mode
		}
		f.initial = append(f.initial, weighted(stage{base: 1}))
		for j, s := range f.scheme(f.viscosity*(x*x+y*y)+f.drag, dt) {
			f.stages[j] = append(f.stages[j], weighted(s))
		}
	}
}

// speeds returns each lane's rms speed.
func (f *vorticityFlow) speeds() []float64 {
	speeds := make([]float64, simd.Lanes)
	for i := f.band[1] + 1; i < len(f.modes); i++ { // one of each pair ±k
		kx, ky := f.wavenumber(i)
		weight, w := 2/(4*math.Pi*math.Pi*float32(kx*kx+ky*ky)), &f.modes[i]
		for lane := range simd.Lanes {
			speeds[lane] += float64(weight * (w.Re[lane]*w.Re[lane] + w.Im[lane]*w.Im[lane]))
		}
	}
	for lane, square := range speeds {
		speeds[lane] = math.Sqrt(square)
	}
	return speeds
}
