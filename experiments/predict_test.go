package experiments

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/experiments/internal/toytest"
)

// writeForced saves a wave on 16 points with a forcing of the given strength. The wave is known in the first
// seen frames, at every stride-th point.
func writeForced(t *testing.T, frames, seen, stride int, strength float64) string {
	t.Helper()
	var text strings.Builder
	text.WriteString("t,x,u,heat\n")
	for k := range frames {
		heat := math.Sin(float64(k))
		if k >= seen {
			heat *= strength
		}
		for x := range 16 {
			u := ""
			if k < seen && x%stride == 0 {
				u = fmt.Sprint(math.Sin(0.4*float64(x) - 0.3*float64(k)))
			}
			fmt.Fprintf(&text, "%d,%d,%s,%g\n", k, x, u, heat)
		}
	}
	return toytest.WriteText(t, "forced.csv", text.String())
}

func TestPredictPassesOnForcingAndEarlierReadings(t *testing.T) {
	run, _ := mustRun(t, recordConfig(t, writeForced(t, 40, 40, 1, 1), "data.known=heat", "enf-plus.steps=20", "enf-plus.latents=4"), t.TempDir())
	predict := func(path string, window int) ([]float32, error) {
		set, err := Lab{}.Predict(t.Context(), run, Query{Input: formats.Options{Path: path}, Model: "enf-plus", Times: []float64{2}, Window: window})
		if err != nil {
			return nil, err
		}
		return set.Trajectories[0].Values, nil
	}
	mustPredict := func(path string, window int) []float32 {
		values, err := predict(path, window)
		if err != nil {
			t.Fatal(err)
		}
		return values
	}
	whole, sparse := writeForced(t, 10, 8, 1, 1), writeForced(t, 10, 8, 4, 1)
	if slices.Equal(mustPredict(whole, 0), mustPredict(writeForced(t, 10, 8, 1, -1), 0)) {
		t.Error("the forcing after the last frame seen changes nothing")
	}
	if !slices.Equal(mustPredict(whole, 0), mustPredict(whole, 1)) {
		t.Error("a whole frame does not stand alone")
	}
	if got := mustPredict(sparse, 0); !slices.Equal(got, mustPredict(sparse, 5)) || slices.Equal(got, mustPredict(sparse, 1)) {
		t.Error("sparse readings do not start from a window of 5 frames")
	}
	_, err := predict(writeForced(t, 9, 8, 1, 1), 0)
	toytest.WantError(t, err, "heat is given from 0 to 8")
}

// writeSensors saves a wave that 12 sensors read once a frame. Each reads lag frames after its neighbour.
func writeSensors(t *testing.T, frames int, lag float64, place func(sensor float64) float64) string {
	t.Helper()
	var text strings.Builder
	text.WriteString("t,x,u\n")
	for k := range frames {
		for sensor := range 12 {
			time, x := float64(k)+lag*float64(sensor), place(float64(sensor))
			fmt.Fprintf(&text, "%g,%g,%g\n", time, x, math.Sin(0.4*x-0.3*time))
		}
	}
	return toytest.WriteText(t, "sensors.csv", text.String())
}

func TestPredictAssimilatesStaggeredSensors(t *testing.T) {
	for name, place := range map[string]func(float64) float64{
		"grid":      func(sensor float64) float64 { return sensor },
		"scattered": func(sensor float64) float64 { return sensor + 0.3*math.Sin(sensor) },
	} {
		t.Run(name, func(t *testing.T) {
			run, _ := mustRun(t, recordConfig(t, writeSensors(t, 40, 0, place), "data.history=1", "enf-plus.steps=20", "enf-plus.latents=4"), t.TempDir())
			staggered := formats.Options{Path: writeSensors(t, 2, 1.0/12, place)}
			forecast := func(window int) []float32 {
				set, err := Lab{}.Predict(t.Context(), run, Query{Input: staggered, Model: "enf-plus", Times: []float64{0}, Window: window})
				if err != nil {
					t.Fatal(err)
				}
				return set.Trajectories[0].Values
			}
			if !slices.Equal(forecast(0), forecast(5)) {
				t.Error("staggered readings do not start from a window of 5 frames")
			}
			// Either of these would start from the one sensor that read last.
			for _, q := range []Query{{Input: staggered, Model: "enf-plus", Window: 1}, {Input: staggered, Model: "persistence"}} {
				_, err := Lab{}.Predict(t.Context(), run, q)
				toytest.WantError(t, err, "do not read at the same times")
			}
		})
	}
}
