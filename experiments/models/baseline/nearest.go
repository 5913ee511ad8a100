package baseline

import (
	"slices"

	"gonum.org/v1/gonum/spatial/kdtree"

	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
)

// resample gives each of points the value at the nearest site that has one, channel by channel.
// A channel with no value at all takes the task's mean.
func resample(task models.Task, sites, values, points []float32) []float32 {
	if slices.Equal(sites, points) && !slices.ContainsFunc(values, batching.Missing) {
		return values
	}
	dims, channels := task.Layout.Dims(), task.Layout.Channels()
	out := slices.Repeat(task.Scale.Mean, len(points)/dims)
	for c := range channels {
		var where, known []float32
		for s := range len(sites) / dims {
			if v := values[s*channels+c]; !batching.Missing(v) {
				where, known = append(where, sites[s*dims:(s+1)*dims]...), append(known, v)
			}
		}
		if len(known) == 0 {
			continue
		}
		for p, s := range nearest(where, points, dims) {
			out[p*channels+c] = known[s]
		}
	}
	return out
}

// nearest returns, for each of points, the index of the closest of sites. Both are [point, axis].
func nearest(sites, points []float32, dims int) []int {
	widen := func(dst kdtree.Point, src []float32) kdtree.Point {
		for d := range dst {
			dst[d] = float64(src[d])
		}
		return dst
	}
	// The tree reorders its points, so each is known by the address of its first coordinate.
	list, index := make(kdtree.Points, len(sites)/dims), map[*float64]int{}
	for s := range list {
		list[s] = widen(make(kdtree.Point, dims), sites[s*dims:])
		index[&list[s][0]] = s
	}
	tree, query := kdtree.New(list, false), make(kdtree.Point, dims)
	out := make([]int, len(points)/dims)
	for p := range out {
		// Keep every site at the least distance and take the first: the tree's own choice is random.
		_, distance := tree.Nearest(widen(query, points[p*dims:]))
		ties := kdtree.NewDistKeeper(distance * (1 + 1e-9))
		tree.NearestSet(ties, query)
		out[p] = len(list)
		for _, tie := range ties.Heap {
			if site, ok := tie.Comparable.(kdtree.Point); ok {
				out[p] = min(out[p], index[&site[0]])
			}
		}
	}
	return out
}
