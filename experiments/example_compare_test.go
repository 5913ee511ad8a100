package experiments_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/fieldcast/fieldcast/experiments"
	"github.com/fieldcast/fieldcast/experiments/config"
)

func ExampleLab_Compare() {
	dir, err := os.MkdirTemp("", "run")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)

	c, err := config.Load("diffusion", "models=persistence", "data.train=8", "data.test=8", "score.splits=test")
	if err != nil {
		log.Panic(err)
	}
	results, err := experiments.Lab{}.Compare(context.Background(), c, dir)
	if err != nil {
		log.Panic(err)
	}
	for _, row := range results.Rows {
		fmt.Printf("%s, %s: %.3f\n", row.Model, experiments.Column(row), row.MSE)
	}
	// Output:
	// persistence, t_in test: 0.010
	// persistence, t_out test: 0.032
	// mean, t_in test: 0.068
	// mean, t_out test: 0.039
}
