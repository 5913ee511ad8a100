package graphs

import (
	"cmp"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// AdamW holds an optimiser's settings. The zero value is plain Adam.
type AdamW struct {
	Beta1, Beta2 float64 // 0 stands for 0.9 and 0.999
	Epsilon      float64 // the size of gradient, after clipping, below which steps shrink with it; 0 stands for 1e-12
	Decay        float64 // a matrix shrinks by rate*Decay each step; a vector, such as a bias, does not
	Clip         float64 // the longest gradient; 0 for no limit
	WholeRows    bool    // with SOAP, also precondition a weight of one row, by the full matrix of its gradient's moments
	SOAP         bool    // precondition matrices; far fewer steps reach the same loss
}

// Update returns the scalars of update number count, from 1, for a gradient of the given length.
func (a AdamW) Update(count, rate, norm float64) kernels.AdamStep {
	epsilon := cmp.Or(a.Epsilon, 1e-12)
	beta1, beta2 := cmp.Or(a.Beta1, 0.9), cmp.Or(a.Beta2, 0.999)
	scale, correction := 1.0, math.Sqrt(1-math.Pow(beta2, count))
	if a.Clip > 0 && norm > a.Clip {
		scale = a.Clip / norm
	}
	return kernels.AdamStep{
		GradScale: float32(scale), Forget1: float32(1 - beta1), Forget2: float32(1 - beta2),
		Rate: float32(rate * correction / (1 - math.Pow(beta1, count))), Epsilon: float32(epsilon * correction),
		Keep: float32(1 - rate*a.Decay),
	}
}

// An Optimiser holds AdamW's state for a set of weights. A Trainer drives it.
type Optimiser struct {
	name     string
	settings AdamW
	weights  *Weights
	count    *Tensor // of updates; it stops at 2²⁴, long after the bias corrections have reached 1
	moments  []moments
}

type moments struct {
	of, first, second *Tensor
	soap              *soap // nil for plain Adam
}

// NewOptimiser returns an optimiser whose tensors' names start with name.
func NewOptimiser(name string, weights *Weights, settings AdamW) *Optimiser {
	return &Optimiser{name: name, settings: settings, weights: weights, count: NewTensor(name+"/count", 1)}
}

// State returns the live tensors to save and restore, for the weights made so far.
func (o *Optimiser) State() []*Tensor {
	state := []*Tensor{o.count}
	for _, t := range o.weights.tensors {
		m := o.momentsOf(t)
		state = append(state, m.first, m.second)
		if m.soap != nil {
			state = append(state, m.soap.left.moment, m.soap.left.basis, m.soap.right.moment, m.soap.right.basis)
		}
	}
	return state
}

func (o *Optimiser) momentsOf(t *Tensor) moments {
	if i := slices.IndexFunc(o.moments, func(m moments) bool { return m.of == t }); i >= 0 {
		return o.moments[i]
	}
	m := moments{of: t, first: NewTensor(o.name+"/first/"+t.Name, t.Shape...), second: NewTensor(o.name+"/second/"+t.Name, t.Shape...)}
	if o.settings.SOAP {
		m.soap = newSOAP(o.name+"/soap/"+t.Name, t, o.settings.WholeRows)
	}
	o.moments = append(o.moments, m)
	return m
}

func (o *Optimiser) next(rate, norm float64) kernels.AdamStep {
	o.count.Data[0]++
	return o.settings.Update(float64(o.count.Data[0]), rate, norm)
}

// Cosine returns the share of the full learning rate for a step, counted from 0: it rises
// linearly over the first 3% of the steps, then falls to zero along half a cosine.
func Cosine(step, steps int) float64 {
	progress := (float64(step) + 0.5) / float64(steps)
	return min(1, progress/0.03) * (1 + math.Cos(math.Pi*progress)) / 2
}
