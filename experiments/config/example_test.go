package config_test

import (
	"fmt"

	"github.com/fieldcast/fieldcast/experiments/config"
)

func ExampleLoad() {
	c, err := config.Load("navier-stokes", "data.train=512")
	fmt.Println(c.Data.Train, c.Data.Viscosity, err)

	_, err = config.Load("navier-stokes", "data.train=many")
	fmt.Println(err)
	// Output:
	// 512 0.001 <nil>
	// data.train=many: give a whole number
}
