package baseline

import (
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/graphs"
)

// sites are the fixed points at which a strong baseline works. Its state is an anomaly, [site, channel]: a frame's
// distance from the training mean, over each channel's spread. Other points take the value of the nearest site.
type sites struct {
	task   models.Task
	points *graphs.Tensor // [site, axis]
	mean   *graphs.Tensor // [site, channel]

	in, out neighbours // from the points seen to the sites, and from the sites to the points asked for
}

func newSites(task models.Task) sites {
	return sites{task: task, points: unsized("sites"), mean: unsized("mean")}
}

// unsized returns a tensor whose shape training will choose, or a checkpoint will give.
func unsized(name string) *graphs.Tensor { return graphs.NewTensor(name, 0) }

// fill gives a tensor its data, as a matrix with rows of the given width.
func fill(t *graphs.Tensor, data []float32, width int) {
	t.Shape, t.Data = []int{len(data) / max(1, width), width}, data
}

// size returns the length of an anomaly.
func (s *sites) size() int { return len(s.mean.Data) }

// A frame is one of the training set's.
type frame struct {
	trajectory int
	time       float64
	values     []float32 // [point, channel]
	nearest    []int     // [site]: the point that stands for it
}

// place puts the sites on those points of the first trajectory that were ever measured, and finds the mean.
// It returns all frames in order, none if the set has no values.
func (s *sites) place(train *datasets.Set) []frame {
	dims, channels := train.Dims(), train.Channels()
	points := train.Trajectories[0].Points
	sums, counts := make([]float64, len(points)/dims*channels), make([]float64, len(points)/dims*channels)
	for _, f := range s.frames(train, points) {
		for site, p := range f.nearest {
			for c, v := range f.values[p*channels : (p+1)*channels] {
				if !batching.Missing(v) {
					sums[site*channels+c] += float64(v)
					counts[site*channels+c]++
				}
			}
		}
	}
	var kept, mean []float32
	for site := range len(points) / dims {
		if slices.Max(batchOf(counts, site, channels)) > 0 {
			kept = append(kept, batchOf(points, site, dims)...)
			for i := site * channels; i < (site+1)*channels; i++ {
				mean = append(mean, float32(sums[i]/counts[i]))
			}
		}
	}
	if kept == nil {
		return nil
	}
	fill(s.points, kept, dims)
	fill(s.mean, resample(s.task, kept, mean, kept), channels)
	return s.frames(train, kept)
}

func (s *sites) frames(train *datasets.Set, sites []float32) (frames []frame) {
	for n, t := range train.Trajectories {
		nearest := s.in.find(t.Points, sites, train.Dims())
		for k, time := range t.Times {
			frames = append(frames, frame{n, time, t.Frame(k), nearest})
		}
	}
	return frames
}

// batchOf returns the i-th stretch of the given size.
func batchOf[T any](data []T, i, size int) []T { return data[i*size : (i+1)*size] }

// anomaly sets dst to the frame's anomaly at the sites from first on. It is NaN where nothing was measured.
func (s *sites) anomaly(dst []float32, f frame, first int) {
	channels := len(s.task.Scale.Spread)
	for c, spread := range s.task.Scale.Spread {
		var unit float32 // a constant channel has no anomaly
		if spread > 0 {
			unit = 1 / spread
		}
		for i, site := c, first; i < len(dst); i, site = i+channels, site+1 {
			dst[i] = (f.values[f.nearest[site]*channels+c] - s.mean.Data[site*channels+c]) * unit
		}
	}
}

// seen returns the anomaly of the k-th frame of a request.
func (s *sites) seen(t datasets.Trajectory, k int) []float32 {
	anomaly := make([]float32, s.size())
	s.anomaly(anomaly, frame{values: t.Frame(k), nearest: s.in.find(t.Points, s.points.Data, s.task.Layout.Dims())}, 0)
	return anomaly
}

// answer asks anomalies for each request's forecast as [time, site, channel], and returns it at the request's points
// in the data's units. Without sites, it is each channel's mean.
func (s *sites) answer(requests []models.Request, anomalies func(models.Request) []float32) []models.Forecast {
	dims, channels := s.task.Layout.Dims(), s.task.Layout.Channels()
	forecasts := make([]models.Forecast, len(requests))
	for i, r := range requests {
		values := slices.Repeat(s.task.Scale.Mean, len(r.Times)*len(r.Points)/dims)
		if forecasts[i].Values = values; s.size() == 0 || len(values) == 0 {
			continue
		}
		nearest := s.out.find(s.points.Data, r.Points, dims)
		for anomaly := range slices.Chunk(anomalies(r), s.size()) {
			for p, site := range nearest {
				for c, spread := range s.task.Scale.Spread {
					values[p*channels+c] = s.mean.Data[site*channels+c] + spread*anomaly[site*channels+c]
				}
			}
			values = values[len(nearest)*channels:]
		}
	}
	return forecasts
}

// lead returns the whole frames from one training frame to a later one, or 0 if they are of two trajectories.
func (s *sites) lead(from, to frame) int {
	if from.trajectory != to.trajectory {
		return 0
	}
	return int(math.Round((to.time - from.time) / s.task.FrameTime))
}

// ahead returns the frames from a request's start to a time.
func (s *sites) ahead(r models.Request, time float64) float64 {
	return max(0, batching.Ahead(r.Seen, time, s.task.FrameTime))
}
