package graphs

import "sync"

// A Team is a set of plans for one graph that work through a list of jobs together.
type Team[P any] struct {
	crew  crew
	alone []func() (*Plan, P) // a plan for each worker, compiled when it is first needed
	joint *Plan               // for a single job: it splits each op among the workers
	ports P
}

// NewTeam prepares plans for so many workers.
func NewTeam[P any](weights *Weights, workers int, build func(s Scope) P) (t *Team[P], err error) {
	t = &Team[P]{crew: newCrew(workers)}
	if t.joint, t.ports, err = compile(Plan{weights: weights, share: 1, crew: t.crew}, build); err != nil {
		return nil, err
	}
	for range workers {
		t.alone = append(t.alone, sync.OnceValues(func() (*Plan, P) {
			plan, ports, err := Compile(weights, build)
			if err != nil {
				panic(err) // the same graph has been compiled before
			}
			return plan, ports
		}))
	}
	return t, nil
}

// Each calls do for each job below count, in parallel, with a plan that no other call is using.
func (t *Team[P]) Each(count int, do func(job int, plan *Plan, ports P)) {
	if count == 1 || len(t.crew) == 0 {
		for job := range count {
			do(job, t.joint, t.ports)
		}
		return
	}
	t.crew.run(func(worker int) {
		for job := worker; job < count; job += len(t.alone) {
			plan, ports := t.alone[worker]()
			do(job, plan, ports)
		}
	})
}
