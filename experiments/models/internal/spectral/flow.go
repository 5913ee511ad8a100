package spectral

import (
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// Sizes are what a Flow's settings choose.
type Sizes struct {
	Anchors      []int // points of the lattice along each axis
	Width, Depth int   // gates in a layer, and layers of them
	Profiles     int   // functions of |k| in a filter
	FirstOrder   bool  // the network takes no derivative above the first, and the linear term none above the second
	Order        int   // of the integrator: 1, 2 or 4
	Scalars      int   // known numbers that are the same at all points
}

// A Flow is the ODE, with every fixed table that its graphs read.
type Flow struct {
	Sizes
	statistics Statistics
	basis      Basis
	shells     []int     // [mode]
	active     []bool    // [mode]: whether the ODE moves it
	damping    []float32 // [mode]: a fixed part of the linear term

	in, out, linear      []float32 // the operators' gains, [operator, channel, mode]
	profiles             []float32
	samplers, projectors []Transform // [operator]

	fixed []float32 // [feature, anchor]: 1, the mean fields, and the nearness of each wall
	waves []float32 // [placeWaves, anchor]: the waves in which the mean is strongest, and zeros for the rest
}

// Where the data's mean shows that place matters, the network also reads placeMaps learned sums of the
// placeWaves waves in which it does. A shift that keeps those waves is still a symmetry.
const (
	placeWaves = 32
	placeMaps  = 2
)

// Negligible is the share of a field's power that a Flow leaves out.
const Negligible = 1e-9

// NewFlow returns the ODE on a basis. The statistics are those of the modes that it is trained on, and scale each operator
// so that all weights are of unit size. The basis may have more: the same weights then make finer structure than training saw.
func NewFlow(sizes Sizes, statistics Statistics, basis Basis) *Flow {
	const linearPace = 5 // the linear term often nearly cancels the rest, and so exceeds the change
	f := &Flow{Sizes: sizes, statistics: statistics, basis: basis, shells: basis.shells(), active: statistics.Active(Negligible)}
	f.profiles, f.damping = basis.profiles(sizes.Profiles, statistics.Basis), make([]float32, basis.Modes())
	if basis.Modes() > statistics.Basis.Modes() {
		f.extend()
	}
	for mode, active := range f.active {
		if !active { // what a start holds there can only be noise
			f.damping[mode] = max(1, f.damping[mode])
		}
	}
	in, out, linear := basis.operators(statistics.channels(), sizes.FirstOrder)
	f.in = f.gains(in, func(onPower, _, power, _ float64) float64 { return 1 / (onPower * power) })
	f.out = f.conserve(f.gains(out, func(_, onChange, _, change float64) float64 { return change / onChange }))
	f.linear = f.conserve(f.gains(linear, func(onPower, _, power, change float64) float64 { return linearPace * change / (onPower * power) }))
	f.samplers, f.projectors = basis.transforms(in, sizes.Anchors, false), basis.transforms(out, sizes.Anchors, true)
	f.describePlaces()
	return f
}

// extend makes every mode active within the ellipse that the basis holds, and damps those near its rim.
// A cascade would otherwise pile up there, as no data has shown what lies beyond.
func (f *Flow) extend() {
	const rimDamping = 1 // for each frame
	f.active = make([]bool, f.basis.Modes())
	for mode, radius := range f.basis.Radii() {
		f.active[mode], f.damping[mode] = radius <= 1, float32(rimDamping*math.Pow(radius, 8))
	}
}

// transforms returns one for each operator. Those of one parity share it.
func (b Basis) transforms(operators []operator, grid []int, inverse bool) []Transform {
	transforms := make([]Transform, len(operators))
	for i, op := range operators {
		if first := slices.IndexFunc(operators, func(o operator) bool { return o.odd == op.odd }); first < i {
			transforms[i] = transforms[first]
		} else {
			transforms[i] = b.transform(b.Lines(grid), op.odd, inverse)
		}
	}
	return transforms
}

// describePlaces sets fixed and waves.
func (f *Flow) describePlaces() {
	b, points := f.statistics.Basis, kernels.Size(f.Anchors)
	synthesis := b.synthesis(f.Anchors)
	values := func(coefficients []float32, fields int) []float32 {
		all := make([]float32, fields*points)
		synthesis.Expand(all, coefficients, make([]float32, synthesis.Scratch(fields)))
		return all
	}
	coefficients, modes := make([]float32, b.Blocks()*placeWaves*b.Modes()), b.Modes()
	for i, wave := range f.statistics.strongest(placeWaves) {
		coefficients[(wave/modes*placeWaves+i)*modes+wave%modes] = 1
	}
	f.waves = values(coefficients, placeWaves)
	f.fixed = append(slices.Repeat([]float32{1}, points), values(f.statistics.Mean.Data, f.statistics.channels())...)
	for axis, a := range b {
		if a.Periodic {
			continue
		}
		for _, wall := range []int{0, f.Anchors[axis] - 1} {
			for _, index := range kernels.Indices(f.Anchors) {
				f.fixed = append(f.fixed, float32(math.Exp(-min(20, math.Abs(float64(index[axis]-wall))))))
			}
		}
	}
}

// An Advance takes coefficients x so many steps on. Scalars [scalar, batch], which may be nil, is what else is known meanwhile.
type Advance func(x, scalars graphs.Node, steps int) graphs.Node

// Apply adds the ODE to a graph. It takes the length of a step in frames [1], and the Limits [channel, shell].
func (f *Flow) Apply(s graphs.Scope, step, limits graphs.Node) Advance {
	channels, points, toComplex, w := f.statistics.channels(), kernels.Size(f.Anchors), f.basis.toComplex(), f.weights(s)
	in, out, weights := f.filters(s, w[0], f.in), f.filters(s, w[1], f.out), scaleGates(s, w[4:])
	places := graphs.Concat(0, s.Constant(f.fixed, len(f.fixed)/points, points), graphs.MatMul(w[3], s.Constant(f.waves, placeWaves, points)))
	damping := graphs.Expand(s.Constant(f.damping, len(f.damping)), 1, channels, len(f.damping))
	_, _, linear := f.basis.operators(channels, f.FirstOrder)
	rates := mix(f.basis.eigenvalues(linear, toComplex.Rows/2), graphs.Concat(0, f.filters(s, w[2], f.linear), damping))
	advance := exponentialStep(f.Order, rates, step)

	return func(x, scalars graphs.Node, steps int) graphs.Node {
		batch := graphs.Dim(x, 2)
		known := graphs.Expand(graphs.Reshape(places, -1, 1, points), graphs.Dim(places, 0), batch, points)
		if scalars != nil {
			known = graphs.Concat(0, known, graphs.Expand(graphs.Reshape(scalars, -1, batch, 1), f.Scalars, batch, points))
		}
		nonlinear := func(u graphs.Node) graphs.Node {
			features := graphs.Reshape(sample(mix(toComplex.T(), u), in, f.samplers), -1, batch*points)
			terms := gates(features, graphs.Reshape(known, -1, batch*points), weights...)
			return mix(toComplex, project(graphs.Reshape(terms, -1, channels, batch, points), out, f.projectors))
		}
		u := mix(toComplex, x)
		for range steps {
			u = limit(advance(u, nonlinear), limits, f.shells)
		}
		return mix(toComplex.T(), u)
	}
}

// Cost returns about how many multiply-adds one evaluation of the ODE takes on one field, and how many floats a gradient keeps of it.
func (sizes Sizes) Cost(b Basis, channels int) (work, floats float64) {
	in, out, _ := b.operators(channels, sizes.FirstOrder)
	planes, points, coefficients := float64((len(in)+len(out))*channels), float64(kernels.Size(sizes.Anchors)), float64(b.Blocks()*b.Modes())
	transform, size := 0.0, coefficients
	for axis, a := range slices.Backward(b) {
		transform += size * float64(sizes.Anchors[axis])
		size *= float64(sizes.Anchors[axis]) / float64(a.phases()*a.Modes)
	}
	gates := float64(sizes.Width * sizes.Depth)
	return planes*transform + points*gates*(3*planes+gates+32), planes*points + coefficients*float64((len(out)+8)*channels)
}
