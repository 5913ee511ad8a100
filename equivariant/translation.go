package equivariant

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/num/dual"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// A translation is the group of shifts, and a pose is a position. A point is lifted to (x, 1), with
// cos πx and sin πx in place of a periodic coordinate.
type translation struct {
	periodic []bool // [axis]
}

func newTranslation(periodic []bool) (Group, error) { return translation{periodic}, nil }

func newTorus(periodic []bool) (Group, error) {
	if slices.Contains(periodic, false) {
		return nil, errors.New("torus needs every axis to be periodic; use translation")
	}
	return translation{periodic}, nil
}

func (g translation) Dims() int      { return len(g.periodic) }
func (g translation) PoseSize() int  { return g.Dims() }
func (g translation) TwistSize() int { return g.Dims() }
func (translation) Rotates() bool    { return false }
func (translation) Rotation([]float32) [3][3]float32 {
	return [3][3]float32{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}
}
func (translation) Velocity(_, twists graphs.Node) graphs.Node   { return twists }
func (g translation) MovePose(element, pose []float32) []float32 { return g.MovePoint(element, pose) }

func (g translation) MovePoint(element, x []float32) []float32 {
	moved := make([]float32, g.Dims())
	kernels.Add(moved, element, x)
	return moved
}

// Anchors are the cell centres, the last axis running fastest.
func (translation) Anchors(grid []int, reach []float64) (poses []float32) {
	for x := range cellCentres(grid, reach) {
		poses = appendFloats(poses, x[:len(grid)]...)
	}
	return poses
}

func (g translation) Orbits(anchors []float32, repeats int) []float32 {
	return orbits(g, anchors, repeats, g.periodic)
}

func (g translation) Lift(points graphs.Node) graphs.Node {
	groups, count, size := graphs.Dim(points, 0), graphs.Dim(points, -1), g.liftSize()
	graphs.Require(kernels.Size(graphs.Shape(points)) == groups*g.Dims()*count, "points are [groups, %d, point], not %v", g.Dims(), graphs.Shape(points))
	ones := graphs.Fill(1)
	return graphs.Apply(graphs.Op{
		Name: "lift", Shape: []int{groups, size, count}, Data: 1,
		Forward: func(c *graphs.Call) {
			in, out := c.In[0], c.Out
			for range groups {
				for _, wraps := range g.periodic {
					if wraps {
						kernels.Scale(out[:count], in, math.Pi)
						kernels.SinCos(out[count:2*count], out[:count], out[:count])
						out = out[count:]
					} else {
						copy(out[:count], in)
					}
					in, out = in[count:], out[count:]
				}
				ones(nil, out[:count])
				out = out[count:]
			}
		},
	}, points)
}

func (g translation) Views(poses graphs.Node) graphs.Node {
	size := g.liftSize()
	return poseMatrices("views", poses, size-1, size, func(p, m []dual.Number) {
		at, i := g.liftPose(p), 0
		for _, wraps := range g.periodic {
			if wraps { // cos π(x - p) and sin π(x - p)
				m[i*size+i], m[i*size+i+1] = at[i], at[i+1]
				m[(i+1)*size+i], m[(i+1)*size+i+1] = dual.Scale(-1, at[i+1]), at[i]
				i++
			} else {
				m[i*size+i], m[i*size+size-1] = constant(1), dual.Scale(-1, at[i])
			}
			i++
		}
	})
}

// Nearness measures the chord on a periodic axis.
func (g translation) Nearness(poses graphs.Node) graphs.Node {
	return poseMatrices("nearness", poses, 1, g.liftSize(), func(p, m []dual.Number) {
		at, i := g.liftPose(p), 0
		for _, wraps := range g.periodic {
			if wraps {
				m[i], m[i+1] = dual.Scale(2/(math.Pi*math.Pi), at[i]), dual.Scale(2/(math.Pi*math.Pi), at[i+1])
				i++
			} else {
				m[i], m[len(m)-1] = dual.Scale(2, at[i]), dual.Sub(m[len(m)-1], dual.Mul(at[i], at[i]))
			}
			i++
		}
	})
}

func (g translation) Frames(poses graphs.Node) graphs.Node {
	return poseMatrices("frames", poses, 1, g.liftSize(), func(p, m []dual.Number) {
		at := g.liftPose(p)
		copy(m, at[:])
	})
}

// liftSize returns the length of a lifted point.
func (g translation) liftSize() int {
	n := g.Dims() + 1
	for _, wraps := range g.periodic {
		if wraps {
			n++
		}
	}
	return n
}

// liftPose lifts a pose's position.
func (g translation) liftPose(p []dual.Number) (lifted [7]dual.Number) {
	i := 0
	for axis, wraps := range g.periodic {
		lifted[i] = p[axis]
		if wraps {
			lifted[i+1], lifted[i] = sinCos(dual.Scale(math.Pi, p[axis]))
			i++
		}
		i++
	}
	lifted[i] = constant(1)
	return lifted
}

// A trivial group has no symmetry: layers see where a point and a pose are, and not only their offset.
type trivial struct{ translation }

func newTrivial(periodic []bool) (Group, error) { return trivial{translation{periodic}}, nil }

func (g trivial) Orbits(anchors []float32, repeats int) []float32 {
	return orbits(g, anchors, repeats, make([]bool, g.Dims()))
}

func (g trivial) Views(poses graphs.Node) graphs.Node {
	size := g.liftSize()
	return poseMatrices("views", poses, 2*(size-1), size, func(p, m []dual.Number) {
		at := g.liftPose(p)
		for i, v := range at[:size-1] {
			m[i*size+i], m[(size+i)*size-1] = constant(1), v
		}
	})
}
