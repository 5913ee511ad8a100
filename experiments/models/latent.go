package models

import (
	"fmt"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/equivariant"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/layers"
)

// Integration holds the settings of a latent ODE's solver.
type Integration struct {
	Integrator string `json:"integrator" validate:"oneof=euler midpoint rk4" doc:"The latent ODE's solver: euler, midpoint or rk4."`
	Substeps   int    `json:"substeps" validate:"min=1,max=16" doc:"Solver steps for each frame."`
}

// calls returns how often the ODE's network runs for each frame.
func (i Integration) calls() float64 {
	return float64(i.Substeps * layers.IntegratorNamed(i.Integrator).Order)
}

// A latentODE is what the continuous models have in common: a state that an ODE moves through time
// and a decoder turns into a field. A model adds the way from observations to the first state.
type latentODE struct {
	space
	Integration
	weights *graphs.Weights
	shape   []int // of one state

	// field returns the ODE on states [batch, shape...], for parameters [batch, parameter] or nil.
	field func(s graphs.Scope, context graphs.Node) layers.Field
	// decode takes states [count, shape...] and points [group, axis, point] to [count, channel, point].
	decode func(s graphs.Scope, states, points graphs.Node) graphs.Node
	// poses returns a state's poses. It is nil for a model without any.
	poses func(state []float32) []Pose

	steppers plans[int, *graphs.Team[stepper]]
	decoders plans[[2]int, *graphs.Team[decoder]]
}

// create makes the weights, by compiling the plans for a forecast once.
func (m *latentODE) create() error {
	m.weights, m.steppers, m.decoders = graphs.NewWeights(m.Seed), plans[int, *graphs.Team[stepper]]{}, plans[[2]int, *graphs.Team[decoder]]{}
	_, _, err := graphs.Compile(m.weights, func(s graphs.Scope) bool {
		m.newStepper(s, 1)
		m.newDecoder(s, 1, 1)
		return true
	})
	return err
}

// Weights implements Model.
func (m *latentODE) Weights() []*graphs.Tensor { return m.weights.Tensors() }

// batchOf returns the shape of so many states.
func (m *latentODE) batchOf(count int) []int { return slices.Concat([]int{count}, m.shape) }

// advance moves states on by spans [batch], in so many steps.
func (m *latentODE) advance(f layers.Field, states, spans graphs.Node, steps int) graphs.Node {
	spans = graphs.Reshape(spans, slices.Concat([]int{-1}, slices.Repeat([]int{1}, len(m.shape)))...)
	return layers.IntegratorNamed(m.Integrator).Advance(f, states, spans, steps)
}

// rollout follows states [batch, shape...] through a sample's frames, to [batch*frame, shape...].
func (m *latentODE) rollout(s graphs.Scope, start graphs.Node, x sample) graphs.Node {
	states := []graphs.Node{start}
	if x.frames > 1 {
		f := m.field(s, x.context.Node)
		for k := 1; k < x.frames; k++ {
			states = append(states, m.advance(f, states[k-1], graphs.Slice(x.spans.Node, 1, k, k+1), m.Substeps))
		}
	}
	return graphs.Reshape(graphs.Stack(1, states...), m.batchOf(-1)...)
}

// batchSize returns how many of count requests go in one plan, so that every worker has some.
func (m *latentODE) batchSize(count, limit int) int { return min(limit, chunks(count, m.Workers)) }

func chunks(count, size int) int { return (count + size - 1) / size }

// forecast answers requests, with infer giving the state at the last frame that each has seen.
func (m *latentODE) forecast(requests []Request, infer func([]Request) ([][]float32, error)) ([]Forecast, error) {
	if len(requests) == 0 {
		return nil, nil
	}
	for _, r := range requests {
		if err := m.check(r); err != nil {
			return nil, err
		}
	}
	starts, err := infer(requests)
	if err != nil {
		return nil, err
	}
	states, err := m.integrate(requests, starts)
	if err != nil {
		return nil, err
	}
	return m.render(requests, states)
}

// maxHorizon is the most frames ahead that a forecast may ask for.
const maxHorizon = 100_000

