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

// Fit returns the members of the best blend on some cases, each of which holds the frames that a forecast
// sees and those that follow. It leaves out a subject that adds nothing.
func Fit(ctx context.Context, subjects []forecast.Subject, cases []datasets.Trajectory) ([]Member, error) {
	products, err := errorProducts(ctx, subjects, cases)
	if err != nil {
		return nil, err
	}
	members := make([]Member, len(subjects))
	for i, subject := range subjects {
		members[i] = Member{subject.Kind.Name, make([][]float64, len(products[0]))}
	}
	for _, byLead := range products {
		for lead := range byLead {
			for i, weight := range leastError(pool(byLead, lead)) {
				members[i].Weights[lead] = append(members[i].Weights[lead], weight)
			}
		}
	}
	return slices.DeleteFunc(members, func(m Member) bool { return m.Share() == 0 }), nil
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

// pool adds up the products from half a lead to twice it, each relative to its best member's error.
// Validation holds few independent cases, and the weights of one lead alone would follow their noise.
func pool(byLead []*mat.SymDense, index int) *mat.SymDense {
	n := byLead[0].SymmetricDim()
	sum, scaled := mat.NewSymDense(n, nil), mat.NewSymDense(n, nil)
	for _, products := range byLead[index/2 : min(2*index+2, len(byLead))] {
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
