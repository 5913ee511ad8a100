package solvers_test

import (
	"context"
	"fmt"
	"log"

	"github.com/fieldcast/fieldcast/datasets/solvers"
)

func Example() {
	settings, err := solvers.Defaults("smoke")
	if err != nil {
		log.Fatal(err)
	}
	settings.Grid = []int{32, 48}
	set, err := solvers.Request{Settings: settings, Split: solvers.Train, Count: 2, Frames: 3}.Generate(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(set.Fields, set.Trajectories[1].Times, len(set.Trajectories[1].Frame(0)))
	// Output: [{smoke false} {velocity true}] [0 1.5 3] 4608
}
