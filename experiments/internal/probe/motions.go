package probe

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
)

// A motion moves points and turns vectors, in place. All but a rotation by any angle are a [datasets.Symmetry].
type motion interface {
	MovePoints(l datasets.Layout, points []float32)
	MoveValues(l datasets.Layout, values []float32)
}

func quarterTurn(l datasets.Layout, random *rand.Rand) motion {
	turns := datasets.Layout{Axes: l.Axes}.Domain(false).Symmetries()
	if len(turns) == 0 {
		return nil
	}
	turn := turns[random.IntN(len(turns))]
	if axis := slices.Index(turn.Flip, true); random.IntN(2) == 1 { // the other way round
		turn.Flip[axis], turn.Flip[turn.From[axis]] = false, true
	}
	return turn
}

func halfShift(l datasets.Layout, random *rand.Rand) motion {
	shift := make([]float64, l.Dims())
	for _, d := range random.Perm(l.Dims()) {
		if l.Axes[d].Periodic {
			shift[d] = 0.5
			return datasets.Symmetry{Shift: shift}
		}
	}
	return nil
}

// anyShift moves by up to a quarter of the domain, either way. Points may pass through a wall.
func anyShift(l datasets.Layout, random *rand.Rand) motion {
	shift := make([]float64, l.Dims())
	for d := range shift {
		shift[d] = (random.Float64() - 0.5) / 2
	}
	return datasets.Symmetry{Shift: shift}
}

// A rotation turns about the centre of the domain, in one plane after another.
type rotation []planeRotation

type planeRotation struct {
	a, b     int // axes
	sin, cos float64
}

// anyRotation turns by a random angle in each plane of two axes that are not periodic.
func anyRotation(l datasets.Layout, random *rand.Rand) motion {
	var r rotation
	for b := range l.Axes {
		for a := range b {
			if !l.Axes[a].Periodic && !l.Axes[b].Periodic {
				sin, cos := math.Sincos(2 * math.Pi * random.Float64())
				r = append(r, planeRotation{a, b, sin, cos})
			}
		}
	}
	if r == nil {
		return nil
	}
	return r
}

// turn rotates a vector about a centre, in place.
func (r rotation) turn(vector []float32, centre []float64) {
	for _, p := range r {
		x, y := float64(vector[p.a])-centre[p.a], float64(vector[p.b])-centre[p.b]
		vector[p.a], vector[p.b] = float32(centre[p.a]+p.cos*x-p.sin*y), float32(centre[p.b]+p.sin*x+p.cos*y)
	}
}

func (r rotation) MovePoints(l datasets.Layout, points []float32) {
	var centre []float64
	for _, axis := range l.Axes {
		centre = append(centre, (axis.Min+axis.Max)/2)
	}
	for point := range slices.Chunk(points, l.Dims()) {
		r.turn(point, centre)
	}
}

func (r rotation) MoveValues(l datasets.Layout, values []float32) {
	origin := make([]float64, l.Dims())
	for channels := range slices.Chunk(values, l.Channels()) {
		for _, field := range l.Fields {
			if field.Vector {
				r.turn(channels, origin)
			}
			channels = channels[l.Width(field):]
		}
	}
}