func (m *latentODE) check(r Request) error {
	seen, dims := r.Seen, m.Layout.Dims()
	switch {
	case len(seen.Times) < m.History:
		return fmt.Errorf("the model starts from %d frames, and was given %d", m.History, len(seen.Times))
	case len(seen.Points)%dims != 0 || len(r.Points)%dims != 0 || len(seen.Values) != len(seen.Times)*m.count(seen.Points)*m.Layout.Channels():
		return fmt.Errorf("the model takes points with %d coordinates and %d values each", dims, m.Layout.Channels())
	case len(seen.Parameters) != len(m.Layout.Parameters):
		return fmt.Errorf("the model takes the parameters %q, and was given %d", m.Layout.Parameters, len(seen.Parameters))
	case !slices.ContainsFunc(seen.Frame(len(seen.Times)-1), func(v float32) bool { return !math.IsNaN(float64(v)) }):
		return fmt.Errorf("no value is observed at time %g", seen.Times[len(seen.Times)-1])
	case !slices.IsSorted(r.Times) || slices.ContainsFunc(r.Times, func(t float64) bool {
		ahead := m.ahead(r, t)
		return math.IsNaN(ahead) || ahead < -timeTolerance || ahead > maxHorizon
	}):
		return fmt.Errorf("times must increase from the last observed one, %g, by at most %d frames", seen.Times[len(seen.Times)-1], maxHorizon)
	}
	return nil
}

// timeTolerance is the difference, in frames, below which two times are the same.
const timeTolerance = 1e-4

// ahead returns the frames from a request's last observation to time t.
func (m *latentODE) ahead(r Request, t float64) float64 {
	return (t - r.Seen.Times[len(r.Seen.Times)-1]) / m.FrameTime
}

type stepper struct {
	states, spans, context graphs.Port
	next                   []float32
}

func (m *latentODE) newStepper(s graphs.Scope, batch int) stepper {
	p := stepper{states: s.Input(m.batchOf(batch)...), spans: s.Input(batch), context: m.newContext(s, batch)}
	p.next = s.Output(m.advance(m.field(s, p.context.Node), p.states.Node, p.spans.Node, 1))
	return p
}

