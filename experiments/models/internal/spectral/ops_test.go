package spectral

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// cases are bases of one to three axes, with walls and without, each with a grid that resolves it.
var cases = []struct {
	basis Basis
	grid  []int
}{
	{Basis{{5, 3, true}}, []int{11}},
	{Basis{{6, 3, false}}, []int{6}},
	{Basis{{3, 2, true}, {4, 5, true}}, []int{5, 19}},
	{Basis{{4, 2, false}, {3, 1, true}}, []int{7, 5}},
	{Basis{{2, 1, true}, {3, 2, false}, {2, 3, true}}, []int{3, 4, 5}},
}

// plainWaves returns the value [block][mode] of each wave at a position, from the definition.
func plainWaves(b Basis, odd parity, position []float64) (values [][]float64) {
	var phases []int
	for _, axis := range b {
		phases = append(phases, axis.phases())
	}
	for _, phase := range kernels.Indices(phases) {
		var block []float64
		for _, k := range kernels.Indices(b.shape()) {
			v := 1.0
			for i := range b {
				quarters := int(odd>>i&1) - phase[i]
				v *= math.Cos(math.Pi * (float64(k[i]*phases[i])*position[i] + float64(quarters)/2))
				if k[i] > 0 {
					v *= math.Sqrt2
				} else if phase[i] == 1 || odd>>i&1 == 1 {
					v = 0
				}
			}
			block = append(block, v)
		}
		values = append(values, block)
	}
	return values
}

// eachTerm visits each pair of a value [filter, channel, batch, point] and a coefficient, with the gain and the wave between them.
func eachTerm(b Basis, grid []int, ops []operator, channels, batch int, do func(value, coefficient, gain int, wave float64)) {
	lines, points, modes := b.Lines(grid), kernels.Size(grid), b.Modes()
	for filter, op := range ops {
		for point, index := range kernels.Indices(grid) {
			var position []float64
			for axis, i := range index {
				position = append(position, lines[axis][i])
			}
			for block, waves := range plainWaves(b, op.odd, position) {
				for field := range channels * batch {
					for mode, wave := range waves {
						do((filter*channels*batch+field)*points+point, (block*channels*batch+field)*modes+mode, (filter*channels+field/batch)*modes+mode, wave)
					}
				}
			}
		}
	}
}

func TestSampleAndProject(t *testing.T) {
	const channels, batch = 2, 3
	for _, c := range cases {
		b, points := c.basis, kernels.Size(c.grid)
		ops := []operator{{0, 0}, {1, 0}, {1 << (len(b) - 1), 0}}
		coefficients, values, gains := []int{b.Blocks(), channels, batch, b.Modes()}, []int{len(ops), channels, batch, points}, []int{len(ops), channels, b.Modes()}
		t.Run(fmt.Sprint(b), func(t *testing.T) {
			graphtest.Check(t, graphtest.Case{
				Inputs: [][]int{coefficients, gains},
				Build: func(_ graphs.Scope, in []graphs.Node) graphs.Node {
					return sample(in[0], in[1], b.transforms(ops, c.grid, false))
				},
				Oracle: func(v graphtest.Values) []float64 {
					y := make([]float64, kernels.Size(values))
					eachTerm(b, c.grid, ops, channels, batch, func(value, coefficient, gain int, wave float64) {
						y[value] += v.In[0][coefficient] * v.In[1][gain] * wave
					})
					return y
				},
			})
			graphtest.Check(t, graphtest.Case{
				Inputs: [][]int{values, gains},
				Build: func(_ graphs.Scope, in []graphs.Node) graphs.Node {
					return project(in[0], in[1], b.transforms(ops, c.grid, true))
				},
				Oracle: func(v graphtest.Values) []float64 {
					y := make([]float64, kernels.Size(coefficients))
					eachTerm(b, c.grid, ops, channels, batch, func(value, coefficient, gain int, wave float64) {
						y[coefficient] += v.In[0][value] * v.In[1][gain] * wave / float64(points)
					})
					return y
				},
			})
		})
	}
}

func random(size int) []float32 {
	values := make([]float32, size)
	graphs.Normal(1)(graphs.Random(1, "values", size), values)
	return values
}

