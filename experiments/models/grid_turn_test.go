package models

import (
	"fmt"
	"slices"
	"testing"

	"github.com/fieldcast/fieldcast/graphs"
	"github.com/fieldcast/fieldcast/graphs/graphtest"
)

// cresnet-eq commutes with rotations and not with mirrors, so it checks a turn of cells and vectors independently.
func TestTurnsAreTheRotations(t *testing.T) {
	for dims, want := range map[int]int{1: 1, 2: 4, 3: 24} {
		set, seen := drifting(1, slices.Repeat([]int{5}, dims)...), map[string]bool{}
		model, request := newGrid(t, "cresnet-eq", smallGrids(), set), nextFrames(set.Trajectories[0])
		graphs.Normal(1)(graphs.Random(0, "field", 0), request.Seen.Values)
		still, err := model.Forecast([]Request{request})
		if err != nil {
			t.Fatal(err)
		}
		for draw := range 200 {
			turn := randomTurn(graphs.Random(0, "turn", draw), dims)
			if seen[fmt.Sprint(turn)] {
				continue
			}
			seen[fmt.Sprint(turn)] = true
			turned := func(frames []float32) []float32 {
				frames = slices.Clone(frames)
				for frame := range slices.Chunk(frames, len(frames)/2) {
					turn.apply(frame, set.Layout, 1)
				}
				return frames
			}
			r := request
			r.Seen.Values = turned(r.Seen.Values)
			graphtest.Close(t, fmt.Sprint(turn), askGrid(t, model, r), graphtest.Widen(turned(still[0].Values)), 1e-4)
		}
		if len(seen) != want {
			t.Errorf("%d axes have %d turns, want %d", dims, len(seen), want)
		}
	}
}

func TestTurnsLeaveAnEquivariantLossAlone(t *testing.T) {
	set, settings := drifting(3, 4, 4, 4), smallGrids()
	losses := func(name string) (both []float64) {
		for _, turns := range []bool{false, true} {
			settings.CResNet.Turns, settings.CResNetEq.Turns = turns, turns
			loss, err := newGrid(t, name, settings, set).Train(set, 0)
			if err != nil {
				t.Fatal(err)
			}
			both = append(both, loss)
		}
		return both
	}
	for _, name := range []string{"cresnet", "cresnet-eq"} {
		if both := losses(name); (graphtest.Error(both[:1], both[1:]) < 1e-5) != (name == "cresnet-eq") {
			t.Errorf("without and with turns, %s has the losses %v", name, both)
		}
	}
	if err := settings.CResNet.Check(NewTask(drifting(1, 4, 5), 4, 2)); err == nil {
		t.Error("turns were accepted on an oblong grid")
	}
}
