package layers_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/layers"
)

// BenchmarkGridLayers times both passes for each value of one sample, on shapes both round and awkward.
func BenchmarkGridLayers(b *testing.B) {
	for _, shape := range [][]int{{64, 64, 32}, {50, 70, 32}, {127, 127, 32}, {256, 256, 32}, {64, 64, 20}, {64, 64, 96}, {64, 64, 200}} {
		width := shape[2]
		for name, l := range map[string]layer{
			"conv":     layers.Conv{Width: width, Windows: layers.Centred(3, 1, true, false)}.Apply,
			"spectral": layers.Spectral{Width: width, Modes: []int{8, 8}}.Apply,
			"norm": func(s graphs.Scope, x graphs.Node) graphs.Node {
				return layers.GroupNorm{Size: 1}.Apply(s, graphs.Reshape(x, 1, -1, 4, width/4))
			},
		} {
			b.Run(fmt.Sprintf("%s/%dx%dx%d", name, shape[0], shape[1], width), func(b *testing.B) {
				plan, x, err := graphs.Compile(graphs.NewWeights(0), func(s graphs.Scope) graphs.Port {
					x := s.Variable(slices.Insert(shape, 0, 1)...)
					s.Minimise(graphs.MeanSquare(l(s, x.Node)))
					return x
				})
				if err != nil {
					b.Fatal(err)
				}
				graphs.Normal(1)(graphs.Random(0, "x", 0), x.Data)
				plan.Run()
				for b.Loop() {
					plan.Run()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(x.Data)), "ns/value")
			})
		}
	}
}
