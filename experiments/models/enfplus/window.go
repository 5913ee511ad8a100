package enfplus

import (
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
	"github.com/fieldcast/fieldcast/experiments/models/internal/latent"
	"github.com/fieldcast/fieldcast/graphs"
)

// readings are those of one frame of a window: the ones taken after the frame before, and up to this one.
type readings struct {
	points, values []float32 // [point, axis] and [point, channel]
	lags           []float32 // [point]: how long before the frame, in frames, from 0 up to 1
}

// sortReadings deals a request's readings to frames that are FrameTime apart and end with the last one seen.
// There are at least History frames, and no reading precedes the first.
func (m *model) sortReadings(r models.Request) []readings {
	frames, dims, channels := slices.Repeat([]readings{{}}, m.History), m.Layout.Dims(), m.Layout.Channels()
	for _, t := range append(slices.Clip(r.Window.Earlier), r.Seen.Window(len(r.Seen.Times)-m.History, len(r.Seen.Times))) {
		for k, time := range t.Times {
			back := max(0, -batching.Ahead(r.Seen, time, m.FrameTime))
			for p := range m.Count(t.Points) {
				values := batching.Slot(t.Frame(k), p, channels)
				if batching.Empty(values) {
					continue
				}
				for float64(len(frames)-1) < back-batching.TimeTolerance {
					frames = append(frames, readings{})
				}
				f := &frames[int(back+batching.TimeTolerance)]
				f.points, f.values = append(f.points, batching.Slot(t.Points, p, dims)...), append(f.values, values...)
				f.lags = append(f.lags, float32(max(0, back-math.Floor(back+batching.TimeTolerance))))
			}
		}
	}
	slices.Reverse(frames)
	return frames
}

// A windowShape is what the plan for a window depends on.
type windowShape struct {
	frames, places, knownPlaces int
	between                     bool // some readings lie between frames
}

// maxReadings bounds the memory of a window's basis. Past it, the fullest frames are thinned.
const maxReadings = 4 * latent.MaxObserved

// include makes room for a request's frames.
func (w *windowShape) include(frames []readings) {
	w.frames = len(frames)
	for _, f := range frames {
		w.places = max(w.places, batching.RoundUp(min(len(f.lags), maxReadings/len(frames))))
		w.between = w.between || slices.ContainsFunc(f.lags, func(lag float32) bool { return lag > batching.TimeTolerance })
	}
}

// A window holds the ports of a plan that follows a state through some frames, and compares its field with their readings.
type window struct {
	*latent.Sample // each frame is a group, and a batch of one frame
	known          *latent.Known
	scalars        graphs.Port // at the first state
	blend          graphs.Port // [frame, 3, 1, place]: a reading's weights for the field a frame, half a frame and no time before its frame

	// The unknowns [1+step, shape...] are the first state, as the encoder's fit would give it, and the ODE's error in each step.
	unknowns graphs.Port
	weights  graphs.Port // [channel, 1]: 1 over the noise
	misses   []float32   // [frame, channel, place]: the field less the readings, times the weights; 0 without a reading
	history  []float32   // [history, shape...]: for each of the last History frames, a state that decodes to its field
}

func (m *model) newWindow(s graphs.Scope, shape windowShape) window {
	s = s.Pace(0)
	frames, steps, channels := shape.frames, shape.frames-m.History, m.Layout.Channels()
	w := window{
		Sample: m.NewSample(s.Steady, frames, frames, 1, shape.places), known: m.NewKnown(s, 1, 1, steps*m.Substeps, shape.knownPlaces),
		scalars: m.newScalars(s, 1), blend: s.Steady(frames, 3, 1, shape.places),
		unknowns: s.Variable(m.BatchOf(1 + steps)...), weights: s.Input(channels, 1),
	}
	state := graphs.Slice(w.unknowns.Node, 0, 0, 1)
	if m.settings.PriorLayers > 0 {
		state = m.guess(s, state, w.scalars.Node)
	}
	// The first state holds the first History frames, and between those the field changes linearly.
	var coefficients, halfway []graphs.Node // each [1, channel, latent*width]; halfway is half a frame earlier
	for k := range m.History {
		coefficients = append(coefficients, graphs.Slice(m.toCoefficients(s, state, 1, k), 1, 0, channels))
		halfway = append(halfway, graphs.Scale(graphs.Add(coefficients[max(0, k-1)], coefficients[k]), 0.5))
	}
	flow := m.Dynamics(s, state)
	for k := range steps {
		after := func(span float32) graphs.Node {
			moved := m.Advance(flow, state, s.Constant([]float32{span}, 1), w.known, k*m.Substeps, m.Substeps)
			return graphs.Add(moved, graphs.Scale(graphs.Slice(w.unknowns.Node, 0, k+1, k+2), span))
		}
		if shape.between {
			halfway = append(halfway, m.toCoefficients(s, after(0.5), 1, m.History-1))
		}
		state = after(1)
		coefficients = append(coefficients, m.toCoefficients(s, state, 1, m.History-1))
	}
	now, basis := graphs.Concat(0, coefficients...), m.basis(s, w.Points.Node)
	field := graphs.MatMul(now, basis)
	if shape.between {
		before := graphs.Concat(0, slices.Concat(coefficients[:1], coefficients[:frames-1])...)
		three := graphs.MatMul(graphs.Concat(1, before, graphs.Concat(0, halfway...), now), basis)
		field = graphs.Sum(graphs.Mul(graphs.Reshape(three, frames, 3, channels, -1), w.blend.Node), 1)
	}
	misses := graphs.Mul(graphs.Mul(graphs.Sub(graphs.Reshape(field, frames, 1, channels, -1), w.Values.Node), w.Mask.Node), w.weights.Node)
	s.Minimise(graphs.Scale(graphs.Sum(graphs.Reshape(graphs.Mul(misses, misses), -1), 0), 0.5))
	last := graphs.Slice(now, 0, steps, frames)
	w.misses, w.history = s.Output(misses), s.Output(m.toStates(s, graphs.Concat(1, slices.Repeat([]graphs.Node{last}, m.History)...)))
	return w
}

// setWindow fills the ports with the frames that end with the last one seen.
func (m *model) setWindow(w window, frames []readings, seen datasets.Trajectory) {
	for k, f := range frames {
		t, chosen := datasets.Trajectory{Times: []float64{0}, Points: f.points, Values: f.values}, batching.Range(0, len(f.lags))
		if len(chosen) > w.Places {
			chosen = m.Shuffle(len(chosen))[:w.Places]
		}
		w.SetPoints(k, t, chosen, nil)
		w.SetFrames(k, t, 0)
		blend := batching.Slot(w.blend.Data, k, 3*w.Places)
		for i, p := range chosen { // Lagrange's quadratic
			lag := f.lags[p]
			blend[i], blend[w.Places+i], blend[2*w.Places+i] = lag*(2*lag-1), 4*lag*(1-lag), (1-lag)*(1-2*lag)
		}
	}
	for i, area := range w.Mask.Data {
		if area != 0 { // a reading tells as much wherever it is
			w.Mask.Data[i] = 1
		}
	}
	var times []float64
	for back := len(frames) - m.History; back >= 0; back-- {
		times = append(times, seen.Times[len(seen.Times)-1]-float64(back)*m.FrameTime)
	}
	m.KnownScalars(w.scalars.Data, seen, times[0])
	w.known.SetPoints(0, seen, m.Shuffle)
	w.known.SetSteps(0, seen, times)
}
