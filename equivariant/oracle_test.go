package equivariant

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/num/quat"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
)

// A plainGroup is a group written out in float64, with no lifting.
type plainGroup struct {
	Group
	name     string
	periodic []bool
}

func eachGroup(t *testing.T, test func(t *testing.T, g plainGroup)) {
	t.Helper()
	for _, g := range []plainGroup{
		{name: "se2", periodic: []bool{false, false}},
		{name: "se3", periodic: []bool{false, false, false}},
		{name: "torus", periodic: []bool{true, true}},
		{name: "translation", periodic: []bool{false}},
		{name: "translation", periodic: []bool{false, true, false}},
		{name: "none", periodic: []bool{false, false}},
	} {
		var err error
		if g.Group, err = NewGroup(g.name, g.periodic); err != nil {
			t.Fatal(err)
		}
		t.Run(fmt.Sprint(g.name, g.periodic), func(t *testing.T) { test(t, g) })
	}
}

func quaternion(q []float64) quat.Number {
	return quat.Number{Real: q[0], Imag: q[1], Jmag: q[2], Kmag: q[3]}
}

// turn applies a pose's rotation to v if sign is 1, and its inverse if it is -1.
func (g plainGroup) turn(pose, v []float64, sign float64) []float64 {
	if g.name == "se2" {
		sin, cos := math.Sincos(sign * pose[2])
		return []float64{cos*v[0] - sin*v[1], sin*v[0] + cos*v[1]}
	}
	q := quaternion(pose[3:])
	q.Real *= sign
	turned := quat.Mul(quat.Mul(q, quaternion([]float64{0, v[0], v[1], v[2]})), quat.Inv(q))
	return []float64{turned.Imag, turned.Jmag, turned.Kmag}
}

// relative returns p⁻¹x and the square of the distance.
func (g plainGroup) relative(pose, x []float64) (seen []float64, square float64) {
	for axis, wraps := range g.periodic {
		d := x[axis] - pose[axis]
		if wraps {
			seen, d = append(seen, math.Cos(math.Pi*d), math.Sin(math.Pi*d)), 2/math.Pi*math.Sin(math.Pi*d/2)
		} else {
			seen = append(seen, d)
		}
		square += d * d
	}
	switch {
	case g.name == "none":
		seen = slices.Concat(x[:g.Dims()], pose)
	case g.Rotates():
		seen = g.turn(pose, seen, -1)
	}
	return seen, square
}

// pair returns the sender's position and axes in the receiver's frame, coordinate by coordinate.
func (g plainGroup) pair(receiver, sender []float64) (edge []float64) {
	offset, _ := g.relative(receiver, sender)
	for i, v := range offset {
		edge = append(edge, v)
		for k := 0; k < g.Dims() && g.Rotates(); k++ {
			axis := make([]float64, g.Dims())
			axis[k] = 1
			edge = append(edge, g.turn(receiver, g.turn(sender, axis, 1), -1)[i])
		}
	}
	return edge
}

// silu is x / (1 + exp(-x)).
func silu(x float64) float64 { return x / (1 + math.Exp(-x)) }

// softmax returns exp(x), scaled to sum to 1.
func softmax(x []float64) []float64 {
	total := floats.LogSumExp(x)
	return graphtest.Map(x, func(v float64) float64 { return math.Exp(v - total) })
}

func part(x []float64, i, parts int) []float64 { return x[i*len(x)/parts:][:len(x)/parts] }

// plainField is equation 3 as the paper writes it, with a query for each point and latent.
func plainField(g plainGroup, f Field, v graphtest.Values, poses, appearances [][]float64, x []float64) []float64 {
	linear := func(name string, row, rows int, a []float64) []float64 {
		return graphtest.Affine(a, part(v.Weight(name+"/weight"), row, rows), part(v.Weight(name+"/bias"), row, rows))
	}
	scale, y := 1/math.Sqrt(float64(f.Hidden)), slices.Clone(v.Weight("mix_bias"))
	for head := range f.Heads {
		logits, features := make([]float64, len(poses)), make([][]float64, len(poses))
		for i, pose := range poses {
			seen, square := g.relative(pose, x)
			floats.Scale(f.Frequency, seen)
			features[i] = graphtest.Map(v.Dense("siren", seen), math.Sin)
			query := graphtest.Affine(features[i], part(v.Weight("query"), head, f.Heads), nil)
			logits[i] = scale * floats.Dot(query, linear("key", head, f.Heads, appearances[i]))
			if f.Window > 0 {
				logits[i] -= square / (f.Window * f.Window)
			}
		}
		attended := make([]float64, f.Hidden)
		for i, share := range softmax(logits) {
			floats.AddScaled(attended, share, linear("value", head, f.Heads, appearances[i]))
			for row, rows := head, f.Terms*f.Heads; row < rows; row += f.Heads {
				gate := scale * floats.Dot(features[i], linear("gate", row, rows, appearances[i]))
				floats.AddScaled(y, share*gate, linear("term", row, rows, appearances[i]))
			}
		}
		floats.Add(y, graphtest.Affine(attended, part(v.Weight("mix"), head, f.Heads), nil))
	}
	out := slices.Clone(v.Weight("readout_bias"))
	for c := range out {
		out[c] += floats.Dot(graphtest.Map(y, graphtest.GELU), part(v.Weight("readout"), c, f.Channels))
	}
	return out
}

