package equivariant

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/num/dual"
	"gonum.org/v1/gonum/num/quat"

	"github.com/fieldcast/fieldcast/graphs"
)

// A Group is a symmetry of space. A pose is one of its elements: a position, followed by an angle
// in SE(2) or a quaternion (w, x, y, z) of any length in SE(3).
type Group struct {
	periodic []bool // [axis]
	rotates  bool
	absolute bool // layers see where things are, and not only where they are to each other
}

// NewGroup returns a group by name, for a domain whose axes are periodic or not:
//
//   - "se2" and "se3": shifts and rotations of a plane or a space without periodic axes.
//   - "translation": shifts, which wrap around on periodic axes.
//   - "torus": the same, for a domain whose axes are all periodic.
//   - "none": no symmetry, for ablation. Poses are positions, and layers see absolute coordinates.
func NewGroup(name string, periodic []bool) (Group, error) {
	g := Group{periodic: slices.Clone(periodic), rotates: name == "se2" || name == "se3", absolute: name == "none"}
	switch {
	case g.rotates && (name != fmt.Sprint("se", g.Dims()) || slices.Contains(periodic, true)):
		return Group{}, fmt.Errorf("%s needs %s axes, none of them periodic; use translation", name, name[2:])
	case name == "torus" && slices.Contains(periodic, false):
		return Group{}, fmt.Errorf("%s needs every axis to be periodic; use translation", name)
	case !g.rotates && !g.absolute && name != "torus" && name != "translation":
		return Group{}, fmt.Errorf("there is no group %q; use se2, se3, torus, translation or none", name)
	}
	return g, nil
}

// Dims returns the number of spatial axes.
func (g Group) Dims() int { return len(g.periodic) }

// Rotates reports whether poses have an orientation.
func (g Group) Rotates() bool { return g.rotates }

// PoseSize returns the number of floats in a pose.
func (g Group) PoseSize() int {
	if !g.rotates {
		return g.Dims()
	}
	return 4*g.Dims() - 5 // 2+1 or 3+4
}

// TwistSize returns the number of ways in which a pose can move.
func (g Group) TwistSize() int { return min(g.PoseSize(), 6) }

// liftSize returns the length of a lifted point.
func (g Group) liftSize() int {
	n := g.Dims() + 1
	for _, wraps := range g.periodic {
		if wraps {
			n++
		}
	}
	return n
}

// invariants returns the number of values that describe a point as seen from a pose.
func (g Group) invariants() int {
	if g.absolute {
		return 2 * (g.liftSize() - 1)
	}
	return g.liftSize() - 1
}

// Rotation returns a pose's orientation. Column k is the pose's k-th axis, in the domain's coordinates.
func (g Group) Rotation(pose []float32) (r [3][3]float32) {
	duals := make([]dual.Number, len(pose))
	for i, v := range pose {
		duals[i].Real = float64(v)
	}
	for i, row := range g.rotation(duals) {
		for k, v := range row {
			r[i][k] = float32(v.Real)
		}
	}
	return r
}

// MovePoint returns the point that an element takes x to. It does not wrap periodic axes.
func (g Group) MovePoint(element, x []float32) []float32 {
	r, moved := g.Rotation(element), slices.Clone(element[:g.Dims()])
	for i := range moved {
		for k := range moved {
			moved[i] += r[i][k] * x[k]
		}
	}
	return moved
}

// MovePose returns the group product element·pose.
func (g Group) MovePose(element, pose []float32) []float32 {
	moved := g.MovePoint(element, pose)
	switch {
	case !g.rotates:
		return moved
	case g.Dims() == 2:
		return append(moved, element[2]+pose[2])
	}
	quaternion := func(q []float32) quat.Number {
		return quat.Number{Real: float64(q[0]), Imag: float64(q[1]), Jmag: float64(q[2]), Kmag: float64(q[3])}
	}
	turn := quaternion(element[3:])
	q := quat.Scale(1/quat.Abs(turn), quat.Mul(turn, quaternion(pose[3:])))
	return append(moved, float32(q.Real), float32(q.Imag), float32(q.Jmag), float32(q.Kmag))
}

// Anchors returns poses [latent, pose] at the cell centres of a grid over ±reach, the last axis
// running fastest. Each quadrant's poses are turned a quarter from the last, so that on an even
// square grid a quarter turn about the centre only permutes the anchors. In three dimensions that
// holds for quarter turns about the last axis and half turns about the others.
func (g Group) Anchors(grid []int, reach []float64) []float32 {
	var poses []float32
	for i := range graphs.Size(grid) {
		var x [3]float64
		for axis, rest := len(grid)-1, i; axis >= 0; axis, rest = axis-1, rest/grid[axis] {
			x[axis] = reach[axis] * (float64(2*(rest%grid[axis])+1)/float64(grid[axis]) - 1)
		}
		for _, v := range x[:len(grid)] {
			poses = append(poses, float32(v))
		}
		quadrant := math.Floor(math.Atan2(x[1], x[0])/(math.Pi/2) + 1e-9)
		switch {
		case !g.rotates:
		case g.Dims() == 2:
			poses = append(poses, float32(quadrant*math.Pi/2))
		case x[2] >= 0:
			sin, cos := math.Sincos(quadrant * math.Pi / 4)
			poses = append(poses, float32(cos), 0, 0, float32(sin))
		default:
			sin, cos := math.Sincos((quadrant + 1) * math.Pi / 4)
			poses = append(poses, 0, float32(cos), float32(sin), 0)
		}
	}
	return poses
}

// Kinds returns a matrix [anchor, kind] with a 1 in each row. Two anchors are of a kind if a
// symmetry of the domain exchanges them: a turn about its centre, or a shift by 1/repeats of a periodic axis.
func (g Group) Kinds(anchors []float32, repeats int) []float32 {
	const resolution = 1 << 12
	var (
		places [][3]int
		kinds  []int
	)
	for pose := range slices.Chunk(anchors, g.PoseSize()) {
		var place [3]int // the position in the anchor's own frame, within one repeat
		r := g.Rotation(pose)
		for k, wraps := range g.periodic {
			var x float64
			for i := range g.periodic {
				x += float64(r[i][k] * pose[i])
			}
			if place[k] = int(math.Round((x + 1) / 2 * resolution * float64(repeats))); wraps && !g.absolute {
				place[k] %= resolution
			}
		}
		if !slices.Contains(places, place) {
			places = append(places, place)
		}
		kinds = append(kinds, slices.Index(places, place))
	}
	marks := make([]float32, len(kinds)*len(places))
	for anchor, kind := range kinds {
		marks[anchor*len(places)+kind] = 1
	}
	return marks
}
