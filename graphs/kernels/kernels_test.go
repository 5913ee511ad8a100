package kernels

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// onEachSet runs test with each of this CPU's instruction sets active.
func onEachSet(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	defer func(was instructionSet) { active = was }(active)
	for _, set := range supported() {
		active = *set
		t.Run(set.name, test)
	}
}

func normal(r *rand.Rand, n int, spread float64) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(spread * r.NormFloat64())
	}
	return x
}

// matchPortable runs f on copies of args with the active and the portable kernels, and compares
// all of each slice, so that a write past the end shows too.
func matchPortable(t *testing.T, name string, tolerance float64, args [][]float32, f func(x [][]float32)) {
	t.Helper()
	run := func(set instructionSet) [][]float32 {
		defer func(was instructionSet) { active = was }(active)
		active = set
		x := make([][]float32, len(args))
		for i := range x {
			x[i] = slices.Clone(args[i])
		}
		f(x)
		return x
	}
	got, want := run(active), run(portable)
	for arg := range want {
		for i, w := range want[arg] {
			if g := got[arg][i]; !(math.Abs(float64(g-w)) <= tolerance*(1+math.Abs(float64(w)))) {
				t.Fatalf("%s: argument %d, element %d is %v, want %v", name, arg, i, g, w)
			}
		}
	}
}

func TestElementwise(t *testing.T) {
	step := AdamStep{GradScale: 0.5, Forget1: 0.1, Forget2: 0.01, Rate: 0.02, Epsilon: 1e-3, Keep: 0.99}
	cases := []struct {
		name string
		run  func(a, b, c, d []float32)
	}{
		{"Add", func(a, b, c, _ []float32) { Add(a, b, c) }},
		{"Sub", func(a, b, c, _ []float32) { Sub(a, b, c) }},
		{"Mul", func(a, b, c, _ []float32) { Mul(a, b, c) }},
		{"div", func(a, b, c, _ []float32) { div(a, b, c) }},
		{"Max", func(a, b, c, _ []float32) { Max(a, b, c) }},
		{"MulAdd", func(a, b, c, _ []float32) { Scale(b, b, 1.0/64); MulAdd(a, b, c) }},
		{"ScaleAdd", func(a, b, _, _ []float32) { ScaleAdd(a, b, -0.25) }},
		{"exp", func(a, b, _, _ []float32) { Scale(b, b, 8); exp(a, b) }},
		{"SinCos without the cosine", func(a, b, _, _ []float32) { Scale(b, b, 512); SinCos(a, a, b) }},
		{"SinCos", func(a, b, c, _ []float32) { SinCos(a, b, c) }},
		{"SiLU", func(a, b, c, _ []float32) { SiLU(a, b, c) }},
		{"GELU", func(a, b, c, _ []float32) { GELU(a, b, c) }},
		{"GELU in place", func(a, _, _, _ []float32) { GELU(a, a, a) }},
		{"Adam", func(a, b, c, d []float32) { Mul(c, c, c); Adam(a, b, c, d, step) }},
		{"MulSum", func(a, b, c, _ []float32) { Scale(b, b, 1.0/64); MulSum(a, b, c, 3, 1, 5) }},
	}
	onEachSet(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 1))
		for _, c := range cases {
			for _, n := range []int{0, 1, 3, 7, 8, 15, 16, 17, 64, 83, 4099} {
				args := [][]float32{normal(r, n+16, 4), normal(r, n+16, 4), normal(r, n+16, 4), normal(r, n+16, 4)}
				matchPortable(t, fmt.Sprint(c.name, " of ", n), 1e-6, args, func(x [][]float32) { c.run(x[0][:n], x[1], x[2], x[3]) })
			}
		}
	})
}

func TestActivationsKeepNaN(t *testing.T) {
	onEachSet(t, func(t *testing.T) {
		for i, f := range []Activation{SinCos, SiLU, GELU, func(y, _, x []float32) { exp(y, x) }} {
			x := []float32{float32(math.NaN())}
			if f(x, x, x); !math.IsNaN(float64(x[0])) {
				t.Errorf("function %d turns NaN into %v", i, x[0])
			}
		}
	})
}

func TestGemm(t *testing.T) {
	sizes := []int{1, 1, 2, 3, 5, 6, 7, 16, 17, 33, 50, 64, 70, 131, 300, 530}
	onEachSet(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(2, 2))
		// random returns a padded view, transposed half of the time.
		random := func(rows, cols int) Matrix {
			if pad := r.IntN(3); r.IntN(2) == 0 {
				return Strided(normal(r, rows*(cols+pad), 0.3), rows, cols, cols+pad)
			}
			return Mat(normal(r, rows*cols, 0.3), cols, rows).T()
		}
		for trial := range 600 {
			m, n, k := sizes[r.IntN(len(sizes))], sizes[r.IntN(len(sizes))], sizes[r.IntN(len(sizes))]
			if m*n*k > 8e6 {
				continue
			}
			c, a, b, bias := random(m, n), random(m, k), random(k, n), normal(r, n, 1)
			matchPortable(t, fmt.Sprintf("trial %d, %dx%dx%d", trial, m, k, n), 1e-5, [][]float32{c.Data}, func(x [][]float32) {
				c.Data = x[0]
				[]func(c, a, b Matrix){Gemm, GemmAdd, func(c, a, b Matrix) { GemmBias(c, a, b, bias) }}[trial%3](c, a, b)
			})
		}
	})
}

func TestShortSlicesPanic(t *testing.T) {
	long := make([]float32, 6)
	for i, f := range []func(){
		func() { Add(long, long[:5], long) },
		func() { MulSum(long[:2], long, long, 3, 1, 3) },
		func() { Gemm(Mat(long, 2, 2), Mat(long, 2, 3), Mat(long[:5], 3, 2)) },
	} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("call %d read past its slice", i)
				}
			}()
			f()
		}()
	}
}

func BenchmarkGemm(b *testing.B) {
	r := rand.New(rand.NewPCG(3, 3))
	for _, s := range [][3]int{{4096, 128, 128}, {16, 128, 128}, {128, 16, 128}, {128, 128, 128}, {32, 512, 512}, {1024, 1024, 1024}} {
		m, k, n := s[0], s[1], s[2]
		c, x, w := Mat(normal(r, m*n, 1), m, n), Mat(normal(r, m*k, 1), m, k), normal(r, k*n, 1)
		for i, right := range []Matrix{Mat(w, k, n), Mat(w, n, k).T()} {
			b.Run(fmt.Sprintf("%dx%dx%d/%s", m, k, n, []string{"plain", "transposed"}[i]), func(b *testing.B) {
				for b.Loop() {
					Gemm(c, x, right)
				}
				b.ReportMetric(2*float64(m*k*n*b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
			})
		}
	}
}
