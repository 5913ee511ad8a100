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
	// Most often one list is the other with some points left out, and only those need the search.
	out, count := make([]int, len(points)/dims), len(sites)/dims
	var lost []int
	for p, site := 0, 0; p < len(out); p++ {
		same := func() bool { return site < count && slices.Equal(batchOf(sites, site, dims), batchOf(points, p, dims)) }
		for count-site > len(out)-p && !same() {
			site++
		}
		if same() {
			out[p], site = site, site+1
		} else {
			lost = append(lost, p)
		}
	}
	if lost != nil {
		for i, site := range search(sites, batching.Gather(points, dims, lost), dims) {
			out[lost[i]] = site
		}
	}
	return out
}

// search is [nearest] by a k-d tree.
func search(sites, points []float32, dims int) []int {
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

// neighbours remembers the last answer of [nearest], as most requests have the points of the one before.
type neighbours struct {
	sites, points []float32
	indices       []int
}

func (n *neighbours) find(sites, points []float32, dims int) []int {
	if !slices.Equal(sites, n.sites) || !slices.Equal(points, n.points) {
		*n = neighbours{slices.Clone(sites), slices.Clone(points), nearest(sites, points, dims)}
	}
	return n.indices
}
