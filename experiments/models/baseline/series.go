package baseline

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

const (
	tunedLeads   = 24      // by which both strong baselines judge their choices
	sampleValues = 1 << 19 // of the series on which climatology makes its choices
	gain         = 0.99    // a richer form must bring the held-out error below this share
	clearGain    = 0.7     // and so must a cycle that no calendar suggests, as weather mimics one for a while
)

// series are the anomalies of the training frames at a sample of the sites.
type series struct {
	sites    *sites
	frames   []frame
	times    []float64 // [frame]
	values   []float32 // [frame, sampled site, channel]
	channels int
}

func newSeries(s *sites, frames []frame) *series {
	sample := &series{sites: s, frames: frames, channels: s.task.Layout.Channels()}
	chosen := choose(s.size()/sample.channels, max(4, sampleValues/len(frames)/sample.channels))
	sample.values = make([]float32, len(frames)*len(chosen)*sample.channels)
	for k, f := range frames {
		sample.times = append(sample.times, f.time)
		for i, site := range chosen {
			s.anomaly(batchOf(sample.values, k*len(chosen)+i, sample.channels), f, site)
		}
	}
	return sample
}

// choose returns up to limit of the numbers below n, in order. They are random, as a stride could beat with a cycle.
func choose(n, limit int) []int {
	return slices.Sorted(slices.Values(rand.New(rand.NewPCG(0, 0)).Perm(n)[:min(n, limit)]))
}

func (s *series) width() int { return len(s.values) / len(s.frames) }

// chooseClimate adds cycles and a trend for as long as they improve forecasts of frames that were not fitted.
func (s *series) chooseClimate() climate {
	best := climate{first: slices.Min(s.times), last: slices.Max(s.times)}
	if len(s.frames) < 10 || best.first == best.last {
		return best
	}
	least := s.heldOut(best)
	try := func(c climate) {
		if errors := s.heldOut(c); errors[1] < gain*least[1] && errors[0]+errors[1] < gain*(least[0]+least[1]) {
			best, least = c, errors
		}
	}
	tryCycle := func(base climate, period float64, most int) {
		for _, harmonics := range []int{1, 2, 3, 4, 6, 8, 12} {
			if harmonics <= most {
				try(base.with(cycle{period, harmonics}))
			}
		}
	}
	step := s.sites.task.FrameTime
	for _, period := range slices.Backward(s.sites.task.Layout.Clock.Cycles()) {
		if best.last-best.first >= period {
			tryCycle(best, period, int(period/step/2+0.2)) // months of 31 days still resolve the sixth harmonic
		}
	}
	for degree := 1; degree <= 2; degree++ {
		trend := best
		if trend.degree = degree; !s.significant(trend, best) {
			continue
		}
		if errors := s.heldOut(trend); errors[1] < gain*least[1] { // it may set in late, so the last fifth decides
			best, least = trend, errors
		}
	}
	base, without, early := best, least, s.folds()[0]
	for _, period := range s.periods(base, early) {
		tryCycle(base, period, early/4)
	}
	if !(least[0] < clearGain*without[0] && least[1] < clearGain*without[1]) {
		return base
	}
	return base.with(s.refine(base, best.cycles[len(base.cycles)], len(s.frames))) // now all frames may set its period
}

// significant reports whether a richer climate fits better than slow weather would by chance. It is a likelihood-ratio
// test, in which frames count as independent only as far as the departures forget themselves.
func (s *series) significant(richer, base climate) bool {
	const threshold = 16 // four standard deviations
	n := len(s.frames)
	departures, err := s.departures(richer, n, n)
	if err != nil {
		return false
	}
	memory := -1.0 // frames for each independent one: 1 + 2·Σ autocorrelation, and lead 0 is in the sum
	for _, share := range damping(s.lagged(departures, 0, n, dampedLeads), s.channels) {
		memory += 2 * float64(share) / float64(s.channels)
	}
	return float64(n)/memory*math.Log(s.misfit(base, n)/s.misfit(richer, n)) > threshold
}

