package score_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/datasets"
	"github.com/fieldcast/fieldcast/experiments/internal/toytest"
	"github.com/fieldcast/fieldcast/experiments/models"
	"github.com/fieldcast/fieldcast/experiments/score"
)

// noise returns 3 trajectories of 5 points and 2 channels, whose size differs by trajectory, frame and channel.
func noise(frames int) *datasets.Set {
	random := rand.New(rand.NewPCG(1, 2))
	set := &datasets.Set{Layout: datasets.Layout{Axes: []datasets.Axis{{Max: 5}}, Fields: []datasets.Field{{Name: "u"}, {Name: "v"}}}}
	for n := range 3 {
		t := datasets.Trajectory{Points: []float32{0, 1, 2, 3, 4}}
		for k := range frames {
			t.Times = append(t.Times, float64(k))
			for i := range 10 {
				t.Values = append(t.Values, float32(random.NormFloat64())*float32((1+n)*(1+k%7)*(1+9*(i%2))))
			}
		}
		set.Trajectories = append(set.Trajectories, t)
	}
	return set
}

// drifting returns a model that adds the time since the first frame that it saw to the last, times a rate.
func drifting(set *datasets.Set, history int, rate float32) score.Subject {
	model := toytest.Formula{Values: func(r models.Request) (values []float32) {
		for _, time := range r.Times {
			for _, v := range r.Seen.Frame(history - 1) {
				values = append(values, v+rate*float32(time-r.Seen.Times[0]))
			}
		}
		return values
	}}
	return score.Subject{Model: model, Task: models.Task{Layout: set.Layout, Frames: 4, History: history}}
}

// plainError is ‖forecast - truth‖/‖truth‖ of one channel over the frames from first to last, for a model that
// drifts at a rate of 1 and saw the frames from oldest to newest.
func plainError(t datasets.Trajectory, channel, oldest, newest, first, last int) float64 {
	var misses, squares float64
	for k := first; k <= last; k++ {
		for p := range 5 {
			truth := float64(t.Values[k*10+p*2+channel])
			misses += math.Pow(float64(t.Values[newest*10+p*2+channel])+float64(k-oldest)-truth, 2)
			squares += truth * truth
		}
	}
	return math.Sqrt(misses) / math.Sqrt(squares)
}

func onlyRow(t *testing.T, protocol string, subject score.Subject, set *datasets.Set) score.Row {
	t.Helper()
	rows, err := score.Split(t.Context(), subject, "test", set, score.Settings{Protocol: protocol, Observed: []float64{1}, Channels: true})
	if err != nil || len(rows) != 1 || len(rows[0].Channels) != 2 {
		t.Fatal(rows, err)
	}
	return rows[0]
}

func TestAPEBenchMatchesItsDefinition(t *testing.T) {
	for frames, scored := range map[int]int{8: 7, 101: 100, 120: 100} {
		set, want := noise(frames), 1.0
		for k := 1; k <= scored; k++ {
			mean := 0.0
			for _, trajectory := range set.Trajectories {
				mean += (plainError(trajectory, 0, 0, 0, k, k) + plainError(trajectory, 1, 0, 0, k, k)) / 6
			}
			want *= math.Pow(mean, 1/float64(scored))
		}
		if row := onlyRow(t, "apebench", drifting(set, 1, 1), set); !(math.Abs(row.Value()/want-1) < 1e-6) || len(row.ByFrame) != scored {
			t.Errorf("%d frames: got %g over %d, want %g over %d", frames, row.Value(), len(row.ByFrame), want, scored)
		}
	}
}

func TestRelativeL2MatchesItsDefinition(t *testing.T) {
	for _, history := range []int{1, 3, 10} {
		set, want := noise(23), 0.0
		for _, trajectory := range set.Trajectories {
			for channel := range 2 {
				want += plainError(trajectory, channel, 10-history, 9, 10, 22) / 6
			}
		}
		if got := onlyRow(t, "relative-l2", drifting(set, history, 1), set).Value(); !(math.Abs(got/want-1) < 1e-6) {
			t.Errorf("a history of %d: got %g, want %g", history, got, want)
		}
	}
}

func TestRelativeL2RefusesWhatItCannotPose(t *testing.T) {
	for key, c := range map[string]struct{ frames, history int }{"data.frames": {10, 1}, "data.history": {20, 11}} {
		set := noise(c.frames)
		_, err := score.Split(t.Context(), drifting(set, c.history, 1), "test", set, score.Settings{Protocol: "relative-l2", Observed: []float64{1}})
		if err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("got the error %v, want one about %s", err, key)
		}
	}
}

func TestABlowUpScoresAsInfinite(t *testing.T) {
	set := noise(12)
	for _, protocol := range []string{"apebench", "relative-l2"} {
		for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
			subject := drifting(set, 1, 1)
			sound := subject.Model
			subject.Model = toytest.Formula{Values: func(r models.Request) []float32 {
				f, _ := sound.Forecast([]models.Request{r})
				return slices.Replace(f[0].Values, len(f[0].Values)-1, len(f[0].Values), float32(bad))
			}}
			var back score.Row
			text, err := json.Marshal(onlyRow(t, protocol, subject, set))
			if err != nil || json.Unmarshal(text, &back) != nil || !math.IsInf(back.Value(), 1) {
				t.Errorf("%s with one value of %g: stored %s (%v)", protocol, bad, text, err)
			}
		}
	}
}
