package equivariant

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/num/dual"
	"gonum.org/v1/gonum/num/quat"

	"github.com/fieldcast/fieldcast/graphs"
)

// rigid is what the groups of shifts and rotations have in common.
type rigid struct {
	translation
	rotation func(pose []dual.Number) [3][3]dual.Number
}

func (rigid) Rotates() bool { return true }

func (g rigid) Rotation(pose []float32) (r [3][3]float32) {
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

func (g rigid) MovePoint(element, x []float32) []float32 {
	r, moved := g.Rotation(element), slices.Clone(element[:g.Dims()])
	for i := range moved {
		for k := range moved {
			moved[i] += r[i][k] * x[k]
		}
	}
	return moved
}

// Views gives Rᵀ(x - position).
func (g rigid) Views(poses graphs.Node) graphs.Node {
	dims, size := g.Dims(), g.liftSize()
	return poseMatrices("views", poses, dims, size, func(p, m []dual.Number) {
		r := g.rotation(p)
		putAxes(m, size, r, dims)
		for k := range dims {
			for i := range dims {
				m[k*size+dims] = dual.Sub(m[k*size+dims], dual.Mul(r[i][k], p[i]))
			}
		}
	})
}

func (g rigid) Frames(poses graphs.Node) graphs.Node {
	size := g.liftSize()
	return poseMatrices("frames", poses, 1+g.Dims(), size, func(p, m []dual.Number) {
		at := g.liftPose(p)
		copy(m, at[:size])
		putAxes(m[size:], size, g.rotation(p), g.Dims())
	})
}

// velocity multiplies twists by a matrix [twist, pose]. Its first rows move the position along the
// pose's axes, and spin fills in the others, which turn it.
func (g rigid) velocity(poses, twists graphs.Node, spin func(pose, rows []dual.Number)) graphs.Node {
	size, twist := graphs.Dim(poses, -1), graphs.Dim(twists, -1)
	tangents := poseMatrices("tangents", poses, twist, size, func(p, m []dual.Number) {
		putAxes(m, size, g.rotation(p), g.Dims())
		spin(p, m[g.Dims()*size:])
	})
	rows := graphs.Reshape(twists, append(graphs.Shape(poses)[:poses.Dims()-1], 1, twist)...)
	return graphs.Reshape(graphs.MatMul(rows, tangents), graphs.Shape(poses)...)
}

// putAxes writes the columns of r at the starts of the first rows of m, which has cols columns.
func putAxes(m []dual.Number, cols int, r [3][3]dual.Number, dims int) {
	for k := range dims {
		for i := range dims {
			m[k*cols+i] = r[i][k]
		}
	}
}

// quadrant returns how many whole quarter turns about the last of three axes x lies from the first, -2 to 2.
func quadrant(x [3]float64) float64 { return math.Floor(math.Atan2(x[1], x[0])/(math.Pi/2) + 1e-9) }

// se2 is the group of shifts and rotations of the plane. A pose is a position and an angle in radians.
type se2 struct{ rigid }

func newSE2(periodic []bool) (Group, error) {
	if !slices.Equal(periodic, []bool{false, false}) {
		return nil, errors.New("se2 needs 2 axes, none of them periodic; use translation")
	}
	return se2{rigid{translation{periodic}, angleRotation}}, nil
}

func angleRotation(pose []dual.Number) [3][3]dual.Number {
	sin, cos := sinCos(pose[2])
	return [3][3]dual.Number{{cos, dual.Scale(-1, sin)}, {sin, cos}, {2: constant(1)}}
}

func (se2) PoseSize() int  { return 3 }
func (se2) TwistSize() int { return 3 }

func (g se2) MovePose(element, pose []float32) []float32 {
	return append(g.MovePoint(element, pose), element[2]+pose[2])
}

// Anchors turns each quadrant's poses a quarter from the last, so that on an even square grid a
// quarter turn about the centre only permutes them.
func (se2) Anchors(grid []int, reach []float64) (poses []float32) {
	for x := range cellCentres(grid, reach) {
		poses = appendFloats(poses, x[0], x[1], quadrant(x)*math.Pi/2)
	}
	return poses
}

func (g se2) Orbits(anchors []float32, repeats int) []float32 {
	return orbits(g, anchors, repeats, g.periodic)
}

func (g se2) Velocity(poses, twists graphs.Node) graphs.Node {
	return g.velocity(poses, twists, func(_, row []dual.Number) { row[2] = constant(1) })
}

// se3 is the group of shifts and rotations of space. A pose is a position and a quaternion
// (w, x, y, z) of any length but 0.
type se3 struct{ rigid }

func newSE3(periodic []bool) (Group, error) {
	if !slices.Equal(periodic, []bool{false, false, false}) {
		return nil, errors.New("se3 needs 3 axes, none of them periodic; use translation")
	}
	return se3{rigid{translation{periodic}, quaternionRotation}}, nil
}

func quaternionRotation(p []dual.Number) (r [3][3]dual.Number) {
	var square dual.Number
	for _, v := range p[3:] {
		square = dual.Add(square, dual.Mul(v, v))
	}
	product := func(a, b dual.Number) dual.Number { return dual.Mul(dual.Scale(2, dual.Inv(square)), dual.Mul(a, b)) }
	w, v := p[3], p[4:]
	for i := range 3 {
		j, k := (i+1)%3, (i+2)%3
		r[i][i] = dual.Sub(constant(1), dual.Add(product(v[j], v[j]), product(v[k], v[k])))
		r[i][j] = dual.Sub(product(v[i], v[j]), product(w, v[k]))
		r[j][i] = dual.Add(product(v[i], v[j]), product(w, v[k]))
	}
	return r
}

func (se3) PoseSize() int  { return 7 }
func (se3) TwistSize() int { return 6 }

func (g se3) MovePose(element, pose []float32) []float32 {
	quaternion := func(q []float32) quat.Number {
		return quat.Number{Real: float64(q[0]), Imag: float64(q[1]), Jmag: float64(q[2]), Kmag: float64(q[3])}
	}
	turn := quaternion(element[3:])
	q := quat.Scale(1/quat.Abs(turn), quat.Mul(turn, quaternion(pose[3:])))
	return appendFloats(g.MovePoint(element, pose), q.Real, q.Imag, q.Jmag, q.Kmag)
}

// Anchors orients the poses so that, on an even grid, quarter turns about the last axis and half
// turns about the others only permute them.
func (se3) Anchors(grid []int, reach []float64) (poses []float32) {
	for x := range cellCentres(grid, reach) {
		if x[2] >= 0 {
			sin, cos := math.Sincos(quadrant(x) * math.Pi / 4)
			poses = appendFloats(poses, x[0], x[1], x[2], cos, 0, 0, sin)
		} else {
			sin, cos := math.Sincos((quadrant(x) + 1) * math.Pi / 4)
			poses = appendFloats(poses, x[0], x[1], x[2], 0, cos, sin, 0)
		}
	}
	return poses
}

func (g se3) Orbits(anchors []float32, repeats int) []float32 {
	return orbits(g, anchors, repeats, g.periodic)
}

// Velocity turns the quaternion by dq/dt = q·ω/2.
func (g se3) Velocity(poses, twists graphs.Node) graphs.Node {
	return g.velocity(poses, twists, func(p, rows []dual.Number) {
		w, v := dual.Scale(0.5, p[3]), p[4:]
		for k := range 3 {
			row, next, last := rows[k*len(p)+3:], (k+1)%3, (k+2)%3
			row[0], row[1+k] = dual.Scale(-0.5, v[k]), w
			row[1+next], row[1+last] = dual.Scale(0.5, v[last]), dual.Scale(-0.5, v[next])
		}
	})
}
