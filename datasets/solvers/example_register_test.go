package solvers_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/datasets/solvers"
)

type decayConstants struct {
	Rate float64 `json:"rate" validate:"min=0,max=10" doc:"how fast the field decays"`
}

// describeDecay describes du/dt = -rate·u on a ring, from uniform noise.
func describeDecay(s solvers.Settings, c decayConstants) solvers.PDE {
	return solvers.PDE{
		Layout: datasets.Layout{
			Axes:       []datasets.Axis{{Name: "x", Max: 1, Periodic: true}},
			Fields:     []datasets.Field{{Name: "u"}},
			Symmetries: []datasets.Symmetry{{Shift: []float64{1}, Continuous: true}},
		},
		Solve: func(_ context.Context, batch []solvers.Job) error {
			job := batch[0]
			for i := range job.Frames[0] {
				if job.Random != nil {
					job.Frames[0][i] = job.Random.Float32() * float32(math.Exp(-c.Rate*s.WarmUp))
				}
				for k := 1; k < len(job.Frames); k++ {
					job.Frames[k][i] = job.Frames[k-1][i] * float32(math.Exp(-c.Rate*s.FrameTime))
				}
			}
			return nil
		},
	}
}

func init() {
	solvers.Register(solvers.Settings{Name: "decay", Grid: []int{32}, Frames: 8, FrameTime: 0.5}, decayConstants{Rate: 1}, describeDecay)
}

func ExampleRegister() {
	settings, err := solvers.Defaults("decay")
	if err != nil {
		log.Fatal(err)
	}
	if err := json.Unmarshal([]byte(`{"rate": 2}`), settings.Constants); err != nil { // data.rate=2 in a config
		log.Fatal(err)
	}
	set, err := solvers.Request{Settings: settings, Split: solvers.Train, Count: 1}.Generate(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", set.Trajectories[0].Frame(1)[0]/set.Trajectories[0].Frame(0)[0])
	// Output: 0.368
}
