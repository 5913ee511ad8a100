// Package baseline registers "persistence", "mean", "climatology" and "dmd": the forecasts that any model has to beat.
package baseline

import (
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

func init() {
	models.Register(models.Definition[struct{}]{Name: "persistence", Baseline: true, Rank: 1, New: newPersistence})
	models.Register(models.Definition[struct{}]{Name: "mean", Baseline: true, Rank: 1, New: newMean})
	models.Register(models.Definition[struct{}]{Name: "climatology", Baseline: true, Rank: 1, New: newClimatology})
	models.Register(models.Definition[struct{}]{Name: "dmd", Baseline: true, Rank: 1, New: newDMD})
}

// Strong reports whether a baseline is one of those that are fitted to the dynamics of the data. They join the
// tables of a user's files, and those of generated data only where they are named.
func Strong(name string) bool { return name == "climatology" || name == "dmd" }

// persistence repeats the last frame that it saw. Each point takes the nearest measured value.
type persistence struct{ task models.Task }

func newPersistence(_ struct{}, task models.Task) (models.Model, error) {
	return persistence{task}, nil
}

func (persistence) Steps() int                                { return 0 }
func (persistence) Train(*datasets.Set, int) (float64, error) { return 0, nil }
func (persistence) Weights() []*graphs.Tensor                 { return nil }
func (persistence) State() []*graphs.Tensor                   { return nil }

func (p persistence) Forecast(requests []models.Request) ([]models.Forecast, error) {
	forecasts := make([]models.Forecast, len(requests))
	for i, r := range requests {
		frame := resample(p.task, r.Seen.Points, r.Seen.Frame(len(r.Seen.Times)-1), r.Points)
		forecasts[i].Values = slices.Repeat(frame, len(r.Times))
	}
	return forecasts, nil
}

// mean forecasts the training set's mean field over the supervised frames, whatever it saw.
type mean struct {
	task   models.Task
	sites  *graphs.Tensor // [site, axis]: the grid's points, or a lattice where points are scattered
	values *graphs.Tensor // [site, channel]; NaN where nothing was ever measured
}

// scatteredSites is about how many sites hold the mean of scattered data.
const scatteredSites = 256

func newMean(_ struct{}, task models.Task) (models.Model, error) {
	dims := task.Layout.Dims()
	if grid := task.Layout.Grid; grid != nil {
		n := kernels.Size(grid)
		return &mean{task, graphs.NewTensor("sites", n, dims), graphs.NewTensor("values", n, task.Layout.Channels())}, nil
	}
	side := int(math.Round(math.Pow(scatteredSites, 1/float64(dims))))
	grid := slices.Repeat([]int{side}, dims)
	m := &mean{task, graphs.NewTensor("sites", kernels.Size(grid), dims), graphs.NewTensor("values", kernels.Size(grid), task.Layout.Channels())}
	for site, index := range kernels.Indices(grid) {
		for d, axis := range task.Layout.Axes {
			m.sites.Data[site*dims+d] = float32(axis.Min + (axis.Max-axis.Min)*(float64(index[dims-1-d])+0.5)/float64(side))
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
					if !batching.Missing(v) {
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

func (m *mean) Forecast(requests []models.Request) ([]models.Forecast, error) {
	forecasts := make([]models.Forecast, len(requests))
	for i, r := range requests {
		forecasts[i].Values = slices.Repeat(resample(m.task, m.sites.Data, m.values.Data, r.Points), len(r.Times))
	}
	return forecasts, nil
}
