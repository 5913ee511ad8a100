package formats

import (
	"math"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// seamless returns Data.Seamless.
func seamless(layout datasets.Layout, t datasets.Trajectory) (names []string) {
	const minPoints, tolerance = 8, 4
	for a, n := range layout.Grid {
		stride := kernels.Size(layout.Grid[a+1:]) * layout.Channels()
		// At a wall the values jump or kink, which makes the second difference across the ends
		// large, or they lie flat, which makes the first difference small.
		bends, slopes := make([]float64, n), make([]float64, n)
		for line := range len(t.Values) / n {
			values := t.Values[line/stride*stride*n+line%stride:]
			for i := range n {
				before, here, after := float64(values[(i+n-1)%n*stride]), float64(values[i*stride]), float64(values[(i+1)%n*stride])
				if bend := before - 2*here + after; !math.IsNaN(bend) {
					bends[i], slopes[i] = bends[i]+bend*bend, slopes[i]+(here-before)*(here-before)
				}
			}
		}
		if n >= minPoints && !layout.Axes[a].Periodic &&
			bends[0]+bends[n-1] < tolerance*(bends[1]+bends[n-2]) && slopes[0]*tolerance*tolerance > slopes[n/4]+slopes[n-n/4] {
			names = append(names, layout.Axes[a].Name)
		}
	}
	return names
}
