package forecast

import (
	"math"
	"slices"
)

// Bands hold the half-widths within which 90% of a model's errors fell, in the data's units.
type Bands struct {
	Shares []BandsAt `json:"shares"` // by rising share of observed points
}

// BandsAt are the half-widths at one share of observed points.
type BandsAt struct {
	Observed float64     `json:"observed"`
	Leads    []float64   `json:"leads"`       // in frames, rising
	Widths   [][]float32 `json:"half_widths"` // [lead][channel]; negative where none is known
}

// Leads returns the longest lead that was calibrated, in frames.
func (b *Bands) Leads() (longest float64) {
	for _, at := range b.Shares {
		for _, lead := range at.Leads {
			longest = max(longest, lead)
		}
	}
	return longest
}

// HalfWidth returns how far the 90% band reaches on each side of a forecast that is lead frames ahead, and was
// made from the given share of the points. It interpolates between what was calibrated. It is NaN
// where that says nothing: beyond the longest lead, and below half of the least share.
func (b *Bands) HalfWidth(lead float64, channel int, observed float64) float64 {
	if len(b.Shares) == 0 || observed < b.Shares[0].Observed/2 {
		return math.NaN()
	}
	logs := make([]float64, len(b.Shares))
	for i, at := range b.Shares {
		logs[i] = math.Log(at.Observed)
	}
	return interpolate(logs, math.Log(observed), func(i int) float64 { return b.Shares[i].halfWidth(lead, channel) })
}

func (at BandsAt) halfWidth(lead float64, channel int) float64 {
	if len(at.Leads) == 0 || math.Round(lead) > at.Leads[len(at.Leads)-1] {
		return math.NaN()
	}
	return interpolate(at.Leads, lead, func(i int) float64 {
		if i >= len(at.Widths) || channel >= len(at.Widths[i]) || at.Widths[i][channel] < 0 {
			return math.NaN()
		}
		return float64(at.Widths[i][channel])
	})
}

// interpolate is linear between rising knots, and constant beyond them.
func interpolate(knots []float64, x float64, value func(knot int) float64) float64 {
	i, exact := slices.BinarySearch(knots, x)
	if exact || i == 0 || i == len(knots) {
		return value(min(i, len(knots)-1))
	}
	share := (x - knots[i-1]) / (knots[i] - knots[i-1])
	return (1-share)*value(i-1) + share*value(i)
}
