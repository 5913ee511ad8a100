package forecast

import "math"

// A Tally adds up a forecast's errors.
type Tally struct {
	Errors  float64 // the sum of the squared errors
	Squares float64 // the sum of the squared true values
	Count   float64
}

// Add compares a forecast with the truth, wherever that was measured.
func (t *Tally) Add(truth, forecast []float32) { t.AddEvery(1, truth, forecast) }

// AddEvery is Add for every stride-th value, which makes one channel.
func (t *Tally) AddEvery(stride int, truth, forecast []float32) {
	var sum Tally
	for i := 0; i < len(truth); i += stride {
		if want := float64(truth[i]); !math.IsNaN(want) {
			miss := float64(forecast[i]) - want
			sum = Tally{sum.Errors + miss*miss, sum.Squares + want*want, sum.Count + 1}
		}
	}
	t.Merge(sum)
}

// Merge adds another tally.
func (t *Tally) Merge(u Tally) {
	*t = Tally{t.Errors + u.Errors, t.Squares + u.Squares, t.Count + u.Count}
}

// Sum merges tallies into one.
func Sum(tallies []Tally) (total Tally) {
	for _, t := range tallies {
		total.Merge(t)
	}
	return total
}

// MSE returns the mean squared error.
func (t *Tally) MSE() float64 { return t.Errors / t.Count }

// NMSE returns the mean squared error over the truth's mean square.
func (t *Tally) NMSE() float64 { return t.Errors / t.Squares }
