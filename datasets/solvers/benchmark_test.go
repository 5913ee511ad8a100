package solvers

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// BenchmarkGenerate times each PDE on its standard grid, and those whose work follows the grid on
// others. A unit of work is a point of a frame. But for diffusion, which takes no steps, it counts
// once more for each cell of the longest side, since a step shrinks with the cell.
func BenchmarkGenerate(b *testing.B) {
	others := map[int][][]int{2: {{32, 32}, {50, 70}, {127, 127}, {256, 256}}, 3: {{11, 13, 17}, {48, 48, 48}}}
	for _, name := range names() {
		s := defaults(b, name)
		grids := [][]int{s.Grid}
		if !reflect.ValueOf(s.Constants).Elem().FieldByName("Cutoff").IsValid() {
			grids = append(grids, others[len(s.Grid)]...)
		}
		for _, s.Grid = range grids {
			b.Run(fmt.Sprint(name, s.Grid), func(b *testing.B) {
				r := Request{Settings: s, Split: Train, Count: 2 * max(1, describe(s).Batch)}
				work := kernels.Size(s.Grid) * s.Frames
				if strings.HasPrefix(name, "diffusion") {
					r.Count = 32
				} else {
					work *= slices.Max(s.Grid)
				}
				for b.Loop() {
					generate(b, r)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*r.Count*work), "ns/unit")
			})
		}
	}
}
