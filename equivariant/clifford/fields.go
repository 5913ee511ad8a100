package clifford

import (
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/kernels"
	"github.com/fieldcast/fieldcast/layers"
)

// A Kind says how a physical field turns with space.
type Kind bool

// A Scalar takes one number at a point, and a Vector one for each generator.
const (
	Scalar Kind = false
	Vector Kind = true
)

// A Packing puts physical fields into the blades of as few multivectors as will hold them. Each
// multivector takes a scalar and a vector. In three dimensions it takes a second vector as its dual,
// which packs an electric and a magnetic field as E + B·e123.
type Packing struct {
	Algebra Algebra
	Fields  []Kind
}

// A slot is where one number of a point goes.
type slot struct {
	channel int
	blade   Blade
	sign    float64
}

// slots returns a slot for each number of the fields, and how many multivectors they take.
func (p Packing) slots() (slots []slot, channels int) {
	a, scalars, vectors := p.Algebra, 0, 0
	factors := []Blade{0}
	if a.generators() == 3 {
		factors = append(factors, a.Pseudoscalar())
	}
	for _, kind := range p.Fields {
		if kind == Scalar {
			slots = append(slots, slot{scalars, 0, 1})
			scalars++
			continue
		}
		for axis := range a.generators() {
			blade, sign := a.Times(a.Generator(axis), factors[vectors%len(factors)])
			slots = append(slots, slot{vectors / len(factors), blade, sign})
		}
		vectors++
	}
	return slots, max(scalars, (vectors+len(factors)-1)/len(factors))
}

// Channels returns the number of multivectors that the fields take.
func (p Packing) Channels() int {
	_, channels := p.slots()
	return channels
}

// matrix returns the map from so many frames of the fields to [blade × frame × channel].
func (p Packing) matrix(s graphs.Scope, frames int) graphs.Node {
	slots, channels := p.slots()
	cols := p.Algebra.Blades() * frames * channels
	matrix := make([]float32, frames*len(slots)*cols)
	for row := range frames * len(slots) {
		frame, to := row/len(slots), slots[row%len(slots)]
		matrix[row*cols+(int(to.blade)*frames+frame)*channels+to.channel] = float32(to.sign)
	}
	return s.Constant(matrix, frames*len(slots), cols)
}

// Pack turns frames of the fields, [..., frame, number], into multivectors [..., blade, frame × channel].
func (p Packing) Pack(s graphs.Scope, x graphs.Node) graphs.Node {
	points := graphs.Shape(x)[:x.Dims()-2]
	packed := layers.Affine(graphs.Reshape(x, kernels.Size(points), -1), p.matrix(s, graphs.Dim(x, -2)), nil, nil)
	return graphs.Reshape(packed, append(points, p.Algebra.Blades(), -1)...)
}

// Unpack reads one frame of the fields, [..., number], from [..., blade, channel]. It drops the other blades.
func (p Packing) Unpack(s graphs.Scope, x graphs.Node) graphs.Node {
	points := graphs.Shape(x)[:x.Dims()-2]
	return graphs.MatMulT(graphs.Reshape(x, append(points, -1)...), p.matrix(s, 1))
}
