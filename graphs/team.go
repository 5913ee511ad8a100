package graphs

// A Team is a set of plans for one graph that work through a list of jobs together.
type Team[P any] struct {
	plans []*Plan
	ports []P
	crew  crew
}

// NewTeam compiles a plan for each worker.
func NewTeam[P any](weights *Weights, workers int, build func(s Scope) P) (*Team[P], error) {
	t := &Team[P]{crew: newCrew(workers)}
	for range workers {
		plan, ports, err := Compile(weights, build)
		if err != nil {
			return nil, err
		}
		t.plans, t.ports = append(t.plans, plan), append(t.ports, ports)
	}
	return t, nil
}

// Each calls do for each job below count, in parallel, with a plan that no other call is using.
func (t *Team[P]) Each(count int, do func(job int, plan *Plan, ports P)) {
	t.crew.run(func(worker int) {
		for job := worker; job < count; job += len(t.plans) {
			do(job, t.plans[worker], t.ports[worker])
		}
	})
}
