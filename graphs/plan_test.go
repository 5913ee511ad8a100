package graphs

import (
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"gorgonia.org/gorgonia"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

func mustCompile[P any](t *testing.T, build func(s Scope) P) (*Plan, P) {
	t.Helper()
	plan, ports, err := Compile(NewWeights(1), build)
	if err != nil {
		t.Fatal(err)
	}
	return plan, ports
}

func TestBadGraphsAreRefused(t *testing.T) {
	for want, build := range map[string]func(s Scope){
		"do not multiply":    func(s Scope) { MatMul(s.Input(2, 3).Node, s.Input(4, 2).Node) },
		"does not repeat":    func(s Scope) { Add(s.Input(2, 3).Node, s.Input(2).Node) },
		"cannot become":      func(s Scope) { Reshape(s.Input(2, 3).Node, 4, -1) },
		"unlike [2 0]":       func(s Scope) { s.Input(2, 0) },
		"unlike [-20]":       func(s Scope) { s.Weight("w", Fill(0), -20) },
		"become [0 -1]":      func(s Scope) { Reshape(s.Input(2).Node, 0, -1) },
		"has no axis":        func(s Scope) { Sum(s.Input(2).Node, 1) },
		"used with the":      func(s Scope) { s.Weight("w", Fill(0), 2); s.Weight("w", Fill(0), 3) },
		"is a scalar":        func(s Scope) { s.Minimise(s.Variable(2).Node) },
		"has one loss":       func(s Scope) { s.Minimise(s.Variable().Node); s.Minimise(s.Variable().Node) },
		"must depend on":     func(s Scope) { s.Weight("w", Fill(0), 2); s.Minimise(s.Variable().Node) },
		"use graphs.Reshape": func(s Scope) { Must(gorgonia.Reshape(s.Input(2, 3).Node, []int{3, 2})) },
		"use graphs.Softmax": func(s Scope) { Must(gorgonia.SoftMax(s.Input(2, 3).Node)) },
		"use graphs.Sum":     func(s Scope) { Must(gorgonia.Sum(s.Input(2, 3, 4, 5).Node, 2)) },
	} {
		_, _, err := Compile(NewWeights(1), func(s Scope) bool { build(s); return true })
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}

func TestEqualLookingNodesStayApart(t *testing.T) {
	a, b := make([]float32, 5000), make([]float32, 5000)
	b[2500] = 1
	plan, out := mustCompile(t, func(s Scope) []float32 {
		x := Sub(s.Constant(b, 5000), s.Constant(a, 5000))
		return s.Output(Add(Scale(x, 2), Scale(x, 3)))
	})
	if plan.Run(); out[2500] != 5 {
		t.Errorf("got %v, want 5", out[2500])
	}
}

func TestHashCollisionIsCaught(t *testing.T) {
	defer func(was uint32) { hashMask = was }(hashMask)
	hashMask = 0
	_, _, err := Compile(NewWeights(1), func(s Scope) bool {
		x := s.Variable(3).Node
		a, b := Scale(x, 2), Scale(x, 3)
		s.Minimise(Add(MeanSquare(Mul(a, a)), MeanSquare(Mul(b, b))))
		return true
	})
	if !errors.Is(err, errCollision) {
		t.Errorf("got the error %v, want a collision", err)
	}
}

func TestSoftmaxOfDistantRows(t *testing.T) {
	plan, out := mustCompile(t, func(s Scope) []float32 {
		return s.Output(Softmax(s.Constant([]float32{1e4, 1e4, -1e4, -1e4}, 2, 2), -1))
	})
	if plan.Run(); !slices.Equal(out, []float32{0.5, 0.5, 0.5, 0.5}) {
		t.Errorf("got %v", out)
	}
}

func TestDetachStopsGradients(t *testing.T) {
	plan, x := mustCompile(t, func(s Scope) Port {
		x := s.Variable()
		s.Minimise(Mul(x.Node, Detach(x.Node)))
		return x
	})
	x.Data[0] = 3
	if plan.Run(); x.Grad[0] != 3 {
		t.Errorf("got the gradient %v, want 3", x.Grad[0])
	}
}

func TestRerunSkipsSteadyWork(t *testing.T) {
	var steady, x Port
	plan, out := mustCompile(t, func(s Scope) []float32 {
		steady, x = s.Steady(1), s.Input(1)
		return s.Output(Scale(Scale(Add(Scale(Scale(steady.Node, 2), 5), x.Node), 3), 1))
	})
	steady.Data[0], x.Data[0] = 1, 1
	plan.Run()
	steady.Data[0], x.Data[0] = 7, 2
	if plan.Rerun(); out[0] != 36 {
		t.Errorf("Rerun gave %v, want 36", out[0])
	}
	if plan.Run(); out[0] != 216 {
		t.Errorf("Run gave %v, want 216", out[0])
	}
}

func TestRefreshRepeatsSteadyWorkOnlyAfterAChange(t *testing.T) {
	var (
		steady, x Port
		preludes  int
	)
	plan, out := mustCompile(t, func(s Scope) []float32 {
		steady, x = s.Steady(1), s.Input(1)
		counted := Apply(Op{Name: "count", Shape: []int{1}, Forward: func(c *Call) { c.Out[0], preludes = c.In[0][0], preludes+1 }}, steady.Node)
		return s.Output(Add(Mul(counted, s.Weight("w", Fill(1), 1)), x.Node))
	})
	for i, step := range []struct {
		steady, weight, x float32
		preludes          int
	}{{0, 1, 1, 1}, {0, 1, 2, 1}, {3, 1, 2, 2}, {3, 5, 2, 3}, {3, 5, 4, 3}} {
		steady.Data[0], plan.weights.Tensors()[0].Data[0], x.Data[0] = step.steady, step.weight, step.x
		if plan.Refresh(); out[0] != step.steady*step.weight+step.x || preludes != step.preludes {
			t.Errorf("step %d, %+v, gave %v after %d preludes", i, step, out[0], preludes)
		}
	}
	steady.Data[0] = 9
	plan.Run()
	steady.Data[0] = 3
	if plan.Refresh(); out[0] != 19 {
		t.Errorf("after a Run on other inputs, Refresh gave %v, want 19", out[0])
	}
}

func TestConcurrentCompiles(t *testing.T) {
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			if _, err := newRegression(NewWeights(1), 2); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
}

func TestBuildsNest(t *testing.T) {
	plan, out := mustCompile(t, func(s Scope) []float32 {
		x, doubled := s.Constant([]float32{10, 20}, 2), make([]float32, 2)
		team, err := NewTeam(NewWeights(1), 2, func(s Scope) []float32 { return s.Output(Scale(s.Constant([]float32{3}), 2)) })
		Require(err == nil, "%w", err)
		team.Each(2, func(job int, plan *Plan, y []float32) { plan.Run(); doubled[job] = y[0] })
		return s.Output(Add(x, s.Constant(doubled, 2)))
	})
	if plan.Run(); !slices.Equal(out, []float32{16, 26}) {
		t.Errorf("got %v, want 16 and 26", out)
	}
}

func TestBadArgumentsAreRefused(t *testing.T) {
	o := NewOptimiser("adam", NewWeights(1), AdamW{})
	lossless := func(s Scope, _ Share) Node { return s.Weight("w", Fill(0), 2) }
	second := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"batch of 0 and 2":  second(NewTrainer(o, 0, 2, lossless)),
		"batch of 2 and 0":  second(NewTrainer(o, 2, 0, lossless)),
		"batch of 0 and 1":  second(NewJointTrainer(o, 0, 1, lossless)),
		"batch of 1 and -1": second(NewJointTrainer(o, 1, -1, lossless)),
		"needs a loss":      second(NewTrainer(o, 1, 1, lossless)),
		"workers, not 0":    second(NewTeam(o.weights, 0, func(Scope) bool { return true })),
		"needs weights":     second(NewTeam(nil, 1, func(Scope) bool { return true })),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}

type regression struct{ x, y Port }

// newRegression fits y = x·(a + b); the two weights have one and the same gradient.
func newRegression(w *Weights, workers int) (*Trainer[regression], error) {
	return NewTrainer(NewOptimiser("adam", w, AdamW{Clip: 10, SOAP: true}), 7, workers, func(s Scope, share Share) regression {
		r := regression{s.Input(share.Count, 3), s.Input(share.Count, 1)}
		sum := Must(gorgonia.Add(s.Weight("a", Normal(1), 3, 1), s.Weight("b", Normal(1), 3, 1)))
		s.Minimise(MeanSquare(Sub(MatMul(r.x.Node, sum), r.y.Node)))
		return r
	})
}

func fillRegression(share Share, r regression) {
	for i := range share.Count {
		x, n := r.x.Data[3*i:], float64(share.First+i)
		x[0], x[1], x[2] = float32(math.Sin(n)), float32(math.Cos(2*n)), 1
		r.y.Data[i] = 2*x[0] - x[1] + 0.5
	}
}

func TestTrainer(t *testing.T) {
	train := func(workers, steps int) (a, b []float32) {
		w := NewWeights(1)
		trainer, err := newRegression(w, workers)
		if err != nil {
			t.Fatal(err)
		}
		for step := range steps {
			trainer.Step(0.1*Cosine(step, steps), fillRegression)
		}
		a, b = slices.Clone(w.Tensors()[0].Data), slices.Clone(w.Tensors()[1].Data)
		if n := testing.AllocsPerRun(20, func() { trainer.Step(0, fillRegression) }); n > 0 {
			t.Errorf("a step on %d workers allocates %v times", workers, n)
		}
		if loss := trainer.Step(1, func(_ Share, r regression) { r.y.Data[0] = float32(math.Inf(1)) }); !math.IsNaN(loss) || !slices.Equal(a, w.Tensors()[0].Data) {
			t.Errorf("an infinite gradient gave the loss %v and weights %v, want NaN and %v", loss, w.Tensors()[0].Data, a)
		}
		return a, b
	}
	a, b := train(3, 300)
	for i, want := range []float32{2, -1, 0.5} {
		if math.Abs(float64(a[i]+b[i]-want)) > 1e-3 {
			t.Errorf("coefficient %d is %v, want %v", i, a[i]+b[i], want)
		}
	}
	if again, _ := train(3, 300); !slices.Equal(a, again) {
		t.Errorf("a second run gave %v, not %v", again, a)
	}
	one, _ := train(1, 5)
	many, _ := train(9, 5)
	for i := range one {
		if math.Abs(float64(one[i]-many[i])) > 1e-5 {
			t.Errorf("one worker gave %v and nine %v", one, many)
		}
	}
}

func TestAdamW(t *testing.T) {
	weight, moments := []float32{1}, make([]float32, 2)
	want, first, second := 1.0, 0.0, 0.0
	for i, g := range []float64{3, -1, 0.5} {
		n := float64(i + 1)
		kernels.Adam(weight, moments[:1], moments[1:], []float32{float32(g)}, AdamW{Decay: 0.5}.Update(n, 0.1, 0))
		first, second = 0.9*first+0.1*g, 0.999*second+0.001*g*g
		want = 0.95*want - 0.1*first/(1-math.Pow(0.9, n))/math.Sqrt(second/(1-math.Pow(0.999, n)))
	}
	if math.Abs(float64(weight[0])-want) > 1e-6 {
		t.Errorf("the weight is %v, want %v", weight[0], want)
	}
}

func TestClipping(t *testing.T) {
	clipped := AdamW{Clip: 2}
	if long, short := clipped.Update(1, 1, 8).GradScale, clipped.Update(1, 1, 1).GradScale; long != 0.25 || short != 1 {
		t.Errorf("gradients are scaled by %v and %v, want 0.25 and 1", long, short)
	}
}

func BenchmarkCompile(b *testing.B) {
	for b.Loop() {
		_, _, err := Compile(NewWeights(1), func(s Scope) bool {
			x := s.Input(4).Node
			for range 1000 {
				x = Add(x, Mul(x, s.Weight("w", Fill(0), 4)))
			}
			s.Minimise(MeanSquare(x))
			return true
		})
		if err != nil {
			b.Fatal(err)
		}
	}
}

// A linear map whose inputs are nearly collinear stalls Adam, whose scaling is by coordinate.
func TestSOAPUndoesCorrelation(t *testing.T) {
	const rows, in, out, steps = 40, 7, 3, 400
	x, truth := make([]float32, rows*in), make([]float32, in*out)
	Normal(0.01)(Random(1, "x", 0), x)
	Normal(1)(Random(1, "truth", 0), truth)
	for i := range x {
		x[i] += float32(math.Sin(float64(i / in)))
	}
	train := func(settings AdamW) (loss float64) {
		trainer, err := NewTrainer(NewOptimiser("o", NewWeights(1), settings), 1, 1, func(s Scope, _ Share) bool {
			s.Minimise(MeanSquare(MatMul(s.Constant(x, rows, in), Sub(s.Weight("w", Fill(0), in, out), s.Constant(truth, in, out)))))
			return true
		})
		if err != nil {
			t.Fatal(err)
		}
		for step := range steps {
			loss = trainer.Step(0.05*Cosine(step, steps), func(Share, bool) {})
		}
		return loss
	}
	if adam, soap := train(AdamW{Beta2: 0.9}), train(AdamW{Beta2: 0.9, SOAP: true}); !(soap < adam/1000) {
		t.Errorf("SOAP reaches %.2g, and Adam %.2g", soap, adam)
	}
}

func TestSpareWorkersShareOps(t *testing.T) {
	const size = 128
	gradient := func(batch, workers int) (grad []float32, parts int) {
		w := NewWeights(1)
		trainer, err := NewTrainer(NewOptimiser("adam", w, AdamW{}), batch, workers, func(s Scope, _ Share) bool {
			x := s.Weight("x", Normal(0.1), size, size)
			s.Minimise(MeanSquare(Mul(x, Transpose(MatMul(x, s.Weight("y", Normal(0.1), size, size)), 1, 0))))
			return true
		})
		if err != nil {
			t.Fatal(err)
		}
		step := func() { trainer.Gradient(func(Share, bool) {}) }
		if n := testing.AllocsPerRun(20, step); n > 0 {
			t.Errorf("a step on %d workers allocates %v times", workers, n)
		}
		for _, s := range trainer.Plans[batch-1].steps {
			parts = max(parts, s.parts)
		}
		return trainer.Plans[0].Grad(w.Tensors()[0]), parts
	}
	want, _ := gradient(1, 1)
	for _, c := range []struct{ batch, workers, parts int }{{1, 3, 3}, {2, 5, 3}, {2, 2, 1}} {
		got, parts := gradient(c.batch, c.workers)
		if parts != c.parts || !slices.EqualFunc(got, want, func(a, b float32) bool { return max(a-b, b-a) < 1e-10 }) {
			t.Errorf("%+v: ops ran in up to %d parts, with the gradient %v, want %v", c, parts, got[:4], want[:4])
		}
	}
}