func checkField(t *testing.T, g plainGroup, f Field, groups, clouds, states, latents, count int) {
	t.Helper()
	const width = 5
	points := make([]float32, groups*g.Dims()*count)
	graphs.Uniform(1)(graphs.Random(1, "points", 0), points)
	f.Group = g.Group
	graphtest.Check(t, graphtest.Case{
		Inputs: [][]int{{clouds, latents, g.PoseSize()}, {states, latents, width}},
		Build: func(s graphs.Scope, in []graphs.Node) graphs.Node {
			return f.Apply(s, in[0], in[1], s.Constant(points, groups, g.Dims(), count))
		},
		Oracle: func(v graphtest.Values) []float64 {
			y := make([]float64, states*f.Channels*count)
			for n := range states * count {
				state, p, x := n/count, n%count, make([]float64, g.Dims())
				for axis := range x {
					x[axis] = float64(points[(state*groups/states*g.Dims()+axis)*count+p])
				}
				poses := slices.Collect(slices.Chunk(part(v.In[0], state*clouds/states, clouds), g.PoseSize()))
				for c, value := range plainField(g, f, v, poses, slices.Collect(slices.Chunk(part(v.In[1], state, states), width)), x) {
					y[(state*f.Channels+c)*count+p] = value
				}
			}
			return y
		},
	})
}

func TestFoldedFieldEqualsEquation3(t *testing.T) {
	eachGroup(t, func(t *testing.T, g plainGroup) {
		paper := Field{Attention: Attention{Hidden: 7, Frequency: 1.5, Heads: 2}, Channels: 1}
		checkField(t, g, paper, 1, 2, 2, 3, 5)
		later := Field{Attention: Attention{Hidden: 5, Frequency: 1, Heads: 3, Window: 1.3}, Terms: 2, Channels: 2}
		checkField(t, g, later, 2, 4, 4, 2, 3)
		if g.name == "se2" {
			checkField(t, g, later, 2, 2, 6, 2, 3) // shared poses
			later.Hidden, later.Heads, later.Terms = 41, 1, 1
			checkField(t, g, later, 1, 1, 1, 2, 139) // more than one tile each way
		}
	})
}

func TestEGNNMatchesItsOracle(t *testing.T) {
	const batch, nodes, width, hidden = 2, 3, 4, 5
	eachGroup(t, func(t *testing.T, g plainGroup) {
		size := g.PoseSize()
		rates := func(v graphtest.Values, state [][]float64) (y []float64) {
			for _, own := range state {
				h, mean := v.Dense("embed", own[size:]), make([]float64, hidden)
				for _, other := range state {
					first := graphtest.Affine(g.pair(own[:size], other[:size]), v.Weight("layer0/edge"), v.Dense("layer0/ends", h)[:hidden])
					floats.Add(first, v.Dense("layer0/ends", v.Dense("embed", other[size:]))[hidden:])
					floats.AddScaled(mean, 1.0/nodes, graphtest.Map(v.Dense("layer0/message", graphtest.Map(first, silu)), silu))
				}
				floats.Add(h, v.Dense("layer0/change", graphtest.Map(v.Dense("layer0/node", slices.Concat(h, mean)), silu)))
				rate := v.Dense("rates", h)
				if g.Rotates() {
					copy(rate, g.turn(own, rate, 1))
				}
				if g.name == "se3" {
					q := quat.Mul(quaternion(own[3:]), quat.Scale(0.5, quaternion([]float64{0, rate[3], rate[4], rate[5]})))
					rate = slices.Replace(rate, 3, 6, q.Real, q.Imag, q.Jmag, q.Kmag)
				}
				y = append(y, rate...)
			}
			return y
		}
		graphtest.Check(t, graphtest.Case{
			Inputs: [][]int{{batch, nodes, size + width}},
			Build: func(s graphs.Scope, in []graphs.Node) graphs.Node {
				return EGNN{Group: g.Group, Hidden: hidden, Layers: 1}.Field(s, nil)(in[0], nil)
			},
			Oracle: func(v graphtest.Values) (y []float64) {
				for sample := range slices.Chunk(v.In[0], nodes*(size+width)) {
					y = append(y, rates(v, slices.Collect(slices.Chunk(sample, size+width)))...)
				}
				return y
			},
		})
	})
}

func TestConvolve(t *testing.T) {
	const batch, nodes, width = 2, 3, 71
	graphtest.Check(t, graphtest.Case{
		Inputs: [][]int{{nodes, nodes, width}, {batch, nodes, width}},
		Build:  func(_ graphs.Scope, in []graphs.Node) graphs.Node { return convolve(in[0], in[1]) },
		Oracle: func(v graphtest.Values) []float64 {
			y := make([]float64, batch*nodes*width)
			for n := range y {
				b, i, c := n/width/nodes, n/width%nodes, n%width
				for j := range nodes {
					y[n] += v.In[0][(i*nodes+j)*width+c] * v.In[1][(b*nodes+j)*width+c]
				}
			}
			return y
		},
	})
}
