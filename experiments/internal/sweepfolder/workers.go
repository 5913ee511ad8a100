package sweepfolder

import "strconv"

// Workers returns a run's number of workers, or 0 if it has none yet.
func (run Run) Workers() int {
	workers, _ := strconv.Atoi(run.Settings["workers"]) // anything else counts as 0
	return workers
}

func (run Run) setWorkers(workers int) { run.Settings["workers"] = strconv.Itoa(workers) }

// PinWorkers gives that many workers to the runs that would take every core of whichever machine they
// land on. Results depend on the number, and should not depend on the machine.
func (p *Plan) PinWorkers(workers int) {
	for _, run := range p.Runs {
		if run.Workers() == 0 {
			run.setWorkers(workers)
		}
	}
}

// AssignWorkers suits the runs with these indices to tasks of so many CPUs, unless the user chose their
// workers. With 0 CPUs they keep their number. Runs that have none get at least one: the cores of this
// machine say nothing of a cluster's. The result undoes the change.
func (p *Plan) AssignWorkers(indices []int, cpus int) (undo func()) {
	before := map[string]int{}
	for _, run := range p.Runs {
		before[run.Name] = run.Workers()
	}
	for _, i := range indices {
		if run := p.Runs[i]; run.AutoWorkers && cpus > 0 {
			run.setWorkers(cpus)
		}
	}
	p.PinWorkers(max(cpus, 1))
	return func() {
		for _, run := range p.Runs {
			if workers, known := before[run.Name]; known {
				run.setWorkers(workers)
			}
		}
	}
}
