package probe

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// An Asymmetry says how far a model is from commuting with one family of motions g. Its error is the
// largest, over the trajectories, of |forecast(g·seen) - g·forecast(seen)| / |forecast(seen)|.
type Asymmetry struct {
	Model  string `json:"model"`
	Family string `json:"family"`
	Error  score.Number `json:"error"`
}

// families lists the kinds of motion. Each draws one at random, or returns nil if the domain has none.
var families = []struct {
	name   string
	onGrid bool // maps a grid to itself
	draw   func(axes []datasets.Axis, random *rand.Rand) *motion
}{
	{"quarter turn", true, quarterTurn},
	{"half shift", true, halfShift},
	{"any rotation", false, anyRotation},
	{"any shift", false, anyShift},
}

// equivariance moves what a model sees, at the sparsest rate that is scored, and measures how well its
// whole forecast moves along. Grid models are tried only with motions that keep the grid.
func equivariance(ctx context.Context, subject score.Subject, set *datasets.Set, settings score.Settings) ([]Asymmetry, error) {
	requests, still := make([]models.Request, len(set.Trajectories)), make([][]float32, len(set.Trajectories))
	for i, t := range set.Trajectories {
		requests[i] = subject.Request(t, slices.Min(subject.Shares(settings.Observed)), settings.Seed, i)
	}
	err := subject.Each(ctx, len(requests), func(i int) models.Request { return requests[i] },
		func(i int, f models.Forecast) { still[i] = slices.Clone(f.Values) })
	var found []Asymmetry
	for stream, family := range families {
		random, motions := rand.New(rand.NewPCG(settings.Seed, uint64(stream))), make([]*motion, len(requests))
		for i := range motions {
			motions[i] = family.draw(set.Axes, random)
		}
		if err != nil || motions[0] == nil || subject.Kind.Grid && !family.onGrid {
			continue
		}
		worst := 0.0
		err = subject.Each(ctx, len(requests), func(i int) models.Request {
			r, g := requests[i], motions[i]
			r.Seen.Points, r.Seen.Values, r.Points = g.points(r.Seen.Points), g.values(set.Layout, r.Seen.Values), g.points(r.Points)
			return r
		}, func(i int, f models.Forecast) {
			var t forecast.Tally
			if t.Add(motions[i].values(set.Layout, still[i]), f.Values); t.Errors != 0 || t.Count == 0 {
				worst = max(worst, math.Sqrt(t.NMSE()))
			}
		})
		found = append(found, Asymmetry{subject.Kind.Name, family.name, score.Number(worst)})
	}
	return found, err
}

// A motion turns space about the centre of the domain, and then shifts it.
type motion struct {
	axes  []datasets.Axis
	turns []turn
	shift []float64 // [axis], as a share of its length
}

// A turn is a rotation in the plane of two axes.
type turn struct {
	a, b     int
	sin, cos float64
}

func newMotion(axes []datasets.Axis) *motion {
	return &motion{axes: axes, shift: make([]float64, len(axes))}
}

// planes returns a turn, of no angle yet, for each pair of axes that suits.
func planes(axes []datasets.Axis, suits func(a, b datasets.Axis) bool) []turn {
	var turns []turn
	for b := range axes {
		for a := range b {
			if suits(axes[a], axes[b]) {
				turns = append(turns, turn{a: a, b: b})
			}
		}
	}
	return turns
}

func quarterTurn(axes []datasets.Axis, random *rand.Rand) *motion {
	square := planes(axes, func(a, b datasets.Axis) bool { return a.Max-a.Min == b.Max-b.Min && a.Periodic == b.Periodic })
	if len(square) == 0 {
		return nil
	}
	m, t := newMotion(axes), square[random.IntN(len(square))]
	t.sin = float64(1 - 2*random.IntN(2))
	m.turns = []turn{t}
	return m
}

func halfShift(axes []datasets.Axis, random *rand.Rand) *motion {
	for _, d := range random.Perm(len(axes)) {
		if axes[d].Periodic {
			m := newMotion(axes)
			m.shift[d] = 0.5
			return m
		}
	}
	return nil
}

func anyRotation(axes []datasets.Axis, random *rand.Rand) *motion {
	m := newMotion(axes)
	if m.turns = planes(axes, func(a, b datasets.Axis) bool { return !a.Periodic && !b.Periodic }); m.turns == nil {
		return nil
	}
	for i := range m.turns {
		m.turns[i].sin, m.turns[i].cos = math.Sincos(2 * math.Pi * random.Float64())
	}
	return m
}

// anyShift moves by up to a quarter of the domain, either way.
func anyShift(axes []datasets.Axis, random *rand.Rand) *motion {
	m := newMotion(axes)
	for d := range m.shift {
		m.shift[d] = (random.Float64() - 0.5) / 2
	}
	return m
}

func (m *motion) rotate(v []float64) {
	for _, t := range m.turns {
		v[t.a], v[t.b] = t.cos*v[t.a]-t.sin*v[t.b], t.sin*v[t.a]+t.cos*v[t.b]
	}
}

// points returns where points, [point, axis], go. They wrap on a periodic axis, and may leave any other.
func (m *motion) points(points []float32) []float32 {
	out, v := make([]float32, 0, len(points)), make([]float64, len(m.axes))
	for point := range slices.Chunk(points, len(m.axes)) {
		for d, axis := range m.axes {
			v[d] = float64(point[d]) - (axis.Min+axis.Max)/2
		}
		m.rotate(v)
		for d, axis := range m.axes {
			share := v[d]/(axis.Max-axis.Min) + 0.5 + m.shift[d]
			if axis.Periodic {
				share -= math.Floor(share)
			}
			out = append(out, float32(axis.Min+share*(axis.Max-axis.Min)))
		}
	}
	return out
}

// values returns values, [..., channel], with their vectors turned.
func (m *motion) values(layout datasets.Layout, values []float32) []float32 {
	out, v := slices.Clone(values), make([]float64, len(m.axes))
	for channels := range slices.Chunk(out, layout.Channels()) {
		for _, field := range layout.Fields {
			if field.Vector {
				for d := range v {
					v[d] = float64(channels[d])
				}
				m.rotate(v)
				for d := range v {
					channels[d] = float32(v[d])
				}
			}
			channels = channels[layout.Width(field):]
		}
	}
	return out
}
