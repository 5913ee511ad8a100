package clifford_test

import (
	"fmt"
	"log"

	"github.com/fieldcast/fieldcast/equivariant/clifford"
	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/layers"
)

func ExampleAlgebra_Times() {
	a, err := clifford.New(3, 0)
	if err != nil {
		log.Fatal(err)
	}
	for axis := range 3 {
		dual, sign := a.Times(a.Generator(axis), a.Pseudoscalar())
		fmt.Printf("the dual of %s is %+g %s\n", a.Name(a.Generator(axis)), sign, a.Name(dual))
	}
	// Output:
	// the dual of e1 is +1 e23
	// the dual of e2 is -1 e13
	// the dual of e3 is +1 e12
}

// Two frames of smoke and its velocity go through a Clifford convolution, and one frame comes out.
func Example() {
	plane, weights := clifford.Euclidean(2), graphs.NewWeights(0)
	fields := clifford.Packing{Algebra: plane, Fields: []clifford.Kind{clifford.Scalar, clifford.Vector}}
	plan, _, err := graphs.Compile(weights, func(s graphs.Scope) []float32 {
		x := fields.Pack(s, s.Input(1, 50, 70, 2, 3).Node)
		h := clifford.Conv{Algebra: plane, Width: 8, Windows: layers.Centred(3, 1, true, false)}.Apply(s.In("conv"), x)
		y := fields.Unpack(s, clifford.Linear{Algebra: plane, Width: fields.Channels()}.Apply(s.In("head"), h))
		fmt.Println(graphs.Shape(x), graphs.Shape(h), graphs.Shape(y))
		return s.Output(y)
	})
	if err != nil {
		log.Fatal(err)
	}
	plan.Run()
	fmt.Println(weights.Count(), "parameters")
	// Output:
	// [1 50 70 4 2] [1 50 70 4 8] [1 50 70 3]
	// 644 parameters
}