func TestAWholeBasisLosesNothing(t *testing.T) {
	for _, grid := range [][]int{{8, 5}, {7, 6}} { // an even periodic axis has a last cosine without a sine
		b := Basis{{Length: 1, Periodic: true}, {Length: 1}}
		b = b.With([]int{b[0].Resolved(grid[0]), b[1].Resolved(grid[1])})
		values, coefficients, back := random(kernels.Size(grid)), make([]float32, b.Blocks()*b.Modes()), make([]float32, kernels.Size(grid))
		scratch := make([]float32, b.Analysis(grid).Scratch(1))
		b.Analysis(grid).Contract(coefficients, values, scratch)
		b.synthesis(grid).Expand(back, coefficients, scratch)
		graphtest.Close(t, fmt.Sprint(grid), graphtest.Widen(back), graphtest.Widen(values), 1e-5)
	}
}

func TestSitesReadAnyPoints(t *testing.T) {
	for _, c := range cases {
		for _, count := range []int{2, 300} { // few points lie on few lines
			b, positions := c.basis, graphtest.Widen(random(count*len(c.basis)))
			coefficients, values, sites := random(b.Blocks()*b.Modes()), make([]float32, count), b.NewSites(positions)
			var want []float64
			for position := range slices.Chunk(positions, len(b)) {
				want = append(want, floats.Dot(slices.Concat(plainWaves(b, 0, position)...), graphtest.Widen(coefficients)))
			}
			sites.Read(values, coefficients)
			graphtest.Close(t, fmt.Sprint(b, count), graphtest.Widen(values), want, 1e-5)

			probes, pulled := random(count), make([]float32, len(coefficients))
			sites.spread(pulled, probes)
			graphtest.Close(t, "transpose", []float64{float64(dot(pulled, coefficients))}, []float64{float64(dot(probes, values))}, 1e-4)
		}
	}
}

func TestGates(t *testing.T) {
	const points = tilePoints + 37
	graphtest.Check(t, graphtest.Case{
		Inputs: [][]int{{3, points}, {2, points}, {6, 5}, {10, 8}, {7, 13}}, Spread: 0.5,
		Build: func(_ graphs.Scope, in []graphs.Node) graphs.Node { return gates(in[0], in[1], in[2:]...) },
		Oracle: func(v graphtest.Values) []float64 {
			y, inputs := make([]float64, 7*points), slices.Concat(v.In[0], v.In[1])
			for p := range points {
				var h, z []float64
				for row := range 5 {
					h = append(h, inputs[row*points+p])
				}
				for _, weight := range v.In[2:] {
					for i := range len(z) / 2 {
						h = append(h, z[i]*math.Sin(z[len(z)/2+i]))
					}
					z = nil
					for row := range slices.Chunk(weight, len(h)) {
						z = append(z, floats.Dot(row, h))
					}
				}
				for row, value := range z {
					y[row*points+p] = value
				}
			}
			return y
		},
	})
}

// plainPhi returns φ_j(x) = Σ_n xⁿ/(n+j)!.
func plainPhi(j int, x complex128) (sum complex128) {
	term := complex(1/math.Gamma(float64(j+1)), 0)
	for n := 1; n < 80; n++ {
		sum, term = sum+term, term*x/complex(float64(n+j), 0)
	}
	return sum
}

func TestPhis(t *testing.T) {
	const size, count, h = 21, 4, 0.5
	for _, spread := range []float64{0.01, 0.4, 4} {
		graphtest.Check(t, graphtest.Case{
			Inputs: [][]int{{2, size}}, Spread: spread,
			Build: func(s graphs.Scope, in []graphs.Node) graphs.Node {
				return phis(in[0], s.Constant([]float32{h}, 1), count)
			},
			Oracle: func(v graphtest.Values) []float64 {
				y := make([]float64, 2*count*size)
				for i, growth := range v.In[0][:size] {
					for j := range count {
						phi := plainPhi(j, h*complex(min(growth, math.Tanh(growth)), v.In[0][size+i])) * complex(math.Pow(h, float64(min(j, 1))), 0)
						y[2*j*size+i], y[(2*j+1)*size+i] = real(phi), imag(phi)
					}
				}
				return y
			},
		})
	}
}

