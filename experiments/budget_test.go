package experiments

import (
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/experiments/internal/toytest"
)

func TestBudgetIsSpentOnceAndSizesSuitTheData(t *testing.T) {
	path, dir := toytest.WriteReadings(t, 3), t.TempDir()
	compare := func(overrides ...string) (*Results, string, error) {
		var log strings.Builder
		c := toytest.Custom(t, path, append([]string{"models=enf-plus", "enf-plus.latents=4", "enf-plus.points=32"}, overrides...)...)
		results, err := Lab{Log: &log}.Compare(t.Context(), c, dir)
		return results, log.String(), err
	}
	first, log, err := compare("train.budget=50ms")
	if err != nil {
		t.Fatal(err)
	}
	if want := "expect " + first.Settings["enf-plus.steps"] + " steps"; !strings.Contains(log, want) {
		t.Errorf("no %q in\n%s", want, log)
	}
	for key, want := range map[string]string{"latents": "4", "points": "32", "width": "8", "window": "0.8"} {
		if got := first.Settings["enf-plus."+key]; got != want {
			t.Errorf("enf-plus.%s is %s, want %s", key, got, want)
		}
	}

	again, log, err := compare("train.budget=50ms")
	if err != nil || strings.Contains(log, "expect") || again.Models[0].Progress != first.Models[0].Progress {
		t.Errorf("the second run did not keep the steps of the first: %v\n%s", err, log)
	}
	_, _, err = compare("train.budget=1h")
	toytest.WantError(t, err, "train.budget=50ms, not 1h")
}

func TestStepsReplaceTheBudget(t *testing.T) {
	if c := toytest.Custom(t, "u.npy", "enf-plus.steps=7"); c.Train.Budget != 0 {
		t.Errorf("the budget is still %s", c.Train.Budget)
	}
}

func TestARunKeepsTheSizesThatItChose(t *testing.T) {
	path, dir := toytest.WriteReadings(t, 3), t.TempDir()
	compare := func(overrides ...string) (*Results, error) {
		return Lab{}.Compare(t.Context(), toytest.Custom(t, path, append(overrides, "models=toy")...), dir)
	}
	for range 2 {
		found, err := compare()
		if err != nil || found.Settings["toy.size"] != "2" {
			t.Fatalf("got %v (%v), want the size 2", found, err)
		}
		toytest.ExtraSize = 1 // as if a later release chose otherwise
		defer func() { toytest.ExtraSize = 0 }()
	}
	_, err := compare("toy.size=3")
	toytest.WantError(t, err, "toy.size=2, not 3")
}
