package graphs

import (
	"fmt"

	"github.com/fieldcast/fieldcast/graphs/internal/workers"
)

// A Team is a set of plans for one graph that work through a list of jobs together.
type Team[P any] struct {
	pool  workers.Pool
	joint member[P]   // for a single job: it splits each op among the workers
	alone []member[P] // for several jobs: one for each worker, compiled when first needed
	build func(s Scope) P
}

type member[P any] struct {
	plan  *Plan
	ports P
}

// NewTeam prepares plans for so many threads, at least 1. Build must give the same graph each time.
func NewTeam[P any](weights *Weights, threads int, build func(s Scope) P) (*Team[P], error) {
	if threads < 1 {
		return nil, fmt.Errorf("a team needs 1 or more workers, not %d", threads)
	}
	pool := workers.NewPool(threads)
	plan, ports, err := compile(Plan{weights: weights, share: 1, pool: pool}, build)
	if err != nil {
		return nil, err
	}
	return &Team[P]{pool: pool, joint: member[P]{plan, ports}, build: build}, nil
}

// Each calls do for each job below count, in parallel, with a plan that no other call is using.
func (t *Team[P]) Each(count int, do func(job int, plan *Plan, ports P)) {
	active := min(count, t.pool.Count())
	if active <= 1 {
		for job := range count {
			do(job, t.joint.plan, t.joint.ports)
		}
		return
	}
	for len(t.alone) < active {
		plan, ports, err := Compile(t.joint.plan.weights, t.build)
		if err != nil {
			panic(fmt.Errorf("a graph that NewTeam compiled no longer does: %w", err))
		}
		t.alone = append(t.alone, member[P]{plan, ports})
	}
	t.pool[:active-1].Run(func(worker int) {
		for job := worker; job < count; job += active {
			do(job, t.alone[worker].plan, t.alone[worker].ports)
		}
	})
}
