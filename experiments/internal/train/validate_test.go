package train

import (
	"math"
	"testing"

	"github.com/fieldcast/fieldcast/experiments/internal/checkpoint"
	"github.com/fieldcast/fieldcast/experiments/score"
)

func TestOnlyPartingErrorsAreOverfitting(t *testing.T) {
	inf, nan := score.Number(math.Inf(1)), score.Number(math.NaN())
	for name, c := range map[string]struct {
		train, validation []score.Number
		best              int
		overfits          bool
	}{
		"parting":        {[]score.Number{9, 4, 3, 2, 2, 1, 1}, []score.Number{9, 5, 6, 6, 7, 7, 8}, 1, true},
		"too soon":       {[]score.Number{9, 4, 3, 2, 2, 1}, []score.Number{9, 5, 6, 6, 7, 7}, 1, false},
		"a plateau":      {[]score.Number{9, 4, 3, 2, 2, 1, 1}, []score.Number{9, 5, 5.1, 6, 5.1, 5.2, 5.1}, 1, false},
		"unstable":       {[]score.Number{9, 4, 3, 2, 2, 1, 1}, []score.Number{9, 5, 6, 90, 7, inf, 8}, 1, false},
		"both waver":     {[]score.Number{9, 4, 7, 5, 9, 6, 8}, []score.Number{9, 5, 8, 6, 9, 7, 9}, 1, false},
		"always blow up": {[]score.Number{9, 4, 3, 2, 2, 1, 1}, []score.Number{inf, nan, inf, nan, inf, inf, nan}, 6, false},
	} {
		var checks []checkpoint.Check
		for i := range c.train {
			checks = append(checks, checkpoint.Check{Step: i, Train: c.train[i], Validation: c.validation[i]})
		}
		if overfits(checks, 100) {
			t.Errorf("%s: stopped in the first steps of a long training", name)
		}
		if best(checks) != c.best || overfits(checks, 10) != c.overfits {
			t.Errorf("%s: the best is %d and overfits is %t, want %d and %t", name, best(checks), overfits(checks, 10), c.best, c.overfits)
		}
	}
}
