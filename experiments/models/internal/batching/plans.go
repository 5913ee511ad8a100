package batching

import "github.com/fieldcast/fieldcast/graphs"

// RoundUp pads a count by at most a quarter, so that similar counts can share a plan.
func RoundUp(n int) int {
	step := 16
	for 8*step <= n {
		step *= 2
	}
	return (n + step - 1) / step * step
}

// Plans keeps what was compiled for each shape.
type Plans[Shape comparable, Compiled any] map[Shape]Compiled

// Get returns what was compiled for a shape, and compiles it if need be.
func (p Plans[Shape, Compiled]) Get(shape Shape, compile func() (Compiled, error)) (Compiled, error) {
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

// Teams keeps the team that was compiled for each shape.
type Teams[Shape comparable, Ports any] Plans[Shape, *graphs.Team[Ports]]

// Get returns the team for a shape, and builds it if need be.
func (t Teams[Shape, Ports]) Get(shape Shape, weights *graphs.Weights, workers int, build func(graphs.Scope) Ports) (*graphs.Team[Ports], error) {
	return Plans[Shape, *graphs.Team[Ports]](t).Get(shape, func() (*graphs.Team[Ports], error) {
		return graphs.NewTeam(weights, workers, build)
	})
}
