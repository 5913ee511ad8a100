package equivariant_test

import (
	"errors"
	"fmt"
	"log"
	"math"

	"github.com/fieldcast/fieldcast/equivariant"
	"github.com/fieldcast/fieldcast/graphs"
)

// horizontal is the group of shifts along every axis but the last, for a PDE that varies with height.
// It differs from translation in that layers also see how high a pose is.
type horizontal struct {
	equivariant.Group                   // translation
	none              equivariant.Group // sees absolute positions, and the pose's height last of all
}

func (g horizontal) Views(poses graphs.Node) graphs.Node {
	absolute := g.none.Views(poses)
	rows := graphs.Dim(absolute, -2)
	return graphs.Concat(-2, g.Group.Views(poses), graphs.Slice(absolute, -2, rows-1, rows))
}

func init() {
	err := equivariant.RegisterGroup("horizontal", func(periodic []bool) (equivariant.Group, error) {
		if periodic[len(periodic)-1] {
			return nil, errors.New("horizontal needs a last axis with a top and a bottom; use translation")
		}
		shifts, err1 := equivariant.NewGroup("translation", periodic)
		none, err2 := equivariant.NewGroup("none", periodic)
		return horizontal{shifts, none}, errors.Join(err1, err2)
	})
	if err != nil {
		log.Fatal(err)
	}
}

// A field under the new group follows a shift along the channel, and notices one across it.
func ExampleRegisterGroup() {
	channel, err := equivariant.NewGroup("horizontal", []bool{true, false})
	if err != nil {
		log.Fatal(err)
	}
	field := equivariant.Field{Attention: equivariant.Attention{Group: channel, Hidden: 32, Frequency: 3, Heads: 2}, Channels: 1}
	under := func(dx, dy float32) float64 {
		plan, value, err := graphs.Compile(graphs.NewWeights(1), func(s graphs.Scope) []float32 {
			poses, point := s.Constant([]float32{dx, dy, 0.5 + dx, dy}, 1, 2, 2), s.Constant([]float32{0.2 + dx, 0.7 + dy}, 1, 2, 1)
			return s.Output(field.Apply(s, poses, s.Constant([]float32{1, -2, 3, 1}, 1, 2, 2), point))
		})
		if err != nil {
			log.Fatal(err)
		}
		plan.Run()
		return float64(value[0])
	}
	fmt.Println(math.Abs(under(0, 0)-under(0.3, 0)) < 1e-5, math.Abs(under(0, 0)-under(0, 0.3)) < 1e-5)
	// Output: true false
}
