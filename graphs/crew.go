package graphs

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A crew runs one job on several goroutines at once, without allocating. Waking a sleeping thread
// can take a tenth of a short step, so its goroutines poll for a moment before they sleep or end.
type crew struct {
	job     func(worker int)
	helpers []*helper
	busy    atomic.Int32
	done    sync.WaitGroup
}

type helper struct {
	state atomic.Int32
	start func()
}

// A helper's states.
const (
	ended = iota
	polling
	called
)

const patience = time.Millisecond

func newCrew(workers int) *crew {
	c := &crew{}
	for worker := 1; worker < workers; worker++ {
		h := &helper{}
		h.start = func() { c.help(h, worker) }
		c.helpers = append(c.helpers, h)
	}
	return c
}

func (c *crew) run(job func(worker int)) {
	c.job = job
	c.busy.Store(int32(len(c.helpers)))
	c.done.Add(len(c.helpers))
	for _, h := range c.helpers {
		if h.state.Swap(called) == ended {
			go h.start()
		}
	}
	job(0)
	poll(&c.busy, 0)
	c.done.Wait()
}

func (c *crew) help(h *helper, worker int) {
	for {
		c.job(worker)
		h.state.Store(polling)
		c.busy.Add(-1)
		c.done.Done()
		if poll(&h.state, called); h.state.CompareAndSwap(polling, ended) {
			return
		}
	}
}

// poll returns when v has the wanted value, or patience runs out.
func poll(v *atomic.Int32, want int32) {
	for began := time.Now(); v.Load() != want && time.Since(began) < patience; {
		runtime.Gosched()
	}
}
