package equivariant

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
	"github.com/fieldcast/fieldcast/graphs/kernels"
	"github.com/fieldcast/fieldcast/layers"
)

const latents, width = 3, 5

func uniform(r *rand.Rand, n int) []float32 {
	x := make([]float32, n)
	graphs.Uniform(1)(r, x)
	return x
}

// moveLatents applies a group element to latents [latent, pose+width].
func moveLatents(g plainGroup, element, state []float32) (moved []float32) {
	for latent := range slices.Chunk(state, g.PoseSize()+width) {
		moved = slices.Concat(moved, g.MovePose(element, latent[:g.PoseSize()]), latent[g.PoseSize():])
	}
	return moved
}

// checkSymmetry compares two sides of an identity under random weights, latents and group elements.
// They must agree to 1e-5, except that with no group they must not.
func checkSymmetry(t *testing.T, sides func(g plainGroup, r *rand.Rand, element, state []float32, run runner) (left, right []float64)) {
	t.Helper()
	eachGroup(t, func(t *testing.T, g plainGroup) {
		for trial := range 8 {
			r, weights := graphs.Random(7, t.Name(), trial), graphs.NewWeights(uint64(trial))
			element, state := uniform(r, g.PoseSize()), uniform(r, latents*(g.PoseSize()+width))
			element[len(element)-1] *= 3
			left, right := sides(g, r, element, state, func(state []float32, build builder) []float64 {
				evaluate := func() []float64 {
					return graphtest.Evaluate(t, weights, func(s graphs.Scope) graphs.Node {
						return build(s, s.Constant(state, 1, latents, len(state)/latents))
					})
				}
				if weights.Count() == 0 {
					evaluate()
					graphtest.Shake(weights, 0.2)
				}
				return evaluate()
			})
			if e := graphtest.Error(left, right); g.name == "none" && e < 1e-3 || g.name != "none" && e > 1e-5 {
				t.Errorf("trial %d: the sides differ by %.2g", trial, e)
			}
		}
	})
}

type (
	builder func(s graphs.Scope, state graphs.Node) graphs.Node
	runner  func(state []float32, build builder) []float64
)

// Equation 2: f(x; Z) = f(gx; gZ).
func TestFieldIsSteerable(t *testing.T) {
	const count = 21
	checkSymmetry(t, func(g plainGroup, r *rand.Rand, element, state []float32, run runner) (left, right []float64) {
		at := func(points []float32) builder {
			return func(s graphs.Scope, state graphs.Node) graphs.Node {
				poses, appearances := Split(g, state)
				attention := Attention{Group: g.Group, Hidden: 19, Frequency: 2, Heads: 2, Window: 1}
				x := graphs.Transpose(s.Constant(points, 1, count, g.Dims()), 0, 2, 1)
				return Field{Attention: attention, Terms: 1, Channels: 2}.Apply(s, poses, appearances, x)
			}
		}
		points, moved := uniform(r, count*g.Dims()), []float32{}
		for x := range slices.Chunk(points, g.Dims()) {
			moved = append(moved, g.MovePoint(element, x)...)
		}
		return run(state, at(points)), run(moveLatents(g, element, state), at(moved))
	})
}

// Moving the latents and then following the ODE is following it and then moving them.
func TestODEIsEquivariant(t *testing.T) {
	rk4, err := layers.IntegratorNamed("rk4")
	if err != nil {
		t.Fatal(err)
	}
	checkSymmetry(t, func(g plainGroup, _ *rand.Rand, element, state []float32, run runner) (left, right []float64) {
		follow := func(s graphs.Scope, state graphs.Node) graphs.Node {
			field := EGNN{Group: g.Group, Hidden: 11, Layers: 2}.Field(s, nil)
			f := func(state graphs.Node) graphs.Node { return field(state, nil) }
			return rk4.Advance(f, state, s.Constant([]float32{0.37}), 1)
		}
		var followed []float32
		for _, v := range run(state, follow) {
			followed = append(followed, float32(v))
		}
		for i, v := range followed {
			if v == state[i] {
				t.Errorf("the ODE does not move coordinate %d", i)
			}
		}
		return graphtest.Widen(moveLatents(g, element, followed)), run(moveLatents(g, element, state), follow)
	})
}

func TestMixerIsInvariant(t *testing.T) {
	checkSymmetry(t, func(g plainGroup, _ *rand.Rand, element, state []float32, run runner) (left, right []float64) {
		mix := func(s graphs.Scope, state graphs.Node) graphs.Node {
			poses, appearances := Split(g, state)
			return Mixer{Group: g.Group, Hidden: 7, Layers: 1}.Network(s, poses, s.Constant([]float32{1, 1, 1}, latents, 1), 4)(appearances)
		}
		return run(state, mix), run(moveLatents(g, element, state), mix)
	})
}

func TestOrbitsFollowTheSymmetry(t *testing.T) {
	for _, c := range []struct {
		group           string
		periodic        []bool
		grid            []int
		repeats, orbits int
	}{
		{"se2", []bool{false, false}, []int{2, 2}, 1, 1},
		{"se2", []bool{false, false}, []int{4, 4}, 1, 4},
		{"se3", []bool{false, false, false}, []int{2, 2, 2}, 1, 1},
		{"torus", []bool{true, true}, []int{4, 4}, 2, 4},
		{"torus", []bool{true, true}, []int{6, 3}, 3, 2},
		{"translation", []bool{true, false}, []int{4, 3}, 4, 3},
		{"none", []bool{true, true}, []int{2, 2}, 2, 4},
	} {
		g, err := NewGroup(c.group, c.periodic)
		if err != nil {
			t.Fatal(err)
		}
		var anchors []float32
		for _, cell := range kernels.Indices(c.grid) {
			centre := make([]float64, len(cell))
			for axis, i := range cell {
				centre[axis] = float64(2*i+1)/float64(c.grid[axis]) - 1
			}
			anchors = append(anchors, g.Anchor(centre)...)
		}
		if got := len(g.Orbits(anchors, c.repeats)) / kernels.Size(c.grid); got != c.orbits {
			t.Errorf("%+v: got %d orbits", c, got)
		}
	}
}

func TestUnsuitableGroupsAreRefused(t *testing.T) {
	for name, periodic := range map[string][]bool{"se2": {true, false}, "se3": {false, false}, "torus": {true, false}, "e8": {false, false}, "none": {}} {
		if _, err := NewGroup(name, periodic); err == nil {
			t.Errorf("%s is accepted on the axes %v", name, periodic)
		}
	}
}

func TestBadRegistrationsAreRefused(t *testing.T) {
	for name, build := range map[string]func([]bool) (Group, error){"se2": newTorus, "": newTorus, "unbuilt": nil} {
		if RegisterGroup(name, build) == nil {
			t.Errorf("%q is registered", name)
		}
	}
}
