package blend

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/internal/forecast"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// Beyond its horizon a blend is fitted to longStarts forecasts of up to longHorizons horizons each.
const longStarts, longHorizons = 4, 8

// Fit returns the members of the best blend on a set, from at most so many starts. It leaves out a subject that adds nothing.
//
// Each lead up to the horizon has its own weights. Over a second horizon they pass into those that are best
// for all later leads together, so that a member that blows up in a long forecast has no part in it.
func Fit(ctx context.Context, subjects []forecast.Subject, set *datasets.Set, horizon, starts int) ([]Member, error) {
	members, subjects := candidates(subjects)
	history := subjects[0].Task.History
	short, _ := forecast.Starts(set, history, horizon, starts)
	long, _ := forecast.EveryStart(set, history, horizon, longStarts, func(_, left int) int {
		if left <= horizon {
			return 0
		}
		return min(left, longHorizons*horizon)
	})
	near, err := errorProducts(ctx, subjects, short.Trajectories)
	if err != nil {
		return nil, err
	}
	far, err := errorProducts(ctx, subjects, long.Trajectories)
	if err != nil || len(near[0]) < horizon {
		return nil, err
	}
	for i := range members {
		members[i].Weights = make([][]float64, 2*horizon)
	}
	for c, byLead := range near {
		weights := make([][]float64, 2*horizon) // [lead][member]
		for k := range horizon {
			// Validation holds few independent cases, and the weights of one lead alone would follow their noise.
			weights[k] = leastError(pool(byLead[k/2 : min(2*k+2, horizon)]))
		}
		last, later := weights[horizon-1], weights[horizon-1]
		if far[c] != nil {
			later = leastError(pool(far[c][horizon:]))
		}
		for k := range horizon {
			share := float64(k+1) / float64(horizon)
			weights[horizon+k] = floats.ScaleTo(make([]float64, len(last)), 1-share, last)
			floats.AddScaled(weights[horizon+k], share, later)
		}
		for k, byMember := range weights {
			for i, weight := range byMember {
				members[i].Weights[k] = append(members[i].Weights[k], weight)
			}
		}
	}
	return slices.DeleteFunc(members, func(m Member) bool { return m.Share() == 0 }), nil
}

// candidates returns the members that a blend may have, without weights, and what forecasts for each.
// They are the subjects and, if forecasts start from several frames, the recent mean.
func candidates(subjects []forecast.Subject) (members []Member, forecasters []forecast.Subject) {
	for _, subject := range subjects {
		members, forecasters = append(members, Member{Model: subject.Kind.Name}), append(forecasters, subject)
		if subject.Kind.Name == persistence && subject.Task.History > 1 {
			subject.Model = recentMean{subject.Model}
			members, forecasters = append(members, Member{Model: persistence, Recent: true}), append(forecasters, subject)
		}
	}
	return members, forecasters
}

// errorProducts returns, for each [channel][lead], the sums of the products of every two subjects' errors.
// The squared error of the blend with weights w is then wᵀPw.
func errorProducts(ctx context.Context, subjects []forecast.Subject, cases []datasets.Trajectory) ([][]*mat.SymDense, error) {
	task := subjects[0].Task
	products := make([][]*mat.SymDense, task.Layout.Channels())
	for _, t := range cases {
		truth := t.Window(task.History, len(t.Times))
		request, predicted := models.Request{Seen: t.Window(0, task.History), Points: t.Points, Times: truth.Times}, make([][]float32, len(subjects))
		for i, subject := range subjects {
			err := subject.Each(ctx, 1, func(int) models.Request { return request }, func(_ int, f models.Forecast) { predicted[i] = f.Values })
			if err != nil {
				return nil, err
			}
		}
		for c := range products {
			for k := range truth.Times {
				if k == len(products[c]) {
					products[c] = append(products[c], mat.NewSymDense(len(subjects), nil))
				}
				size := len(truth.Frame(k))
				misses := mat.NewDense(len(subjects), size/len(products), nil)
				for i, values := range predicted {
					setMisses(misses.RawRowView(i), truth.Frame(k)[c:], values[k*size+c:], len(products))
				}
				products[c][k].SymRankK(products[c][k], 1, misses)
			}
		}
	}
	return products, nil
}

// setMisses sets dst to the errors of every stride-th value. It leaves 0 where nothing was measured, and
// gives a forecast that blew up the greatest error that a float32 can have.
func setMisses(dst []float64, truth, predicted []float32, stride int) {
	for p := range dst {
		if want := float64(truth[p*stride]); !math.IsNaN(want) {
			if dst[p] = float64(predicted[p*stride]) - want; !(math.Abs(dst[p]) < math.MaxFloat32) {
				dst[p] = math.MaxFloat32
			}
		}
	}
}

// pool adds up the products of some leads, each relative to its best member's error.
func pool(byLead []*mat.SymDense) *mat.SymDense {
	n := byLead[0].SymmetricDim()
	sum, scaled := mat.NewSymDense(n, nil), mat.NewSymDense(n, nil)
	for _, products := range byLead {
		scale := 1.0
		if least := floats.Min(diagonal(products)); least > 0 {
			scale = 1 / least
		}
		scaled.ScaleSym(scale, products)
		sum.AddSym(sum, scaled)
	}
	return sum
}

func diagonal(m *mat.SymDense) []float64 {
	values := make([]float64, m.SymmetricDim())
	for i := range values {
		values[i] = m.At(i, i)
	}
	return values
}

const (
	sweeps      = 100  // over all pairs of members
	leastWeight = 0.02 // a member below this gains next to nothing, and costs a forecast
)

// leastError returns the weights w ≥ 0 that add up to 1 and minimise wᵀPw. It starts with all weight on the
// best member, and moves weight between two members at a time by the amount that is best.
func leastError(products *mat.SymDense) []float64 {
	n := products.SymmetricDim()
	weights := make([]float64, n)
	weights[floats.MinIdx(diagonal(products))] = 1
	for range sweeps {
		for i := range n {
			for j := range i {
				var slope float64 // half that of the error, as weight moves from j to i
				for k, weight := range weights {
					slope += weight * (products.At(i, k) - products.At(j, k))
				}
				if curvature := products.At(i, i) + products.At(j, j) - 2*products.At(i, j); curvature > 0 {
					moved := min(max(-slope/curvature, -weights[i]), weights[j])
					weights[i], weights[j] = weights[i]+moved, weights[j]-moved
				}
			}
		}
	}
	for i, weight := range weights {
		if weight < leastWeight {
			weights[i] = 0
		}
	}
	floats.Scale(1/floats.Sum(weights), weights)
	return weights
}
