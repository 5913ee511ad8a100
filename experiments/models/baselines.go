package models

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/kdtree"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs"
)

// persistence repeats the last frame that it saw. Each point takes the nearest measured value.
type persistence struct{ task Task }

func newPersistence(_ Settings, task Task) (Model, error) { return persistence{task}, nil }

func (persistence) Steps() int                                { return 0 }
func (persistence) Train(*datasets.Set, int) (float64, error) { return 0, nil }
func (persistence) Weights() []*graphs.Tensor                 { return nil }
func (persistence) State() []*graphs.Tensor                   { return nil }

func (p persistence) Forecast(requests []Request) ([]Forecast, error) {
	forecasts := make([]Forecast, len(requests))
	for i, r := range requests {
		frame := resample(p.task, r.Seen.Points, r.Seen.Frame(len(r.Seen.Times)-1), r.Points)
		forecasts[i].Values = slices.Repeat(frame, len(r.Times))
	}
	return forecasts, nil
}

// mean forecasts the training set's mean field over the supervised frames, whatever it saw.
type mean struct {
	task   Task
	sites  *graphs.Tensor // [site, axis]: the grid's points, or a lattice where points are scattered
	values *graphs.Tensor // [site, channel]; NaN where nothing was ever measured
}

// scatteredSites is about how many sites hold the mean of scattered data.
const scatteredSites = 256

func newMean(_ Settings, task Task) (Model, error) {
	dims := task.Layout.Dims()
	if grid := task.Layout.Grid; grid != nil {
		n := graphs.Size(grid)
		return &mean{task, graphs.NewTensor("sites", n, dims), graphs.NewTensor("values", n, task.Layout.Channels())}, nil
	}
	side := int(math.Round(math.Pow(scatteredSites, 1/float64(dims))))
	n := graphs.Size(slices.Repeat([]int{side}, dims))
	m := &mean{task, graphs.NewTensor("sites", n, dims), graphs.NewTensor("values", n, task.Layout.Channels())}
	for site := range n {
		rest := site
		for d, axis := range task.Layout.Axes {
			m.sites.Data[site*dims+d] = float32(axis.Min + (axis.Max-axis.Min)*(float64(rest%side)+0.5)/float64(side))
			rest /= side
		}
	}
	return m, nil
}

func (m *mean) Steps() int                { return 1 }
func (m *mean) Weights() []*graphs.Tensor { return []*graphs.Tensor{m.sites, m.values} }
func (m *mean) State() []*graphs.Tensor   { return m.Weights() }

func (m *mean) Train(train *datasets.Set, _ int) (float64, error) {
	if train.Grid != nil {
		copy(m.sites.Data, train.Trajectories[0].Points)
	}
	channels := train.Channels()
	sums, counts := make([]float64, len(m.values.Data)), make([]float64, len(m.values.Data))
	var points []float32
	var sites []int
	for _, t := range train.Trajectories {
		if !slices.Equal(points, t.Points) {
			points, sites = t.Points, nearest(m.sites.Data, t.Points, train.Dims())
		}
		for k := range min(m.task.Frames, len(t.Times)) {
			frame := t.Frame(k)
			for p, site := range sites {
				for c, v := range frame[p*channels : (p+1)*channels] {
					if !missing(v) {
						sums[site*channels+c] += float64(v)
						counts[site*channels+c]++
					}
				}
			}
		}
	}
	for i := range sums {
		m.values.Data[i] = float32(sums[i] / counts[i])
	}
	return 0, nil
}

func (m *mean) Forecast(requests []Request) ([]Forecast, error) {
	forecasts := make([]Forecast, len(requests))
	for i, r := range requests {
		forecasts[i].Values = slices.Repeat(resample(m.task, m.sites.Data, m.values.Data, r.Points), len(r.Times))
	}
	return forecasts, nil
}

func missing(v float32) bool { return math.IsNaN(float64(v)) }

// resample gives each of points the value at the nearest site that has one, channel by channel.
// A channel with no value at all takes the task's mean.
func resample(task Task, sites, values, points []float32) []float32 {
	if slices.Equal(sites, points) && !slices.ContainsFunc(values, missing) {
		return values
	}
	dims, channels := task.Layout.Dims(), task.Layout.Channels()
	out := slices.Repeat(task.Scale.Mean, len(points)/dims)
	for c := range channels {
		var where, known []float32
		for s := range len(sites) / dims {
			if v := values[s*channels+c]; !missing(v) {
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
