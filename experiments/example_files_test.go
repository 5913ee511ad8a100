package experiments_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/experiments"
	"github.com/fieldcast/fieldcast/experiments/config"
)

// From a file to a forecast: read it, train on it, and predict on a finer grid at other times.
func Example_yourData() {
	const path = "../datasets/formats/testdata/fields.npz"
	ctx, lab, dir := context.Background(), experiments.Lab{}, must(os.MkdirTemp("", "flow"))
	defer os.RemoveAll(dir)

	data := must(formats.Load(formats.Options{Path: path}))
	fmt.Println(len(data.Trajectories), "trajectories of", formats.Describe(data.Layout))

	c := must(config.Load("custom", "data.path="+path, "train.budget=200ms"))
	results := must(lab.Compare(ctx, c, dir))
	fmt.Println("trained", results.Models[0].Name)

	forecast := must(lab.Predict(ctx, must(experiments.Open(dir)), experiments.Query{
		Input: formats.Options{Path: path},
		Times: []float64{0, 0.25, 0.5},
		Grid:  []int{32, 40},
	}))
	fmt.Println(formats.Shape(forecast))
	// Output:
	// 2 trajectories of u, vx+vy on a grid of 4x5
	// trained enf-plus
	// [2 3 32 40 3] NTXYC
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
