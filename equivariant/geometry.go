package equivariant

import (
	"math"

	"gonum.org/v1/gonum/num/dual"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
)

// lift takes points [groups, axis, point] to [groups, lift, point]. Points have no gradient.
func (g Group) lift(points graphs.Node) graphs.Node {
	groups, count, size := graphs.Dim(points, 0), graphs.Dim(points, -1), g.liftSize()
	graphs.Require(graphs.Size(graphs.Shape(points)) == groups*g.Dims()*count, "points are [groups, %d, point], not %v", g.Dims(), graphs.Shape(points))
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

// views takes poses [..., pose] to the matrices [..., invariant, lift] that take a lifted x to p⁻¹x.
func (g Group) views(poses graphs.Node) graphs.Node {
	size := g.liftSize()
	return g.matrices("views", poses, g.invariants(), size, func(p, m []dual.Number) {
		switch {
		case g.absolute:
			at := g.liftPose(p)
			for i, v := range at[:size-1] {
				m[i*size+i], m[(size+i)*size-1] = constant(1), v
			}
		case g.rotates:
			r := g.rotation(p)
			for k := range g.Dims() {
				for i := range g.Dims() {
					m[k*size+i] = r[i][k]
					m[k*size+size-1] = dual.Sub(m[k*size+size-1], dual.Mul(r[i][k], p[i]))
				}
			}
		default:
			at, i := g.liftPose(p), 0
			for _, wraps := range g.periodic {
				if wraps {
					m[i*size+i], m[i*size+i+1] = at[i], at[i+1]
					m[(i+1)*size+i], m[(i+1)*size+i+1] = dual.Scale(-1, at[i+1]), at[i]
					i++
				} else {
					m[i*size+i], m[i*size+size-1] = constant(1), dual.Scale(-1, at[i])
				}
				i++
			}
		}
	})
}

// nearness takes poses [..., pose] to the rows [..., 1, lift] that take a lifted x to -|x - p|², up
// to a term in x alone. On a periodic axis the distance is that of the chord.
func (g Group) nearness(poses graphs.Node) graphs.Node {
	return g.matrices("nearness", poses, 1, g.liftSize(), func(p, m []dual.Number) {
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

// marks takes poses [..., pose] to [..., mark, lift]: the lifted position, then each of the pose's axes.
func (g Group) marks(poses graphs.Node) graphs.Node {
	size, axes := g.liftSize(), 0
	if g.rotates {
		axes = g.Dims()
	}
	return g.matrices("marks", poses, 1+axes, size, func(p, m []dual.Number) {
		at, r := g.liftPose(p), g.rotation(p)
		copy(m, at[:size])
		for k := range axes {
			for i := range axes {
				m[(1+k)*size+i] = r[i][k]
			}
		}
	})
}

// Pairs takes poses [batch, latent, pose] to the invariants [batch, receiver, sender, invariant] of
// each pair: the sender's position and axes in the receiver's frame.
func (g Group) Pairs(poses graphs.Node) graphs.Node {
	batch, latents := graphs.Dim(poses, 0), graphs.Dim(poses, 1)
	rows := func(x graphs.Node) graphs.Node { return graphs.Reshape(x, batch, -1, g.liftSize()) }
	seen := graphs.Reshape(graphs.MatMulT(rows(g.views(poses)), rows(g.marks(poses))), batch, latents, g.invariants(), latents, -1)
	return graphs.Reshape(graphs.Transpose(seen, 0, 1, 3, 2, 4), batch, latents, latents, -1)
}

// Velocity returns the rate of change [..., pose] of poses that move by twists [..., twist]:
// speeds along and about each pose's own axes. It is equivariant if the twists are invariant.
func (g Group) Velocity(poses, twists graphs.Node) graphs.Node {
	if !g.rotates {
		return twists
	}
	dims, size := g.Dims(), g.PoseSize()
	tangents := g.matrices("tangents", poses, g.TwistSize(), size, func(p, m []dual.Number) {
		r := g.rotation(p)
		for k := range dims {
			for i := range dims {
				m[k*size+i] = r[i][k]
			}
		}
		if dims == 2 {
			m[len(m)-1] = constant(1)
			return
		}
		// dq/dt = q·ω/2
		w, v := dual.Scale(0.5, p[3]), p[4:]
		for k := range 3 {
			row, next, last := m[(3+k)*size+3:], (k+1)%3, (k+2)%3
			row[0], row[1+k] = dual.Scale(-0.5, v[k]), w
			row[1+next], row[1+last] = dual.Scale(0.5, v[last]), dual.Scale(-0.5, v[next])
		}
	})
	rows := graphs.Reshape(twists, append(graphs.Shape(poses)[:poses.Dims()-1], 1, g.TwistSize())...)
	return graphs.Reshape(graphs.MatMul(rows, tangents), graphs.Shape(poses)...)
}

// matrices is the op that gives each pose a matrix. Its function f fills the matrix, which starts
// as zeros, in dual numbers; a pose has so few coordinates that a pass for each is the cheap way back.
func (g Group) matrices(name string, poses graphs.Node, rows, cols int, f func(pose, matrix []dual.Number)) graphs.Node {
	size := g.PoseSize()
	graphs.Require(graphs.Dim(poses, -1) == size, "a pose has %d numbers, so poses cannot have the shape %v", size, graphs.Shape(poses))
	pose, matrix := make([]dual.Number, size), make([]dual.Number, rows*cols)
	evaluate := func(at []float32, varied int) {
		for i := range pose {
			pose[i] = constant(float64(at[i]))
		}
		pose[varied].Emag = 1
		clear(matrix)
		f(pose, matrix)
	}
	return graphs.Apply(graphs.Op{
		Name: name, Shape: append(graphs.Shape(poses)[:poses.Dims()-1], rows, cols),
		Forward: func(c *graphs.Call) {
			for n := range len(c.In[0]) / size {
				evaluate(c.In[0][n*size:], 0)
				for i, v := range matrix {
					c.Out[n*len(matrix)+i] = float32(v.Real)
				}
			}
		},
		Backward: func(c *graphs.Call) {
			for at := range c.DIn[0] {
				n := at / size
				evaluate(c.In[0][n*size:], at%size)
				for i, v := range matrix {
					c.DIn[0][at] += c.DOut[n*len(matrix)+i] * float32(v.Emag)
				}
			}
		},
	}, poses)
}

// liftPose lifts a pose's position.
func (g Group) liftPose(p []dual.Number) (lifted [7]dual.Number) {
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

func (g Group) rotation(p []dual.Number) (r [3][3]dual.Number) {
	r[0][0], r[1][1], r[2][2] = constant(1), constant(1), constant(1)
	switch {
	case !g.rotates:
	case g.Dims() == 2:
		sin, cos := sinCos(p[2])
		r[0][0], r[0][1], r[1][0], r[1][1] = cos, dual.Scale(-1, sin), sin, cos
	default:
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
	}
	return r
}

func constant(x float64) dual.Number { return dual.Number{Real: x} }

func sinCos(x dual.Number) (sin, cos dual.Number) {
	s, c := math.Sincos(x.Real)
	return dual.Number{Real: s, Emag: c * x.Emag}, dual.Number{Real: c, Emag: -s * x.Emag}
}
