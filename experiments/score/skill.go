package score

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/fieldcast/fieldcast/experiments/internal/forecast"
)

const (
	resamples  = 1000
	confidence = 0.95
)

// Skill is 1 - MSE / the best baseline's MSE, over the frames after lead 0: 1 is perfect, and below 0 the baseline is better.
type Skill struct {
	Against string `json:"against"` // the baseline with the least error in the same split and window
	Value   Number `json:"value"`

	// Low and High bound a 95% interval over the test cases. They are NaN with fewer than two independent ones.
	Low  Number `json:"low"`
	High Number `json:"high"`
}

// AddSkill sets the Skill of the rows that [Split] returned for some models and baselines under the same settings.
// A window in which a baseline is exact has none.
func AddSkill(rows []Row) {
	for i := range rows {
		row, least := &rows[i], math.Inf(1)
		var best *Row
		for j, other := range rows {
			rival := other.baseline && other.Split == row.Split && other.Window == row.Window && len(other.cases) == len(row.cases)
			if total := forecast.Sum(other.cases); rival && total.MSE() < least {
				best, least = &rows[j], total.MSE()
			}
		}
		if best == nil || least == 0 {
			continue
		}
		ratio := forecast.Sum(row.cases).Errors / forecast.Sum(best.cases).Errors
		factor := math.Exp(logMargin(row.cases, best.cases, row.block))
		row.Skill = &Skill{best.Model, Number(1 - ratio), Number(1 - ratio*factor), Number(1 - ratio/factor)}
	}
}

// logMargin returns the half-width of the interval for the logarithm of the ratio of two sums of errors.
// Its standard error comes from a paired, circular block bootstrap. A short record holds few blocks, where the
// bootstrap's own percentiles are too narrow, so the margin is that of Student's t over so many.
func logMargin(ours, theirs []forecast.Tally, block int) float64 {
	n := len(ours)
	blocks := float64(n) / float64(block)
	if blocks < 2 {
		return math.NaN()
	}
	random, logs := rand.New(rand.NewPCG(0, 0)), make([]float64, resamples)
	for r := range logs {
		var a, b float64
		for drawn, i := 0, 0; drawn < n; drawn, i = drawn+1, (i+1)%n {
			if drawn%block == 0 {
				i = random.IntN(n)
			}
			a, b = a+ours[i].Errors, b+theirs[i].Errors
		}
		logs[r] = math.Log(a / b)
	}
	t := distuv.StudentsT{Sigma: 1, Nu: blocks - 1}.Quantile((1 + confidence) / 2)
	return t * stat.StdDev(logs, nil) * math.Sqrt(blocks/(blocks-1))
}
