package latent

import (
	"slices"

	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// BatchSize returns how many of count requests go in one plan, so that every worker has some.
func (m *ODE) BatchSize(count, limit int) int { return min(limit, batching.Chunks(count, m.Workers)) }

// ForecastFrom answers requests, with infer giving the state at the last frame that each has seen.
func (m *ODE) ForecastFrom(requests []models.Request, infer func([]models.Request) ([][]float32, error)) ([]models.Forecast, error) {
	starts, err := infer(requests)
	if err != nil {
		return nil, err
	}
	states, err := m.integrate(requests, starts)
	if err != nil {
		return nil, err
	}
	return m.Render(requests, states)
}

type stepper struct {
	states, spans graphs.Port
	known         *Known
	next          []float32
}

func (m *ODE) newStepper(s graphs.Scope, batch, places int) stepper {
	p := stepper{states: s.Input(m.BatchOf(batch)...), spans: s.Input(batch), known: m.NewKnown(s, batch, batch, 1, places)}
	p.next = s.Output(m.Advance(m.Dynamics(s, p.states.Node), p.states.Node, p.spans.Node, p.known, 0, 1))
	return p
}

// integrate returns each request's states [time, shape...]. It marches in the steps that training
// took, and reaches a time between two of them by a shorter step aside. So the state at one time
// does not depend on which others were asked for.
func (m *ODE) integrate(requests []models.Request, starts [][]float32) ([][]float32, error) {
	batch, size, step := m.BatchSize(len(requests), 16), kernels.Size(m.Shape), 1/float64(m.Substeps)
	places := m.KnownPlaces(requests)
	if places > 0 {
		batch = 1 // each request has its own basis for the known fields, which is large
	}
	team, err := m.steppers.Get([2]int{batch, places}, m.Store, m.Workers, func(s graphs.Scope) stepper { return m.newStepper(s, batch, places) })
	if err != nil {
		return nil, err
	}
	paths := make([][]float32, len(requests))
	team.Each(batching.Chunks(len(requests), batch), func(job int, plan *graphs.Plan, p stepper) {
		first := job * batch
		own, marched := requests[first:min(first+batch, len(requests))], make([]int, batch)
		for i, r := range own {
			copy(batching.Slot(p.states.Data, i, size), starts[first+i])
			p.known.SetPoints(i, r.Seen, m.Shuffle)
			paths[first+i] = make([]float32, 0, len(r.Times)*size)
		}
		for run := plan.Refresh; ; run = plan.Rerun {
			clear(p.spans.Data)
			for i, r := range own {
				for path := &paths[first+i]; len(*path) < cap(*path) && p.spans.Data[i] == 0; {
					switch left := batching.Ahead(r.Seen, r.Times[len(*path)/size], m.FrameTime) - float64(marched[i])*step; {
					case left < batching.TimeTolerance:
						*path = append(*path, batching.Slot(p.states.Data, i, size)...)
					case left < step-batching.TimeTolerance:
						p.spans.Data[i] = float32(left)
					default:
						p.spans.Data[i] = float32(step)
					}
				}
				middle := float64(marched[i])*step + float64(p.spans.Data[i])/2
				p.known.Set(i, 0, r.Seen, r.Seen.Times[len(r.Seen.Times)-1]+middle*m.FrameTime)
			}
			if slices.Max(p.spans.Data) == 0 {
				return
			}
			run()
			for i, span := range p.spans.Data {
				if span == float32(step) {
					copy(batching.Slot(p.states.Data, i, size), batching.Slot(p.next, i, size))
					marched[i]++
				} else if span > 0 {
					paths[first+i] = append(paths[first+i], batching.Slot(p.next, i, size)...)
				}
			}
		}
	})
	return paths, nil
}

type decoder struct {
	states, points graphs.Port
	values         []float32
}

func (m *ODE) newDecoder(s graphs.Scope, states, points int) decoder {
	p := decoder{states: s.Input(m.BatchOf(states)...), points: s.Steady(1, m.Layout.Dims(), points)}
	p.values = s.Output(m.Decode(s, p.states.Node, p.points.Node))
	return p
}

// Render decodes each request's states [time, shape...] at its points, a block of fixed size at a time.
func (m *ODE) Render(requests []models.Request, paths [][]float32) ([]models.Forecast, error) {
	const maxStates, maxPoints = 20, 512
	type block struct{ request, first int }
	var (
		blocks         []block
		states, places int
		size, channels = kernels.Size(m.Shape), m.Layout.Channels()
		forecasts      = make([]models.Forecast, len(requests))
	)
	for i, r := range requests {
		count := m.Count(r.Points)
		states, places = max(states, min(maxStates, len(r.Times))), max(places, min(maxPoints, batching.RoundUp(count)))
		forecasts[i].Values = make([]float32, len(r.Times)*count*channels)
		for first := 0; first < count && len(r.Times) > 0; first += maxPoints {
			blocks = append(blocks, block{i, first})
		}
		for k := 0; k < len(r.Times) && m.PosesOf != nil; k++ {
			forecasts[i].Poses = append(forecasts[i].Poses, m.PosesOf(batching.Slot(paths[i], k, size)))
		}
	}
	if len(blocks) == 0 {
		return forecasts, nil
	}
	// Requests often have the same points, and a worker then keeps what depends on those alone.
	slices.SortStableFunc(blocks, func(a, b block) int { return a.first - b.first })
	team, err := m.decoders.Get([2]int{states, places}, m.Store, m.Workers, func(s graphs.Scope) decoder { return m.newDecoder(s, states, places) })
	if err != nil {
		return nil, err
	}
	team.Each(len(blocks), func(job int, plan *graphs.Plan, p decoder) {
		b := blocks[job]
		r, count := requests[b.request], m.Count(requests[b.request].Points)
		dims, last := m.Layout.Dims(), min(b.first+places, count)
		m.embed(p.points.Data, r.Points[b.first*dims:last*dims])
		for first, run := 0, plan.Refresh; first < len(r.Times); first, run = first+states, plan.Rerun {
			filled := copy(p.states.Data, paths[b.request][first*size:]) / size
			run()
			for row := range filled * channels {
				out := forecasts[b.request].Values[((first+row/channels)*count+b.first)*channels+row%channels:]
				for i, v := range p.values[row*places:][:last-b.first] {
					out[i*channels] = m.Scale.Restore(v, row%channels)
				}
			}
		}
	})
	return forecasts, nil
}
