package forecast

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
)

// Sensors say how the frames up to a start are measured. The zero Sensors are exact and stand still.
type Sensors struct {
	Noise  float64 // the standard deviation of a reading's error, over that of its channel in training
	Window int     // frames that are read, each at its own points
}

// Seen returns the number of frames that are measured before a forecast, of which the last is its start.
func (s Subject) Seen() int { return max(s.Task.History, s.Sensors.Window) }

// Request asks for all of a trajectory, given a share of the points of its first frames.
// The seed and the trajectory's index choose the points and the noise. Every model gets the same last History
// frames. One that assimilates also gets the earlier ones of the window, and the size of the noise.
func (s Subject) Request(t datasets.Trajectory, observed float64, seed uint64, index int) models.Request {
	random, seen := rand.New(rand.NewPCG(seed, uint64(index))), s.Seen()
	read := func(first, last int) datasets.Trajectory {
		readings := observe(t.Window(first, last), s.Task.Layout, observed, random)
		for i := 0; i < len(readings.Values) && s.Sensors.Noise > 0; i++ {
			readings.Values[i] += float32(s.Sensors.Noise*random.NormFloat64()) * s.Task.Scale.Spread[i%len(s.Task.Scale.Spread)]
		}
		return readings
	}
	r := models.Request{Seen: read(seen-s.Task.History, seen), Points: t.Points, Times: t.Times[seen-1:]}
	if s.Sensors.Noise == 0 && s.Sensors.Window <= 1 || !models.Assimilates(s.Model) {
		return r
	}
	r.Window = &models.Window{}
	for k := range seen - s.Task.History {
		r.Window.Earlier = append(r.Window.Earlier, read(k, k+1))
	}
	for _, spread := range s.Task.Scale.Spread {
		r.Window.Noise = append(r.Window.Noise, float32(s.Sensors.Noise)*spread)
	}
	return r
}

// observe returns a copy of t at a random share of its points, in their order. One of them has a value in the last
// frame, if any point has.
func observe(t datasets.Trajectory, layout datasets.Layout, share float64, random *rand.Rand) datasets.Trajectory {
	dims, channels := layout.Dims(), layout.Channels()
	points := len(t.Points) / dims
	order, last := random.Perm(points), t.Frame(len(t.Times)-1)
	chosen := order[:max(1, int(math.Round(share*float64(points))))]
	if i := slices.IndexFunc(order, func(p int) bool { return !Empty(last[p*channels : (p+1)*channels]) }); i >= len(chosen) {
		chosen[0] = order[i]
	}
	slices.Sort(chosen)
	seen := t
	seen.Points, seen.Values = nil, nil
	for _, p := range chosen {
		seen.Points = append(seen.Points, t.Points[p*dims:(p+1)*dims]...)
	}
	for k := range t.Times {
		frame := t.Frame(k)
		for _, p := range chosen {
			seen.Values = append(seen.Values, frame[p*channels:(p+1)*channels]...)
		}
	}
	return seen
}
