package layers_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
	"github.com/fieldcast/fieldcast/layers"
)

// plainConv is layers.Conv as its definition reads.
func plainConv(v graphtest.Values, shape []int, l layers.Conv) (y []float64) {
	grid, in, outputs := shape[1:len(shape)-1], shape[len(shape)-1], []int{shape[0]}
	for axis, w := range l.Windows {
		outputs = append(outputs, (grid[axis]+2*w.Padding-cmp.Or(w.Dilation, 1)*(w.Size-1)-1)/cmp.Or(w.Stride, 1)+1)
	}
	taps := combin.Cartesian(l.Windows.Taps())
	for _, at := range combin.Cartesian(outputs) {
		sum := make([]float64, l.Width)
		copy(sum, v.Weight("bias"))
		for t, tap := range taps {
			point, inside := at[0], true
			for axis, w := range l.Windows {
				cell := cmp.Or(w.Stride, 1)*at[1+axis] + cmp.Or(w.Dilation, 1)*tap[axis] - w.Padding
				if w.Periodic {
					cell = (cell + 100*grid[axis]) % grid[axis]
				}
				point, inside = point*grid[axis]+cell, inside && 0 <= cell && cell < grid[axis]
			}
			if inside {
				floats.Add(sum, graphtest.Affine(v.In[0][point*in:][:in], v.Weight("weight")[t*in*l.Width:][:in*l.Width], nil))
			}
		}
		y = append(y, sum...)
	}
	return y
}

func checkConv(t *testing.T, shape []int, l layers.Conv) {
	t.Helper()
	graphtest.Check(t, graphtest.Case{
		Inputs: [][]int{shape},
		Build:  func(s graphs.Scope, in []graphs.Node) graphs.Node { return l.Apply(s, in[0]) },
		Oracle: func(v graphtest.Values) []float64 { return plainConv(v, shape, l) },
	})
}

func TestConv(t *testing.T) {
	for seed := range 30 {
		r := graphs.Random(0, "windows", seed)
		dims := 1 + seed%3
		shape, l := []int{1 + r.IntN(2)}, layers.Conv{Width: 1 + r.IntN(3), NoBias: seed%4 == 0}
		for range dims {
			w := layers.Window{Size: 1 + r.IntN(9-2*dims), Stride: r.IntN(3), Dilation: r.IntN(4), Padding: r.IntN(3), Periodic: r.IntN(2) == 0}
			shape = append(shape, max(1, cmp.Or(w.Dilation, 1)*(w.Size-1)+1-2*w.Padding)+r.IntN(12/dims))
			l.Windows = append(l.Windows, w)
		}
		shape = append(shape, 1+r.IntN(3))
		t.Run(fmt.Sprint(shape, l), func(t *testing.T) { checkConv(t, shape, l) })
	}
}

func TestConvOverSeveralBlocks(t *testing.T) {
	checkConv(t, []int{2, 13, 17, 230}, layers.Conv{Width: 1, Windows: layers.Centred(3, 1, true, false)})
}

func TestPointwiseConv(t *testing.T) {
	checkConv(t, []int{2, 3, 5, 4}, layers.Conv{Width: 3, Windows: layers.Centred(1, 1, true, false)})
}

type layer func(graphs.Scope, graphs.Node) graphs.Node

func TestGridLayersRefuse(t *testing.T) {
	for want, l := range map[string]layer{
		"does not fit in 4 cells":    layers.Conv{Width: 1, Windows: layers.Windows{{Size: 3}, {Size: 5}}}.Apply,
		"a size of 1 or more":        layers.Conv{Width: 1, Windows: layers.Windows{{Size: 3}, {}}}.Apply,
		"over 1 axes":                layers.Conv{Width: 1, Windows: layers.Centred(3, 1, true)}.Apply,
		"7 cells cannot hold 4":      layers.Spectral{Width: 1, Modes: []int{4, 1}}.Apply,
		"4 cells cannot hold 4":      layers.Spectral{Width: 1, Modes: []int{1, 4}}.Apply,
		"do not form groups of 2":    layers.GroupNorm{Size: 2}.Apply,
		"needs running moments":      layers.BatchNorm{Frozen: true}.Apply,
		"do not suit the shape [1 7": layers.BatchNorm{Running: layers.NewMoments("", 4, 2)}.Apply,
		"1 or 2 parts, not 3":        func(_ graphs.Scope, x graphs.Node) graphs.Node { return layers.Convolve(x, x, nil, nil, 3) },
	} {
		_, _, err := graphs.Compile(graphs.NewWeights(0), func(s graphs.Scope) graphs.Node { return l(s, s.Input(1, 7, 4, 3).Node) })
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one that says %q", err, want)
		}
	}
}

// runLayer returns a layer's output for x, and the gradient by x of its mean square.
func runLayer(t *testing.T, l layer, x []float32, shape ...int) (y, dx []float64) {
	t.Helper()
	var output []float32
	plan, input, err := graphs.Compile(graphs.NewWeights(0), func(s graphs.Scope) graphs.Port {
		input := s.Variable(shape...)
		y := l(s, input.Node)
		output = s.Output(y)
		s.Minimise(graphs.MeanSquare(y))
		return input
	})
	if err != nil {
		t.Fatal(err)
	}
	copy(input.Data, x)
	if allocations := testing.AllocsPerRun(20, plan.Run); allocations > 0 {
		t.Errorf("a run allocates %v times", allocations)
	}
	return graphtest.Widen(output), graphtest.Widen(input.Grad)
}
