package models

import (
	"cmp"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models/internal/batching"
)

// Inputs says which of a layout's known inputs a kind of model reads.
type Inputs int

// A model reads uniform inputs with [Task.KnownScalars], and the others with [Task.KnownFields].
const (
	NoInputs Inputs = iota
	UniformInputs
	AllInputs
)

func (i Inputs) include(input datasets.Input) bool {
	return i == AllInputs || i == UniformInputs && input.Uniform
}

// KnownCounts returns how many scalars KnownScalars gives, and how many fields KnownFields does.
func (t *Task) KnownCounts() (scalars, fields int) {
	for _, input := range t.Layout.Inputs {
		if !input.Uniform {
			fields++
		}
	}
	return len(t.Layout.Parameters) + len(t.Layout.Inputs) - fields + 2*len(t.Cycles), fields
}

// KnownScalars sets dst to what is known of a trajectory at a time and is the same at all points, at unit size:
// its parameters, its uniform inputs, and the sine and cosine of each cycle's phase.
func (t *Task) KnownScalars(dst []float32, of datasets.Trajectory, time float64) {
	t.Scale.NormaliseParameters(dst, of.Parameters)
	dst = dst[len(of.Parameters):]
	for i, input := range t.Layout.Inputs {
		if input.Uniform {
			t.readInput(dst[:1], of.Known, i, time)
			dst = dst[1:]
		}
	}
	for i, period := range t.Cycles {
		sin, cos := math.Sincos(2 * math.Pi * math.Mod(time, period) / period)
		dst[2*i], dst[2*i+1] = float32(math.Sqrt2*sin), float32(math.Sqrt2*cos)
	}
}

// KnownFields sets dst [field, point] to the other inputs at a time, at unit size. The points are of.Known.Points.
func (t *Task) KnownFields(dst []float32, of datasets.Trajectory, time float64) {
	points := len(of.Known.Points) / t.Layout.Dims()
	for i, input := range t.Layout.Inputs {
		if !input.Uniform {
			t.readInput(dst[:points], of.Known, i, time)
			dst = dst[points:]
		}
	}
}

// readInput sets dst [point] to an input at unit size. A missing value becomes the mean, which is 0.
func (t *Task) readInput(dst []float32, known datasets.Known, input int, time float64) {
	known.At(dst, input, time)
	for p, v := range dst {
		if dst[p] = 0; !batching.Missing(v) {
			dst[p] = (v - t.Scale.InputMean[input]) / t.Scale.InputSpread[input]
		}
	}
}

// measureKnown sets the scale of the inputs and the cycles, from the times of the supervised frames alone.
func (t *Task) measureKnown(train *datasets.Set) {
	var times []float64
	inputs := make([]moments, len(train.Inputs))
	for _, trajectory := range train.Trajectories {
		supervised, known := trajectory.Times[:min(t.Frames, len(trajectory.Times))], trajectory.Known
		times = append(times, supervised...)
		if known.Check(train.Layout) != nil {
			continue // training reports it
		}
		for i, input := range train.Inputs {
			if input.Static {
				inputs[i].add(known.Values[i], 1)
				continue
			}
			frame := make([]float32, len(known.Values[i])/len(known.Times))
			for _, time := range supervised {
				known.At(frame, i, time)
				inputs[i].add(frame, 1)
			}
		}
	}
	for _, m := range inputs {
		t.Scale.InputMean = append(t.Scale.InputMean, float32(m.mean))
		t.Scale.InputSpread = append(t.Scale.InputSpread, cmp.Or(float32(math.Sqrt(m.variance())), 1))
	}
	for _, period := range train.Clock.Cycles() {
		if !train.Assumed.Times && t.FrameTime < period/2 && recurs(times, period) {
			t.Cycles = append(t.Cycles, period)
		}
	}
}

// recurs reports whether the times come back to every third of a cycle in another of its rounds. Otherwise
// a model could not tell the cycle from what happened to pass, and would learn that by heart.
func recurs(times []float64, period float64) bool {
	const parts = 3
	var earliest, latest [parts]float64
	for part := range parts {
		earliest[part], latest[part] = math.Inf(1), math.Inf(-1)
	}
	for _, t := range times {
		part := (int(math.Floor(parts*t/period))%parts + parts) % parts
		earliest[part], latest[part] = min(earliest[part], t), max(latest[part], t)
	}
	return !slices.ContainsFunc(batching.Range(0, parts), func(part int) bool { return latest[part]-earliest[part] < period })
}
