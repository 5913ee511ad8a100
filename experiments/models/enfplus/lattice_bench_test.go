package enfplus

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/graphs"
)

// BenchmarkLatticeStep times a training step on fields that fill their grid, so that the lattice grows with it.
func BenchmarkLatticeStep(b *testing.B) {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for _, side := range []int{64, 128, 256, 512} {
		b.Run(fmt.Sprint(side), func(b *testing.B) {
			set := &datasets.Set{Layout: plane(true, side, side)}
			values := make([]float32, 2*side*side)
			graphs.Normal(1)(graphs.Random(1, "field", 0), values)
			set.Trajectories = []datasets.Trajectory{{Times: []float64{0, 1}, Points: set.GridPoints(), Values: values}}
			c := defaults
			c.Modes, c.Anchors = []int{side/3 + 1, side/3 + 1}, set.Grid
			c.ODEHidden, c.Batch, c.Rollout, c.SOAP = 8, 2, 1, false // SOAP's cost is fixed, and would flatter the large sizes
			kind, _ := models.Find("enf-plus")
			before := heap()
			m, err := kind.New(&c, models.NewTask(set, 2, 1))
			if err != nil {
				b.Fatal(err)
			}
			step := func() {
				if _, err := m.Train(set, 0); err != nil {
					b.Fatal(err)
				}
			}
			step()
			for b.Loop() {
				step()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*side*side), "ns/point")
			b.ReportMetric((heap()-before)/float64(side*side), "heap-B/point")
			runtime.KeepAlive(m)
		})
	}
}
