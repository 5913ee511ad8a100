package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fieldcast/fieldcast/experiments/tables"
)

// yardsticks are the workloads of a yardstick script. BenchmarkYardstick has the same, with one enf for both.
var yardsticks = []string{
	"enf_as_written", "enf_folded", "dino_decoder", "egnn_rollout", "clifford_conv2d", "clifford_conv3d", "clifford_fourier2d", "ns_solver",
}

// yardstickTable times single layers: each by our benchmark, and then by the script.
func (b bench) yardstickTable(ctx context.Context, names []string) (tables.Table, error) {
	table := tables.Table{
		Title:  fmt.Sprintf("Single layers on %s, in ms", b.coresText()),
		Header: []string{"workload", "fieldcast", "PyTorch", "torch.compile", "ratio to the fastest"},
	}
	for _, name := range names {
		times := make([]float64, 3)
		for range b.rounds {
			if err := b.yardstickRound(ctx, name, times); err != nil {
				return table, err
			}
			log.Printf("%s: %.2f ms", name, times)
		}
		table.Rows = append(table.Rows, comparison(name, times[0], times[1:]))
	}
	return table, nil
}

// yardstickRound times us and each PyTorch peer once, and keeps each one's least time.
func (b bench) yardstickRound(ctx context.Context, name string, times []float64) error {
	ours, err := b.benchmark(ctx, name)
	if err != nil {
		return err
	}
	times[0] = least(times[0], ours)
	for i, flags := range [][]string{nil, {"--compile"}} {
		if !slices.Contains(b.peers, peers[i].name) {
			continue
		}
		args := slices.Concat([]string{b.yardstick, "--threads", strconv.Itoa(b.cores), name}, flags)
		text, _, err := output(ctx, b.pythonEnv(), b.python, args...)
		if err != nil {
			return err
		}
		var line struct{ MS float64 }
		if err := json.Unmarshal(text, &line); err != nil {
			return fmt.Errorf("%s printed %q, not a line of JSON: %w", b.yardstick, bytes.TrimSpace(text), err)
		}
		times[1+i] = least(times[1+i], line.MS)
	}
	return nil
}

var nanoseconds = regexp.MustCompile(`([\d.]+) ns/op`)

// benchmark returns the milliseconds that BenchmarkYardstick takes for a workload.
func (b bench) benchmark(ctx context.Context, name string) (float64, error) {
	if strings.HasPrefix(name, "enf_") {
		name = "enf"
	}
	path := "github.com/fieldcast/fieldcast/experiments"
	if name == "dino_decoder" {
		path += "/models/dino"
	}
	text, _, err := output(ctx, nil, "go", "test", "-run=^$", "-bench=^BenchmarkYardstick$/^"+name+"$",
		"-benchtime="+b.span.String(), "-cpu="+strconv.Itoa(b.cores), path)
	if err != nil {
		return 0, err
	}
	match := nanoseconds.FindSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("BenchmarkYardstick has no workload %s", name)
	}
	ns, err := strconv.ParseFloat(string(match[1]), 64)
	return ns / 1e6, err
}
