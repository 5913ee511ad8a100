package clifford

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
	"github.com/fieldcast/fieldcast/graphs/kernels"
	"github.com/fieldcast/fieldcast/layers"
)

// A motion takes a field of one sample to another.
type motion func(f field, x []float64) (field, []float64)

// move builds a motion from what it does to the grid's shape, to a cell and to a multivector.
func move(f, to field, x []float64, cell func(at []int), value func(Multivector) Multivector) (field, []float64) {
	from, moved := array{x, f.Blades(), f.in}, array{make([]float64, len(x)), f.Blades(), f.in}
	for p, at := range combin.Cartesian(f.grid) {
		cell(at)
		for c := range f.in {
			moved.add(combin.IdxFor(at, to.grid), c, value(from.at(p, c)))
		}
	}
	return to, moved.data
}

func shift(f field, x []float64) (field, []float64) {
	return move(f, f, x, func(at []int) {
		for axis, n := range f.grid {
			at[axis] = (at[axis] + 1 + axis) % n
		}
	}, func(v Multivector) Multivector { return v })
}

// quarterTurn takes axis i to axis j, and turns each multivector by a rotor.
func quarterTurn(i, j int) motion {
	return func(f field, x []float64) (field, []float64) {
		to, rotor := f, f.unit(0)
		to.grid = slices.Clone(f.grid)
		to.grid[i], to.grid[j] = f.grid[j], f.grid[i]
		plane, sign := f.Times(f.Generator(j), f.Generator(i))
		rotor[0], rotor[plane] = math.Sqrt(0.5), sign*math.Sqrt(0.5)
		return move(f, to, x, func(at []int) { at[i], at[j] = f.grid[j]-1-at[j], at[i] },
			func(v Multivector) Multivector { return f.Product(f.Product(rotor, v), rotor.Reverse()) })
	}
}

// asymmetry returns how far a layer that keeps its input's shape is from commuting with a motion.
func asymmetry(t *testing.T, seed uint64, f field, l layer, g motion) float64 {
	t.Helper()
	weights := graphs.NewWeights(seed)
	run := func(f field, x []float64) []float64 {
		plan, y, err := graphs.Compile(weights, func(s graphs.Scope) []float32 {
			input := s.Input(f.shape()...)
			for i, v := range x {
				input.Data[i] = float32(v)
			}
			return s.Output(l(s, input.Node))
		})
		if err != nil {
			t.Fatal(err)
		}
		plan.Run()
		return graphtest.Widen(y)
	}
	x := make([]float32, kernels.Size(f.shape()))
	graphs.Normal(1)(graphs.Random(seed, "x", 0), x)
	_, want := g(f, run(f, graphtest.Widen(x)))
	return graphtest.Error(run(g(f, graphtest.Widen(x))), want)
}

func TestSymmetries(t *testing.T) {
	for seed := range uint64(6) {
		r := graphs.Random(seed, "grid", 0)
		plane := field{Euclidean(2), 1, []int{5 + r.IntN(7), 5 + r.IntN(7)}, 2, 2}
		space := field{Euclidean(3), 1, []int{4 + r.IntN(4), 4 + r.IntN(4), 4 + r.IntN(4)}, 2, 2}
		walls, axis := layers.Centred(3+2*r.IntN(2), 1+r.IntN(2), false, false), r.IntN(3)
		flat, solid := quarterTurn(0, 1), quarterTurn(axis, (axis+1)%3)
		for _, c := range []struct {
			name     string
			field    field
			layer    layer
			motion   motion
			commutes bool
		}{
			{"Conv, shifted", space, Conv{Algebra: space.Algebra, Width: 2, Windows: space.periodic(3, 2)}.Apply, shift, true},
			{"RotationalConv, shifted", plane, RotationalConv{Width: 2, Windows: plane.periodic(3, 1)}.Apply, shift, true},
			{"Fourier in Cl(0,2), shifted", plane, Fourier{quaternions, 2, []int{2, 2}}.Apply, shift, true},
			{"Fourier in Cl(3,0), shifted", space, Fourier{space.Algebra, 2, []int{2, 1, 2}}.Apply, shift, true},
			{"Fourier in Cl(2,0), shifted", plane, Fourier{plane.Algebra, 2, []int{2, 2}}.Apply, shift, false},
			{"Conv, turned", plane, Conv{Algebra: plane.Algebra, Width: 2, Windows: walls}.Apply, flat, false},
			{"RotationalConv, turned", plane, RotationalConv{Width: 2, Windows: walls}.Apply, flat, false},
			{"EquivariantConv, turned", plane, EquivariantConv{Width: 2, Windows: walls}.Apply, flat, true},
			{"EquivariantConv, turned in space", space, EquivariantConv{Width: 2, Windows: space.periodic(3, 1)}.Apply, solid, true},
			{"EquivariantActivation, turned", plane, equivariantGELU, flat, true},
			{"EquivariantActivation, turned in space", space, equivariantGELU, solid, true},
			{"an isotropic norm, turned in space", space, layers.GroupNorm{Isotropic: true}.Apply, solid, true},
		} {
			if miss := asymmetry(t, seed, c.field, c.layer, c.motion); (miss < 2e-5) != c.commutes {
				t.Errorf("%s on %v: the error is %.2g", c.name, c.field.grid, miss)
			}
		}
	}
}