func TestSumOfMixedProducts(t *testing.T) {
	const batch, modes, size = 3, 19, 2 * 3 * 19
	swap := kernels.Mat([]float32{0, 2, 1, 0}, 2, 2)
	graphtest.Check(t, graphtest.Case{
		Inputs: [][]int{{2, 2, modes}, {2, 2, batch, modes}, {2, 2, modes}},
		Build: func(_ graphs.Scope, in []graphs.Node) graphs.Node {
			return sumOf(product{in[0], in[1]}, product{in[2], mix(swap, in[1])})
		},
		Oracle: func(v graphtest.Values) []float64 {
			y := make([]float64, 2*size)
			for i := range size {
				at, re, im := i/(batch*modes)*modes+i%modes, v.In[1][i], v.In[1][size+i]
				sum := complex(v.In[0][at], v.In[0][2*modes+at])*complex(re, im) + complex(v.In[2][at], v.In[2][2*modes+at])*complex(2*im, re)
				y[i], y[size+i] = real(sum), imag(sum)
			}
			return y
		},
	})
}

// The test's ODE is du/dt = (z + w)u, with w as its nonlinear term.
func TestIntegratorsHaveTheirOrders(t *testing.T) {
	const z, w = -0.5 + 3i, 0.3 - 1.5i
	for _, order := range []int{1, 2, 4} {
		miss := func(steps int) float64 {
			u := graphtest.Evaluate(t, graphs.NewWeights(0), func(s graphs.Scope) graphs.Node {
				number := func(x complex64) graphs.Node { return s.Constant([]float32{real(x), imag(x)}, 2, 1, 1, 1) }
				step := exponentialStep(order, number(z), s.Constant([]float32{1 / float32(steps)}, 1))
				u := number(1)
				for range steps {
					u = step(u, func(u graphs.Node) graphs.Node { return sumOf(product{number(w), u}) })
				}
				return u
			})
			return cmplx.Abs(complex(u[0], u[1]) - cmplx.Exp(z+w))
		}
		if got := math.Log2(miss(6) / miss(12)); math.Abs(got-float64(order)) > 0.3 {
			t.Errorf("the method of order %d converges at order %.2f", order, got)
		}
	}
}

// A linear term of i·k·speed must carry every wave along, whichever way it points.
func TestOddFiltersShiftTheField(t *testing.T) {
	b, position, speed := Basis{{3, 2, true}, {2, 1, false}, {4, 5, true}}, []float64{0.3, 0.4, 0.9}, []float64{0.25, 0, -0.6}
	_, _, linear := b.operators(1, false)
	filters, start := make([]float32, (len(linear)+1)*b.Modes()), random(b.Blocks()*b.Modes())
	for axis := range b {
		for mode, k := range b.wavevectors() {
			if row := slices.Index(linear, operator{1 << axis, 0}); row >= 0 {
				filters[row*b.Modes()+mode] = float32(speed[axis] * k[axis])
			}
		}
	}
	moved := graphtest.Evaluate(t, graphs.NewWeights(0), func(s graphs.Scope) graphs.Node {
		rates := mix(b.eigenvalues(linear, b.toComplex().Rows/2), s.Constant(filters, len(linear)+1, 1, b.Modes()))
		step := exponentialStep(1, rates, s.Constant([]float32{1}, 1))
		none := func(u graphs.Node) graphs.Node { return graphs.Scale(u, 0) }
		return mix(b.toComplex().T(), step(mix(b.toComplex(), s.Constant(start, b.Blocks(), 1, 1, b.Modes())), none))
	})
	got := floats.Dot(slices.Concat(plainWaves(b, 0, position)...), moved)
	for axis := range b {
		position[axis] += speed[axis] / b[axis].Length
	}
	graphtest.Close(t, "value", []float64{got}, []float64{floats.Dot(slices.Concat(plainWaves(b, 0, position)...), graphtest.Widen(start))}, 1e-5)
}

func TestLimitScalesOnlyShellsWithTooMuchPower(t *testing.T) {
	limits := slices.Repeat([]float32{25}, shellCount)
	got := graphtest.Evaluate(t, graphs.NewWeights(0), func(s graphs.Scope) graphs.Node {
		u := s.Constant([]float32{3, 6, 0, 1, 1, 1 /* the second part: */, 4, 0, 8, 9, 2, 2}, 2, 1, 2, 3)
		return limit(u, s.Constant(limits, shellCount), []int{0, 1, 1})
	})
	first := 5 / math.Sqrt(82)
	graphtest.Close(t, "limited", got, []float64{3, 3, 0, first, 1, 1, 4, 0, 4, 9 * first, 2, 2}, 1e-6)
}
