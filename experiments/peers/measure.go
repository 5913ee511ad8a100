package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/fieldcast/fieldcast/experiments/internal/machine"
)

// A measurement is what a child process, ours or a peer's, prints as JSON.
type measurement struct {
	Wall       float64 `json:"wall_ms"`    // the median step
	CPU        float64 `json:"cpu_ms"`     // over all threads; ours is a mean, as our clock is coarse
	Difference float64 `json:"difference"` // a peer's largest relative one from our losses and gradient
	Version    string  `json:"version"`
	peak       float64 // resident bytes
}

// measure times a step for at least so long, after a warm-up. python/step.py does the same.
func measure(step func() error, span time.Duration) (measurement, error) {
	const warmUp, fewest = 3, 5
	for range warmUp {
		if err := step(); err != nil {
			return measurement{}, err
		}
	}
	var times []float64
	cpu := machine.CPUSeconds()
	for start := time.Now(); len(times) < fewest || time.Since(start) < span; {
		began := time.Now()
		if err := step(); err != nil {
			return measurement{}, err
		}
		times = append(times, time.Since(began).Seconds())
	}
	slices.Sort(times)
	return measurement{Wall: 1e3 * times[len(times)/2], CPU: 1e3 * (machine.CPUSeconds() - cpu) / float64(len(times))}, nil
}

// output runs a program with more environment variables, and returns what it printed and its peak resident bytes.
func output(ctx context.Context, env []string, program string, args ...string) ([]byte, float64, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	text, err := cmd.Output()
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", cmd, err)
	}
	return text, peakBytes(cmd.ProcessState), nil
}

// improve runs a program that prints a measurement, and keeps the lower of each cost in best.
// Each run has a process to itself, so that the peak is its own.
func (best *measurement) improve(ctx context.Context, env []string, program string, args ...string) error {
	text, peak, err := output(ctx, env, program, args...)
	if err != nil {
		return err
	}
	var m measurement
	if err := json.Unmarshal(text, &m); err != nil {
		return err
	}
	*best = measurement{least(best.Wall, m.Wall), least(best.CPU, m.CPU), max(best.Difference, m.Difference), m.Version, least(best.peak, peak)}
	return nil
}

// least is min for costs, where 0 was not measured.
func least(a, b float64) float64 { return cmp.Or(min(a, b), max(a, b)) }