// misfit returns the sum of the squared departures from a climate that is fitted to the first frames.
func (s *series) misfit(c climate, frames int) (squares float64) {
	departures, err := s.departures(c, frames, frames)
	if err != nil {
		return math.Inf(1)
	}
	for _, v := range departures {
		if !batching.Missing(v) {
			squares += float64(v) * float64(v)
		}
	}
	return squares
}

// folds returns the frames at which the two held-out fifths begin, and the last ends.
func (s *series) folds() [3]int {
	return [3]int{len(s.frames) * 3 / 5, len(s.frames) * 4 / 5, len(s.frames)}
}

// heldOut returns the squared error of forecasts in each of the last two fifths of the frames, after a fit to those before it.
func (s *series) heldOut(c climate) (errors [2]float64) {
	folds := s.folds()
	for i := range errors {
		departures, err := s.departures(c, folds[i], folds[i+1])
		if err != nil {
			return [2]float64{math.Inf(1), math.Inf(1)}
		}
		shares := damping(s.lagged(departures, 0, folds[i], tunedLeads), s.channels)
		for j, l := range s.lagged(departures, folds[i], folds[i+1], tunedLeads) {
			if j < len(shares) {
				share := float64(shares[j])
				errors[i] += l.second - 2*share*l.product + share*share*l.first
			}
		}
	}
	return errors
}

// departures fits a climate to the first frames, and returns what it leaves of the series up to the frame end.
func (s *series) departures(c climate, fitted, end int) ([]float32, error) {
	basis, inverse, err := invert(c.basis(s.times[:fitted]))
	if err != nil {
		return nil, err
	}
	left := newMatrix(end, s.width())
	kernels.Gemm(left, narrow(c.basis(s.times[:end])), regress(basis, inverse, slices.Clone(s.values[:fitted*s.width()]), false))
	kernels.Sub(left.Data, s.values[:len(left.Data)], left.Data)
	return left.Data, nil
}

// A lag sums over the pairs of departures that are some lead apart: their squares, and their product.
type lag struct{ first, second, product float64 }

// lagged returns the sums over the frames from first up to end as [lead, channel], up to the longest lead that has any.
// Those of lead 0 are empty.
func (s *series) lagged(departures []float32, first, end, leads int) []lag {
	lags, longest := make([]lag, (leads+1)*s.channels), 0
	for k := first; k < end; k++ {
		for later := k + 1; later < min(end, k+1+leads); later++ {
			lead := s.sites.lead(s.frames[k], s.frames[later])
			if lead < 1 || lead > leads {
				continue
			}
			longest = max(longest, lead)
			from, to := batchOf(departures, k, s.width()), batchOf(departures, later, s.width())
			for c := range s.channels {
				sum := lags[lead*s.channels+c]
				for i := c; i < len(from); i += s.channels {
					if a, b := float64(from[i]), float64(to[i]); !math.IsNaN(a + b) {
						sum = lag{sum.first + a*a, sum.second + b*b, sum.product + a*b}
					}
				}
				lags[lead*s.channels+c] = sum
			}
		}
	}
	return lags[:(longest+1)*s.channels]
}

// periods returns those of cycles that the first trajectory may have beyond a climate's, judging by the first frames alone:
// the strongest, and twice that, in case it is an overtone.
func (s *series) periods(base climate, frames int) []float64 {
	for s.frames[frames-1].trajectory > 0 {
		frames--
	}
	departures, err := s.departures(base, frames, frames)
	if err != nil {
		return nil
	}
	period := strongestPeriod(departures, frames) * s.sites.task.FrameTime
	if period == 0 {
		return nil
	}
	// One sine alone is pulled off the period by its overtones, so they are fitted too.
	period = s.refine(base, cycle{s.refine(base, cycle{period, 1}, frames).period, min(6, frames/4)}, frames).period
	return []float64{period, 2 * period}
}

// refine returns a cycle with the nearby period that best fits the first frames.
func (s *series) refine(base climate, c cycle, frames int) cycle {
	span := slices.Max(s.times[:frames]) - slices.Min(s.times[:frames])
	reach := c.period * c.period / span / float64(2*c.harmonics) // moves the last harmonic by half a turn
	c.period = goldenSection(c.period-reach, c.period+reach, func(period float64) float64 {
		return s.misfit(base.with(cycle{period, c.harmonics}), frames)
	})
	return c
}
