package reading

import (
	"fmt"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// eachLine visits every line of one channel along axis a of a trajectory on a grid. In a line, at(i)
// is the value at index i, which wraps around.
func eachLine(layout datasets.Layout, t datasets.Trajectory, a int, visit func(channel int, at func(i int) float64)) {
	channels := layout.Channels()
	n, stride, start := layout.Grid[a], kernels.Size(layout.Grid[a+1:])*channels, 0
	at := func(i int) float64 { return float64(t.Values[start+(i+n)%n*stride]) }
	for line := range len(t.Values) / n {
		start = line/stride*stride*n + line%stride
		visit(line%channels, at)
	}
}

// addSquare adds the square of v to a sum, unless a value was missing.
func addSquare(sum *float64, v float64) {
	if !math.IsNaN(v) {
		*sum += v * v
	}
}

// Seamless returns the periodic axes and those along which a trajectory on a grid joins up end to end about
// as smoothly as it runs elsewhere, or nil if all of those are periodic already. A latitude never wraps around.
func Seamless(layout datasets.Layout, t datasets.Trajectory) (names []string) {
	const minPoints, tolerance = 8, 4
	found := false
	for a, n := range layout.Grid {
		axis := layout.Axes[a]
		if axis.Periodic {
			names = append(names, axis.Name)
		}
		if n < minPoints || axis.Periodic || axis.Unit == DegreesNorth {
			continue
		}
		// At a wall the values jump or kink, which makes the second difference across the ends
		// large, or they lie flat, which makes the first difference small.
		var endBends, innerBends, endSlopes, innerSlopes float64
		eachLine(layout, t, a, func(_ int, at func(int) float64) {
			for _, i := range []int{0, -1} {
				inner := 3*i + 1 // its neighbour
				addSquare(&endBends, at(i-1)-2*at(i)+at(i+1))
				addSquare(&innerBends, at(inner-1)-2*at(inner)+at(inner+1))
			}
			addSquare(&endSlopes, at(0)-at(-1))
			addSquare(&innerSlopes, at(n/4)-at(n/4-1))
			addSquare(&innerSlopes, at(n-n/4)-at(n-n/4-1))
		})
		if endBends < tolerance*innerBends && endSlopes*tolerance*tolerance > innerSlopes {
			names, found = append(names, axis.Name), true
		}
	}
	if !found {
		return nil
	}
	return names
}

// endsRepeat reports whether the last point along axis a is the first over again.
func endsRepeat(set *datasets.Set, a int) bool {
	const equal = 1e-6 // as a share of the squared difference between neighbours
	// Sums of squares for each channel. kept and dropped are the change in curvature at the seam, with and without the last point.
	sums := make([]struct{ ends, neighbours, mirrored, kept, dropped float64 }, set.Channels())
	for _, t := range set.Trajectories {
		eachLine(set.Layout, t, a, func(c int, at func(int) float64) {
			s, rest := &sums[c], -3*at(0)+3*at(1)-at(2)
			addSquare(&s.ends, at(0)-at(-1))
			addSquare(&s.neighbours, at(1)-at(0))
			addSquare(&s.mirrored, at(1)-at(-2))
			addSquare(&s.kept, at(-1)+rest)
			addSquare(&s.dropped, at(-2)+rest)
		})
	}
	repeats := false
	for _, s := range sums {
		if s.ends > equal*s.neighbours {
			return false
		}
		// A field that is its own mirror image has equal ends either way, and only its curvature tells.
		repeats = repeats || s.ends < equal*s.neighbours && (s.mirrored > equal*s.neighbours || s.dropped < s.kept)
	}
	return repeats
}

// dropLastPoint shortens the grid along axis a.
func (l *Loader) dropLastPoint(a int) {
	all := &l.All
	n := all.Grid[a]
	shorten := func(values []float32, channels int) []float32 {
		kept, stride := values[:0], kernels.Size(all.Grid[a+1:])*channels
		for line := range slices.Chunk(values, n*stride) {
			kept = append(kept, line[:(n-1)*stride]...)
		}
		return kept
	}
	for i, t := range all.Trajectories {
		all.Trajectories[i].Values = shorten(t.Values, all.Channels())
		for j, input := range all.Inputs {
			if !input.Uniform {
				t.Known.Values[j] = shorten(t.Known.Values[j], 1)
			}
		}
	}
	stretch := 0.0
	if all.Assumed.Coordinates && (l.Like != nil || len(l.Domain) > 0) {
		stretch = 1 / float64(n-1) // the period was shared among one point too many
	}
	all.moveLines(a, func(line []float64) []float64 {
		start := slices.Min(line)
		if falls(line) && stretch > 0 {
			line = line[1:]
		}
		line = slices.Clone(line[:n-1])
		for i, x := range line {
			line[i] += (x - start) * stretch
		}
		return line
	})
	all.Grid[a]--
	l.Note("the last point along %s repeats the first, and is left out", all.Axes[a].Name)
}

// scalePeriods makes the length of a periodic axis a parameter, and its coordinates fractions of
// that, if the trajectories differ in it or those of the model did.
func (l *Loader) scalePeriods(a int) error {
	all := &l.All
	period := func(line []float64) float64 { return math.Abs(spacing(line)) * float64(len(line)) }
	first, name := period(all.Coordinates[0][a]), "period_"+all.Axes[a].Name
	differ := slices.ContainsFunc(all.Coordinates, func(c Coordinates) bool { return math.Abs(period(c[a])-first) > 1e-4*first })
	if like := l.modelAxes(all.Dims()); like != nil {
		differ = like[a].Period != ""
	}
	switch given := l.Like != nil && slices.Equal(l.Parameters, []string{none}); {
	case !differ:
		return nil
	case len(l.Domain) > 0:
		return fmt.Errorf("the trajectories differ in their period along %s, and data.domain gives them one: remove it", all.Axes[a].Name)
	case all.Assumed.Coordinates && !given:
		return missingParameter(name)
	case !given && !slices.Contains(all.Parameters, name):
		all.Parameters = append(all.Parameters, name)
		for n := range all.Trajectories {
			t := &all.Trajectories[n]
			t.Parameters = append(t.Parameters, float32(period(all.Coordinates[n][a])))
		}
	}
	all.Axes[a].Period = name
	all.moveLines(a, func(line []float64) []float64 {
		scaled := make([]float64, len(line))
		for i, x := range line {
			scaled[i] = float64(float32(x / period(line))) // rounded, so that trajectories share their grid
		}
		return scaled
	})
	l.Note("the trajectories differ in their period along %s, which is the parameter %s", all.Axes[a].Name, name)
	return nil
}

// moveLines replaces every trajectory's line along axis a. Lines are shared, so move must copy.
func (p *Part) moveLines(a int, move func(line []float64) []float64) {
	var before, after Coordinates
	for n, coordinates := range p.Coordinates {
		if !coordinates.Equal(before) {
			before, after = coordinates, slices.Clone(coordinates)
			after[a] = move(before[a])
		}
		p.Coordinates[n] = after
	}
}
