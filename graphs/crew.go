package graphs

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A crew runs one job on the caller's goroutine and on each helper's at once, without allocating.
// Crews may share helpers, if they do not call on one at the same time.
type crew []*helper

// A helper is a goroutine. Waking a sleeping thread takes longer than most ops, so it polls for a
// moment before it ends.
type helper struct {
	state  atomic.Int32
	done   sync.WaitGroup
	job    func(worker int)
	worker int
	start  func()
	_      [64]byte // keeps the next helper off this cache line
}

// A helper's states.
const (
	ended = iota
	polling
	called
	working
)

const (
	patience = time.Millisecond
	spins    = 1 << 14 // a few microseconds of polling, between offers of the thread to other goroutines
)

func newCrew(workers int) crew {
	c := make(crew, workers-1)
	for i := range c {
		c[i] = &helper{}
		c[i].start = c[i].serve
	}
	return c
}

func (c crew) run(job func(worker int)) {
	for i, h := range c {
		h.job, h.worker = job, i+1
		h.done.Add(1)
		if h.state.Swap(called) == ended {
			go h.start()
		}
	}
	job(0)
	for _, h := range c {
		h.work() // on a busy machine, a helper may not have had its turn
	}
	for _, h := range c {
		h.pollWhile(working)
		h.done.Wait()
	}
}

func (h *helper) serve() {
	for {
		if h.work(); h.pollWhile(polling) && h.state.CompareAndSwap(polling, ended) {
			return
		}
		h.pollWhile(working) // the caller took the job
	}
}

// work does the job, unless another goroutine has taken it.
func (h *helper) work() {
	if h.state.Load() == called && h.state.CompareAndSwap(called, working) {
		h.job(h.worker)
		h.state.Store(polling)
		h.done.Done()
	}
}

// pollWhile returns when h leaves the state, or with true when patience runs out.
func (h *helper) pollWhile(state int32) (expired bool) {
	for deadline := (time.Time{}); ; runtime.Gosched() {
		for range spins {
			if h.state.Load() != state {
				return false
			}
		}
		if now := time.Now(); deadline.IsZero() {
			deadline = now.Add(patience)
		} else if now.After(deadline) {
			return true
		}
	}
}
