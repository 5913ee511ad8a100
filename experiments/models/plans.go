package models

import "github.com/fieldcast/fieldcast/graphs"

// roundUp pads a count by at most a quarter, so that similar counts can share a plan.
func roundUp(n int) int {
	step := 16
	for 8*step <= n {
		step *= 2
	}
	return (n + step - 1) / step * step
}

// plans keeps what was compiled for each shape.
type plans[Shape comparable, Compiled any] map[Shape]Compiled

func (p plans[Shape, Compiled]) get(shape Shape, compile func() (Compiled, error)) (Compiled, error) {
	if compiled, ok := p[shape]; ok {
		return compiled, nil
	}
	compiled, err := compile()
	if err == nil {
		if len(p) >= 8 { // a bound on memory
			clear(p)
		}
		p[shape] = compiled
	}
	return compiled, err
}

// teams keeps the team that was compiled for each shape.
type teams[Shape comparable, Ports any] plans[Shape, *graphs.Team[Ports]]

func (t teams[Shape, Ports]) get(shape Shape, weights *graphs.Weights, workers int, build func(graphs.Scope) Ports) (*graphs.Team[Ports], error) {
	return plans[Shape, *graphs.Team[Ports]](t).get(shape, func() (*graphs.Team[Ports], error) {
		return graphs.NewTeam(weights, workers, build)
	})
}
