package graphs

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/graphs/internal/workers"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A Share is the part of a batch that one plan takes: Count samples from First on.
type Share struct{ First, Count int }

// A Trainer takes optimiser steps on a batch that is split among workers. Where there are more
// workers than samples, several share each op of a sample. Gradients are added in a fixed order, so
// the same data and the same number of workers give the same bits.
type Trainer[P any] struct {
	Shares []Share
	Plans  []*Plan // each share's
	Ports  []P     // each share's; after a step they hold its outputs and its variables' gradients

	optimiser *Optimiser
	chunks    []chunk
	pool      workers.Pool
	leaders   workers.Pool // the workers that run a plan each

	// The current step. The jobs are made once, since a method value allocates.
	fill                 func(Share, P)
	update               kernels.AdamStep
	run, reduce, descend func(worker int)
}

// A chunk is a stretch of one weight, small enough to spread the optimiser's work evenly.
type chunk struct {
	weight, first, second []float32
	grads                 [][]float32 // each plan's
	square                []float32   // one float: the squared length of the summed gradient
	pace                  float32
	decays                bool
	soap                  *soap // if set, the chunk is a whole matrix
}

const chunkSize = 8192

// NewTrainer compiles a plan for each share. Build must Minimise the mean loss over its share.
// Several trainers, for different shapes or phases, may use one optimiser.
func NewTrainer[P any](o *Optimiser, batch, threads int, build func(s Scope, share Share) P) (*Trainer[P], error) {
	return newTrainer(o, batch, min(threads, batch), threads, build)
}

// NewJointTrainer is NewTrainer with the whole batch as one share, whose ops all workers run together.
// That is faster where much of the work does not grow with the batch.
func NewJointTrainer[P any](o *Optimiser, batch, threads int, build func(s Scope, share Share) P) (*Trainer[P], error) {
	return newTrainer(o, batch, 1, threads, build)
}

func newTrainer[P any](o *Optimiser, batch, shares, threads int, build func(s Scope, share Share) P) (*Trainer[P], error) {
	if batch < 1 || threads < 1 {
		return nil, fmt.Errorf("a trainer needs a batch and workers of 1 or more, not a batch of %d and %d workers", batch, threads)
	}
	t := &Trainer[P]{optimiser: o, pool: workers.NewPool(threads)}
	t.run, t.reduce, t.descend = t.runShare, t.reduceChunks, t.updateChunks
	for i := range shares {
		first, last := Part{i, shares - 1}.Span(batch)
		leader, next := Part{i, shares - 1}.Span(threads) // worker n is pool[n-1]
		if leader > 0 {
			t.leaders = append(t.leaders, t.pool[leader-1])
		}
		share := Share{first, last - first}
		blank := Plan{weights: o.weights, share: float32(share.Count) / float32(batch), pool: t.pool[leader : next-1]}
		plan, ports, err := compile(blank, func(s Scope) P { return build(s, share) })
		if err != nil {
			return nil, err
		}
		t.Shares, t.Ports, t.Plans = append(t.Shares, share), append(t.Ports, ports), append(t.Plans, plan)
	}
	if t.Plans[0].loss.Node == nil {
		return nil, errors.New("a trainer's graph needs a loss; call Scope.Minimise")
	}
	for _, p := range t.Plans[0].parameters {
		if p.pace != 0 {
			t.addChunks(p)
		}
	}
	// Workers take chunks in turn, which is even if like sizes are adjacent.
	slices.SortStableFunc(t.chunks, func(a, b chunk) int { return len(b.weight) - len(a.weight) })
	return t, nil
}

func (t *Trainer[P]) addChunks(p parameter) {
	m := t.optimiser.momentsOf(p.tensor)
	size := chunkSize
	if m.soap != nil {
		size = len(p.Data)
	}
	for from := 0; from < len(p.Data); from += size {
		to := min(from+size, len(p.Data))
		part := chunk{
			weight: p.Data[from:to], first: m.first.Data[from:to], second: m.second.Data[from:to],
			square: make([]float32, 1), pace: p.pace, decays: len(p.tensor.Shape) > 1, soap: m.soap,
		}
		for _, plan := range t.Plans {
			part.grads = append(part.grads, plan.Grad(p.tensor)[from:to])
		}
		t.chunks = append(t.chunks, part)
	}
}

// Gradient calls fill on each share's goroutine, runs the plans, and adds the weights' gradients
// into the first plan's. It returns the batch's mean loss and the length of that gradient.
func (t *Trainer[P]) Gradient(fill func(share Share, ports P)) (loss, norm float64) {
	t.fill = fill
	t.leaders.Run(t.run)
	t.pool.Run(t.reduce)
	for _, plan := range t.Plans {
		loss += float64(plan.loss.Data[0])
	}
	for i := range t.chunks {
		norm += float64(t.chunks[i].square[0])
	}
	return loss, math.Sqrt(norm)
}

// Step computes the Gradient and updates the weights at the given learning rate. It returns the
// loss, or NaN if the gradient is not finite, in which case the weights stay as they were.
func (t *Trainer[P]) Step(rate float64, fill func(share Share, ports P)) float64 {
	loss, norm := t.Gradient(fill)
	if math.IsNaN(norm) || math.IsInf(norm, 0) {
		return math.NaN()
	}
	t.update = t.optimiser.next(rate, norm)
	t.pool.Run(t.descend)
	return loss
}

// Each calls do on each share's goroutine, such as to apply a step's gradients to latents.
func (t *Trainer[P]) Each(do func(share Share, ports P)) {
	t.leaders.Run(func(worker int) { do(t.Shares[worker], t.Ports[worker]) })
}

func (t *Trainer[P]) runShare(worker int) {
	t.fill(t.Shares[worker], t.Ports[worker])
	t.Plans[worker].Run()
}

func (t *Trainer[P]) reduceChunks(worker int) {
	for i := worker; i < len(t.chunks); i += t.pool.Count() {
		p := &t.chunks[i]
		for _, grad := range p.grads[1:] {
			kernels.Add(p.grads[0], p.grads[0], grad)
		}
		p.square[0] = 0
		kernels.DotAdd(p.square, p.grads[0], p.grads[0])
	}
}

func (t *Trainer[P]) updateChunks(worker int) {
	for i := worker; i < len(t.chunks); i += t.pool.Count() {
		p, update := &t.chunks[i], t.update
		update.Rate *= p.pace
		if !p.decays {
			update.Keep = 1
		}
		if p.soap != nil {
			p.soap.update(p.weight, p.first, p.second, p.grads[0], int(t.optimiser.count.Data[0]), update)
		} else {
			kernels.Adam(p.weight, p.first, p.second, p.grads[0], update)
		}
	}
}
