package layers_test

import (
	"fmt"
	"log"
	"math"

	"gorgonia.org/gorgonia"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/layers"
)

// A new model from fused layers and a stock Gorgonia op, trained on two workers to fit y = x².
func Example() {
	const batch, steps = 32, 500
	type ports struct{ x, y graphs.Port }
	model := func(s graphs.Scope, share graphs.Share) ports {
		p := ports{s.Input(share.Count, 1), s.Input(share.Count, 1)}
		h := layers.Siren{Width: 16, Frequency: 2}.Apply(s.In("waves"), p.x.Node)
		h = graphs.Must(gorgonia.Tanh(h))
		s.Minimise(graphs.MeanSquare(graphs.Sub(layers.Dense{Width: 1}.Apply(s.In("out"), h), p.y.Node)))
		return p
	}
	trainer, err := graphs.NewTrainer(graphs.NewOptimiser("adam", graphs.NewWeights(1), graphs.AdamW{}), batch, 2, model)
	if err != nil {
		log.Fatal(err)
	}
	loss := math.Inf(1)
	for step := range steps {
		loss = trainer.Step(0.03*graphs.Cosine(step, steps), func(share graphs.Share, p ports) {
			for i := range share.Count {
				x := 2*float32(share.First+i)/batch - 1
				p.x.Data[i], p.y.Data[i] = x, x*x
			}
		})
	}
	fmt.Println("mean square error below 0.001:", loss < 0.001)
	// Output: mean square error below 0.001: true
}
