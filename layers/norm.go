package layers

import (
	"cmp"
	"math/rand/v2"

	"github.com/fieldcast/fieldcast/graphs"
)

// GroupNorm whitens a field [batch, grid..., component, channel]. A real field has one component, and a
// field of multivectors one for each blade. In each sample, it pools the vectors v of each group of
// channels over the grid and returns
//
//	weight·L⁻¹(v - μ) + bias        L·Lᵀ = V + (Epsilon·max(V) + 1e-10)·Id
//
// where μ is their mean, V their covariance and L lower triangular.
// The weight is [group, component, component] and the bias [group, component].
type GroupNorm struct {
	Size    int     // channels in a group; 0 stands for all
	Epsilon float64 // 0 stands for 1e-5

	// Isotropic divides every component by one spread and has no weight or bias. That does not whiten,
	// but it commutes with turning the components.
	Isotropic bool
}

// Apply adds the layer to a graph.
func (l GroupNorm) Apply(s graphs.Scope, x graphs.Node) graphs.Node {
	channels := graphs.Dim(x, -1)
	size := cmp.Or(l.Size, channels)
	graphs.Require(size > 0 && channels%size == 0, "%d channels do not form groups of %d", channels, size)
	return (&norm{samples: graphs.Dim(x, 0), groups: channels / size, epsilon: l.Epsilon, isotropic: l.Isotropic}).apply(s, x)
}

// BatchNorm is [GroupNorm] with a pool for each channel that spans the whole batch.
type BatchNorm struct {
	Epsilon float64 // 0 stands for 1e-5

	// Running, unless nil, follows the pools' moments: each run moves it by Momentum of the way.
	// Plans that run at the same time may share it only if they are Frozen.
	Running  *Moments
	Momentum float64 // 0 stands for 0.1
	Frozen   bool    // whiten by Running, and leave it as it is
}

// Moments holds a mean [channel, component] and a covariance [channel, component, component].
type Moments struct{ Mean, Covariance *graphs.Tensor }

// NewMoments returns the moments of white noise, in tensors whose names start with name.
func NewMoments(name string, components, channels int) *Moments {
	m := &Moments{graphs.NewTensor(name+"/mean", channels, components), graphs.NewTensor(name+"/covariance", channels, components, components)}
	identities(components)(nil, m.Covariance.Data)
	return m
}

// Apply adds the layer to a graph.
func (l BatchNorm) Apply(s graphs.Scope, x graphs.Node) graphs.Node {
	components, channels := graphs.Dim(x, -2), graphs.Dim(x, -1)
	graphs.Require(l.Running != nil || !l.Frozen, "a frozen batch norm needs running moments")
	graphs.Require(l.Running == nil || l.Running.Mean.Shape[0] == channels && l.Running.Mean.Shape[1] == components,
		"the running moments of a batch norm do not suit the shape %v", graphs.Shape(x))
	n := &norm{samples: 1, groups: channels, epsilon: l.Epsilon, running: l.Running, momentum: cmp.Or(l.Momentum, 0.1), frozen: l.Frozen}
	return n.apply(s, x)
}

// identities is the Init that puts ones on the diagonal of each n×n matrix.
func identities(n int) graphs.Init {
	return func(_ *rand.Rand, data []float32) {
		for row := range len(data) / n {
			data[row*n+row%n] = 1
		}
	}
}
