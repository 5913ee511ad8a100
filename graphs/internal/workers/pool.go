// Package workers runs one job on several goroutines at once, with less delay than a channel and no allocation.
package workers

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A Pool holds workers 1, 2, and so on; worker 0 is the goroutine that calls Run. A slice of a pool
// is a smaller pool. Pools that have a worker in common may not run at the same time.
type Pool []*worker

// A worker is a goroutine that starts on demand. Waking a sleeping thread takes longer than most
// ops do, so after a job it polls for the next one, and exits if none comes within pollTime.
type worker struct {
	state atomic.Int32
	done  sync.WaitGroup
	job   func(index int)
	index int
	start func()   // serve, bound once because a method value allocates
	_     [64]byte // keeps the next worker off this cache line
}

// A worker's states.
const (
	stopped  = iota // it has no goroutine
	idle            // it polls for a job
	assigned        // it has a job that nobody has begun
	busy            // its job is running
)

const (
	pollTime = time.Millisecond
	spins    = 1 << 14 // polls between yields to other goroutines: a few microseconds
)

// NewPool returns a pool of count workers, the caller included. The count is at least 1.
func NewPool(count int) Pool {
	p := make(Pool, count-1)
	for i := range p {
		p[i] = &worker{}
		p[i].start = p[i].serve
	}
	return p
}

// Count returns the number of workers, the caller included.
func (p Pool) Count() int { return 1 + len(p) }

// Run calls job once with each index below Count, in parallel, and waits for all the calls.
func (p Pool) Run(job func(index int)) {
	for i, w := range p {
		w.job, w.index = job, i+1
		w.done.Add(1)
		if w.state.Swap(assigned) == stopped {
			go w.start()
		}
	}
	job(0)
	for _, w := range p {
		w.work() // on a busy machine its goroutine may not have run yet, so do not wait for it
	}
	for _, w := range p {
		w.pollWhile(busy)
		w.done.Wait()
	}
}

// serve is the worker's goroutine.
func (w *worker) serve() {
	for {
		if w.work(); w.pollWhile(idle) && w.state.CompareAndSwap(idle, stopped) {
			return
		}
		w.pollWhile(busy) // Run may be doing this worker's job
	}
}

// work does the assigned job, unless another goroutine has begun it.
func (w *worker) work() {
	if w.state.Load() == assigned && w.state.CompareAndSwap(assigned, busy) {
		w.job(w.index)
		w.state.Store(idle)
		w.done.Done()
	}
}

// pollWhile returns false as soon as w leaves the state, or true if it is still there after pollTime.
func (w *worker) pollWhile(state int32) (expired bool) {
	for deadline := (time.Time{}); ; runtime.Gosched() {
		for range spins {
			if w.state.Load() != state {
				return false
			}
		}
		if now := time.Now(); deadline.IsZero() {
			deadline = now.Add(pollTime)
		} else if now.After(deadline) {
			return true
		}
	}
}
