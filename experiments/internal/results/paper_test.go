package results

import (
	"testing"

	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/keys"
	"github.com/fieldcast/fieldcast/experiments/score"
)

func TestThePaperStandsOnlyBesideItsOwnProblem(t *testing.T) {
	c, err := config.Load("navier-stokes")
	if err != nil {
		t.Fatal(err)
	}
	results := Results{
		Settings: keys.Of(&c).Values(), Models: []Trained{{Name: "enf"}},
		Rows: []score.Row{{Model: "enf", Observed: 0.05, Split: "test", Window: "out", MSE: 2.369e-2}},
	}
	rows := results.errorTable().Rows
	if len(rows) != 4 || rows[0][2].String() != "2.369e-02 (0.1x)" || rows[3][0].Text != "enf (paper)" || rows[3][2].Text != "2.369e-01" {
		t.Errorf("got the table %v", rows)
	}
	if results.Settings["data.viscosity"] = "0.01"; len(results.errorTable().Rows) != 1 {
		t.Error("the paper's rows stand beside another viscosity")
	}
}
