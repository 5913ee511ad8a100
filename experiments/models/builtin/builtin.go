// Package builtin registers every model that comes with fieldcast. Import it for that effect alone.
package builtin

import (
	_ "github.com/fieldcast/fieldcast/experiments/models/baseline" // the baselines
	_ "github.com/fieldcast/fieldcast/experiments/models/dino"     // dino
	_ "github.com/fieldcast/fieldcast/experiments/models/enf"      // enf
	_ "github.com/fieldcast/fieldcast/experiments/models/enfplus"  // enf-plus
	_ "github.com/fieldcast/fieldcast/experiments/models/grid"     // resnet, fno and their Clifford forms
)
