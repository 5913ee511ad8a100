package equivariant_test

import (
	"fmt"
	"log"
	"math"
	"slices"

	"github.com/fieldcast/fieldcast/equivariant"
	"github.com/fieldcast/fieldcast/graphs"
)

// Moving the latents and the point by one group element leaves the field's value as it was.
func ExampleField() {
	plane, err := equivariant.NewGroup("se2", []bool{false, false})
	if err != nil {
		log.Fatal(err)
	}
	field := equivariant.Field{Attention: equivariant.Attention{Group: plane, Hidden: 32, Frequency: 3, Heads: 2}, Channels: 1}
	var poses, point graphs.Port
	plan, value, err := graphs.Compile(graphs.NewWeights(1), func(s graphs.Scope) []float32 {
		poses, point = s.Input(1, 2, 3), s.Input(1, 2, 1)
		return s.Output(field.Apply(s, poses.Node, s.Constant([]float32{1, -2, 3, 1}, 1, 2, 2), point.Node))
	})
	if err != nil {
		log.Fatal(err)
	}
	under := func(element ...float32) float64 { // a shift and an angle
		copy(poses.Data, slices.Concat(plane.MovePose(element, []float32{0, 0, 0}), plane.MovePose(element, []float32{0.5, 0, 1})))
		copy(point.Data, plane.MovePoint(element, []float32{0.2, 0.7}))
		plan.Run()
		return float64(value[0])
	}
	fmt.Println(math.Abs(under(0, 0, 0)-under(0.3, -0.4, 2)) < 1e-5)
	// Output: true
}
