package score

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/internal/forecast"
	"github.com/fieldcast/fieldcast/experiments/models"
)

const (
	bandLevel  = 0.9
	bandSample = 1 << 14 // errors kept for each lead and channel, which fix the level to about 0.25%
)

// Bands say how far a model's 90% bands reach: HalfWidth(lead, channel, observed) on each side of a forecast,
// for leads up to Leads(). They are small, and can be stored as JSON.
type Bands = forecast.Bands

// Calibrate finds the bands that hold 90% of a model's errors on a set that it was not trained on, for each lead,
// channel and share of observed points that the settings score. It returns nil if the set has nothing to score.
func Calibrate(ctx context.Context, subject Subject, set *datasets.Set, settings Settings) (*Bands, error) {
	subject, set, err := settings.prepare(subject, set)
	if err != nil {
		return nil, err
	}
	shares := slices.Concat(settings.Observed, subject.Shares(settings.Observed))
	switch settings.Protocol {
	case "starts":
		set, _ = leadRuns(subject, set, settings)
	case "steps":
		set, _ = stepRuns(subject, set, settings)
		shares = []float64{1}
	}
	slices.Sort(shares)
	bands := &Bands{}
	for _, observed := range slices.Compact(shares) {
		at, err := calibrateAt(ctx, subject, set, observed, settings.Seed)
		if err != nil || at.Leads == nil {
			return nil, err
		}
		bands.Shares = append(bands.Shares, at)
	}
	return bands, nil
}

func calibrateAt(ctx context.Context, subject Subject, set *datasets.Set, observed float64, seed uint64) (forecast.BandsAt, error) {
	channels, random := set.Channels(), rand.New(rand.NewPCG(seed, 0))
	misses := map[float64][]reservoir{} // [whole lead][channel]
	err := subject.Pairs(ctx, set, observed, seed, func(_ int, truth datasets.Trajectory, f models.Forecast) {
		for k, time := range truth.Times {
			lead, frame := math.Round((time-truth.Times[0])/subject.Task.FrameTime), truth.Frame(k)
			if misses[lead] == nil {
				misses[lead] = make([]reservoir, channels)
			}
			byChannel := misses[lead]
			for i, want := range frame {
				if !math.IsNaN(float64(want)) {
					byChannel[i%channels].add(f.Values[k*len(frame)+i]-want, random)
				}
			}
		}
	})
	at := forecast.BandsAt{Observed: observed, Leads: slices.Sorted(maps.Keys(misses))}
	for _, lead := range at.Leads {
		widths := make([]float32, channels)
		for c := range widths {
			widths[c] = misses[lead][c].halfWidth()
		}
		at.Widths = append(at.Widths, widths)
	}
	return at, err
}

// A reservoir keeps a uniform sample of the sizes of errors.
type reservoir struct {
	sizes []float64
	count int
}

func (r *reservoir) add(miss float32, random *rand.Rand) {
	size := math.Abs(float64(miss))
	if math.IsNaN(size) {
		size = math.Inf(1)
	}
	if r.count++; r.count <= bandSample {
		r.sizes = append(r.sizes, size)
	} else if i := random.IntN(r.count); i < bandSample {
		r.sizes[i] = size
	}
}

// halfWidth returns the quantile of split conformal prediction, or -1 if the errors are too few or not finite.
func (r *reservoir) halfWidth() float32 {
	slices.Sort(r.sizes)
	rank := int(math.Ceil(bandLevel * float64(len(r.sizes)+1)))
	if rank > len(r.sizes) || math.IsInf(r.sizes[rank-1], 1) {
		return -1
	}
	return float32(r.sizes[rank-1])
}
