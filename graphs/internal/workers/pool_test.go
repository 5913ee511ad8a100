package workers

import (
	"slices"
	"testing"
	"time"
)

func TestPoolRunsEachJobOnce(t *testing.T) {
	const workers, rounds = 5, 400
	pool, counts := NewPool(workers), make([]int, workers)
	for round := range rounds {
		if round%20 == 0 {
			time.Sleep(pollTime * time.Duration(round) / 200) // about when the goroutines exit
		}
		pool.Run(func(worker int) { counts[worker]++ })
		if slices.Min(counts) != round+1 || slices.Max(counts) != round+1 {
			t.Fatalf("after round %d the workers have run %v times", round, counts)
		}
	}
}