// integrate returns each request's states [time, shape...]. It marches in the steps that training
// took, and reaches a time between two of them by a shorter step aside. So the state at one time
// does not depend on which others were asked for.
func (m *latentODE) integrate(requests []Request, starts [][]float32) ([][]float32, error) {
	batch, size, step := m.batchSize(len(requests), 16), graphs.Size(m.shape), 1/float64(m.Substeps)
	team, err := m.steppers.get(batch, func() (*graphs.Team[stepper], error) {
		return graphs.NewTeam(m.weights, m.Workers, func(s graphs.Scope) stepper { return m.newStepper(s, batch) })
	})
	if err != nil {
		return nil, err
	}
	paths := make([][]float32, len(requests))
	team.Each(chunks(len(requests), batch), func(job int, plan *graphs.Plan, p stepper) {
		first := job * batch
		own, marched := requests[first:min(first+batch, len(requests))], make([]int, batch)
		for i, r := range own {
			copy(slot(p.states.Data, i, size), starts[first+i])
			m.placeContext(slot(p.context.Data, i, len(r.Seen.Parameters)), r.Seen.Parameters)
			paths[first+i] = make([]float32, 0, len(r.Times)*size)
		}
		for run := plan.Run; ; run = plan.Rerun {
			clear(p.spans.Data)
			for i, r := range own {
				for path := &paths[first+i]; len(*path) < cap(*path) && p.spans.Data[i] == 0; {
					switch left := m.ahead(r, r.Times[len(*path)/size]) - float64(marched[i])*step; {
					case left < timeTolerance:
						*path = append(*path, slot(p.states.Data, i, size)...)
					case left < step-timeTolerance:
						p.spans.Data[i] = float32(left)
					default:
						p.spans.Data[i] = float32(step)
					}
				}
			}
			if slices.Max(p.spans.Data) == 0 {
				return
			}
			run()
			for i, span := range p.spans.Data {
				if span == float32(step) {
					copy(slot(p.states.Data, i, size), slot(p.next, i, size))
					marched[i]++
				} else if span > 0 {
					paths[first+i] = append(paths[first+i], slot(p.next, i, size)...)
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

func (m *latentODE) newDecoder(s graphs.Scope, states, points int) decoder {
	p := decoder{states: s.Input(m.batchOf(states)...), points: s.Steady(1, m.Layout.Dims(), points)}
	p.values = s.Output(m.decode(s, p.states.Node, p.points.Node))
	return p
}

// render decodes each request's states at its points, a block of fixed size at a time.
func (m *latentODE) render(requests []Request, paths [][]float32) ([]Forecast, error) {
	const maxStates, maxPoints = 20, 512
	type block struct{ request, first int }
	var (
		blocks         []block
		states, places int
		size, channels = graphs.Size(m.shape), m.Layout.Channels()
		forecasts      = make([]Forecast, len(requests))
	)
	for i, r := range requests {
		count := m.count(r.Points)
		states, places = max(states, min(maxStates, len(r.Times))), max(places, min(maxPoints, roundUp(count)))
		forecasts[i].Values = make([]float32, len(r.Times)*count*channels)
		for first := 0; first < count && len(r.Times) > 0; first += maxPoints {
			blocks = append(blocks, block{i, first})
		}
		for k := 0; k < len(r.Times) && m.poses != nil; k++ {
			forecasts[i].Poses = append(forecasts[i].Poses, m.poses(slot(paths[i], k, size)))
		}
	}
	if len(blocks) == 0 {
		return forecasts, nil
	}
	team, err := m.decoders.get([2]int{states, places}, func() (*graphs.Team[decoder], error) {
		return graphs.NewTeam(m.weights, m.Workers, func(s graphs.Scope) decoder { return m.newDecoder(s, states, places) })
	})
	if err != nil {
		return nil, err
	}
	team.Each(len(blocks), func(job int, plan *graphs.Plan, p decoder) {
		b := blocks[job]
		r, count := requests[b.request], m.count(requests[b.request].Points)
		chosen := indices(b.first, min(b.first+places, count))
		m.placePoints(p.points.Data, r.Points, chosen)
		for first, run := 0, plan.Run; first < len(r.Times); first, run = first+states, plan.Rerun {
			filled := copy(p.states.Data, paths[b.request][first*size:]) / size
			run()
			for row := range filled * channels {
				out := forecasts[b.request].Values[((first+row/channels)*count+b.first)*channels+row%channels:]
				for i, v := range p.values[row*places:][:len(chosen)] {
					out[i*channels] = m.Scale.Restore(v, row%channels)
				}
			}
		}
	})
	return forecasts, nil
}

// drawPoses converts poses, which start stride floats apart, to the data's units.
func (sp space) drawPoses(g equivariant.Group, latents []float32, stride int) []Pose {
	var poses []Pose
	for latent := range slices.Chunk(latents, stride) {
		var pose Pose
		rotation := g.Rotation(latent[:g.PoseSize()])
		for axis, centre := range sp.centre {
			x := float64(latent[axis])
			if sp.periodic[axis] {
				x = math.Remainder(x, 2)
			}
			pose.Position = append(pose.Position, float32(centre+sp.unit[axis]*x))
			if g.Rotates() {
				pose.Heading = append(pose.Heading, rotation[axis][0])
			}
		}
		poses = append(poses, pose)
	}
	return poses
}

// posedSpace returns the named group on a task's domain, and the space that suits it.
func posedSpace(task Task, group string) (equivariant.Group, space, error) {
	g, err := equivariant.NewGroup(group, newSpace(task, false).periodic)
	if err != nil {
		return g, space{}, fmt.Errorf("group: %w", err)
	}
	return g, newSpace(task, g.Rotates()), nil
}

// anchorGrid returns the most even grid of exactly count anchors, with more along longer axes.
func (sp space) anchorGrid(count int) []int {
	grid := slices.Repeat([]int{1}, len(sp.reach))
	for count > 1 {
		factor := count // its largest prime factor
		for f := 2; f*f <= factor; {
			if factor%f == 0 {
				factor /= f
			} else {
				f++
			}
		}
		widest := 0
		for axis := range grid {
			if sp.reach[axis]/float64(grid[axis]) > sp.reach[widest]/float64(grid[widest]) {
				widest = axis
			}
		}
		grid[widest], count = grid[widest]*factor, count/factor
	}
	return grid
}

// maxObserved is the most points that a closed-form fit uses: many times its unknowns, and a bound on its memory.
const maxObserved = 16384

// placesFor returns the points that a plan needs room for, to fit any of the requests.
func (sp space) placesFor(requests []Request) int {
	most := 0
	for _, r := range requests {
		most = max(most, sp.count(r.Seen.Points))
	}
	return roundUp(min(most, maxObserved))
}

// observed chooses the points of an observation that such a fit uses.
func (sp space) observed(seen datasets.Trajectory) []int {
	count := sp.count(seen.Points)
	if count <= maxObserved {
		return indices(0, count)
	}
	return graphs.Random(sp.Seed, "observed", 0).Perm(count)[:maxObserved]
}
