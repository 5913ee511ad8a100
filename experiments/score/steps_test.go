package score

import (
	"math"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/models"
	_ "github.com/fieldcast/fieldcast/experiments/models/baseline"
)

func TestStepsScoreOnlyUnseenFrames(t *testing.T) {
	// At one point, a scalar grows as k² and a vector as 2k, over nine frames.
	track := datasets.Trajectory{Points: []float32{0.5}}
	for k := range 9 {
		track.Times, track.Values = append(track.Times, float64(k)), append(track.Values, float32(k*k), float32(2*k))
	}
	set := &datasets.Set{
		Layout:       datasets.Layout{Axes: []datasets.Axis{{Max: 1}}, Fields: []datasets.Field{{Name: "s"}, {Name: "v", Vector: true}}},
		Trajectories: []datasets.Trajectory{track},
	}
	subject := Subject{Task: models.NewTask(set, 9, 3)}
	subject.Kind, _ = models.Find("persistence")
	subject.Model, _ = subject.Kind.New(subject.Kind.Defaults(), subject.Task)
	rows, err := steps(t.Context(), subject, set, Settings{})
	if err != nil {
		t.Fatal(err)
	}

	// One step leaves from each of frames 2 to 7, and a rollout from frames 2 and 3.
	const step, rollout = (25 + 49 + 81 + 121 + 169 + 225) / 6.0, (25 + 144 + 441 + 1024 + 2025 + 49 + 256 + 729 + 1600 + 3025) / 10.0
	want := map[string]float64{
		"one-step scalar": step, "one-step vector": 4, "one-step ": (step + 4) / 2,
		"rollout scalar": rollout, "rollout vector": 44, "rollout ": (rollout + 44) / 2,
	}
	if len(rows) != len(want) {
		t.Errorf("got %d rows, want %d", len(rows), len(want))
	}
	for _, row := range rows {
		if name := row.Window + " " + row.Part; math.Abs(float64(row.MSE)-want[name]) > 1e-9 {
			t.Errorf("%s: got %v, want %v", name, row.MSE, want[name])
		}
	}

	subject.Task.History = 9
	if _, err := Split(t.Context(), subject, "test", set, Settings{Protocol: "steps"}); err == nil || !strings.Contains(err.Error(), "lower data.history") {
		t.Errorf("with no frame left to score, got the error %v", err)
	}
}
