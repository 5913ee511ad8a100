package reading

import (
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
)

// Unwrapper returns the function that makes one region of unordered longitudes, which lie on both
// sides of the meridian at which they jump: 355, 5, 0 become 355, 365, 360. It returns nil if
// they need none, or axis a of the layout is no such longitude.
func (r Request) Unwrapper(layout datasets.Layout, a int, longitudes []float64) func(float64) float64 {
	if axis := layout.Axes[a]; axis.Unit != DegreesEast || axis.Periodic || len(r.Domain) > 0 {
		return nil
	}
	sorted := slices.Sorted(slices.Values(longitudes))
	low, high := sorted[0], sorted[len(sorted)-1]
	var middle float64 // of the region
	if like := r.modelAxes(layout.Dims()); like != nil {
		middle = like[a].Origin + (like[a].Min+like[a].Max)/2
		first, last := math.Round((low-middle)/360), math.Round((high-middle)/360) // whole turns from the model's domain
		if like[a].Unit != DegreesEast || like[a].Max-like[a].Min >= 360 || first == last {
			return nil
		}
		middle += 360 * min(max(0, first), last)
	} else {
		gaps := append(differences(sorted), 360-(high-low)) // the last is that across the meridian
		widest, outer := slices.Max(gaps), gaps[len(gaps)-1]
		i := slices.Index(gaps, widest)
		middle, gaps[i] = sorted[i]+widest/2+180, 0
		if widest == outer || widest <= min(max(90, 2*slices.Max(gaps)), 180) || outer < -180 { // they do not jump, go all round, or are no degrees
			return nil
		}
	}
	return func(longitude float64) float64 { return longitude - 360*math.Round((longitude-middle)/360) }
}

// unwrapPoints applies the Unwrapper of axis a to the scattered points of all trajectories.
func (l *Loader) unwrapPoints(a int) {
	all := &l.All
	var longitudes []float64
	for n, coordinates := range all.Coordinates {
		if all.Axes[a].Unit == DegreesEast && (n == 0 || !slices.Equal(coordinates[a], all.Coordinates[n-1][a])) {
			longitudes = append(longitudes, coordinates[a]...)
		}
	}
	if unwrap := l.Unwrapper(all.Layout, a, longitudes); unwrap != nil {
		all.moveLines(a, func(line []float64) []float64 {
			line = slices.Clone(line)
			for i, longitude := range line {
				line[i] = unwrap(longitude)
			}
			return line
		})
	}
}
