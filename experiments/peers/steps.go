package main

import (
	"context"
	"embed"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/fieldcast/fieldcast/experiments/tables"
)

//go:embed python/*.py
var scripts embed.FS

// A peer is a way to run a step, by the name that python/step.py knows it by.
type peer struct{ name, title string }

var peers = []peer{{"eager", "PyTorch"}, {"compile", "torch.compile"}, {"jit", "JAX"}, {"scan", "JAX, scan"}}

// A bench holds the settings of one run.
type bench struct {
	python, yardstick, cache string
	peers, overrides         []string
	cores, rounds            int
	span                     time.Duration
	cpuTime                  bool
}

func (b bench) milliseconds(m measurement) float64 {
	if b.cpuTime {
		return m.CPU
	}
	return m.Wall
}

func (b bench) coresText() string {
	if b.cores == 1 {
		return "1 core"
	}
	return fmt.Sprint(b.cores, " cores")
}

// pythonEnv keeps compiled code between runs, and stops glibc from handing large arrays back to the system.
func (b bench) pythonEnv() []string {
	env := []string{
		"MALLOC_TRIM_THRESHOLD_=4000000000", "MALLOC_MMAP_THRESHOLD_=4000000000",
		"OMP_NUM_THREADS=" + strconv.Itoa(b.cores), "JAX_PLATFORMS=cpu",
		"TF_CPP_MIN_LOG_LEVEL=3", // XLA logs a false alarm for each cached program that it loads
		"TORCHINDUCTOR_CACHE_DIR=" + filepath.Join(b.cache, "torch"), "JAX_COMPILATION_CACHE_DIR=" + filepath.Join(b.cache, "jax"),
	}
	// With conda's PyTorch, torch.compile's test for SIMD cannot find SLEEF, and it silently writes scalar code.
	python, _ := exec.LookPath(b.python) // check has reported any error
	sleef, _ := filepath.Abs(filepath.Join(python, "../../lib/libsleef.so"))
	if _, err := os.Stat(sleef); err == nil {
		env = append(env, "LD_PRELOAD="+sleef)
	}
	return env
}

// A result holds one workload's measurements. Those of a peer that did not run are zero.
type result struct {
	name         string
	ours, single measurement // on all cores, and on one
	peers        []measurement
}

// measureRound exports a workload into dir, which holds the scripts, and times every side on it once.
func (b bench) measureRound(ctx context.Context, dir string, w workload, r *result) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ours := func(best *measurement, workers int, flags ...string) error {
		args := slices.Concat([]string{"--child", "--time", b.span.String(), w.model}, flags, b.overrides)
		return best.improve(ctx, []string{"GOMAXPROCS=" + strconv.Itoa(workers)}, self, args...)
	}
	file := filepath.Join(dir, w.model+".safetensors")
	if err := ours(&r.single, 1, "--export", file); err != nil {
		return err
	}
	if err := ours(&r.ours, b.cores); err != nil {
		return err
	}
	log.Printf("%s: fieldcast %.2f ms", w.model, b.milliseconds(r.ours))
	for i, p := range peers {
		if !slices.Contains(b.peers, p.name) || p.name == "scan" && !w.rollout {
			continue
		}
		script := filepath.Join(dir, "python", "step.py")
		if err := r.peers[i].improve(ctx, b.pythonEnv(), b.python, script, file, p.name, fmt.Sprint(b.span.Seconds())); err != nil {
			return err
		}
		log.Printf("%s: %s (%s) %.2f ms", w.model, p.title, r.peers[i].Version, b.milliseconds(r.peers[i]))
	}
	return nil
}

// stepTables times whole training steps, and returns their times, their memory and our scaling.
func (b bench) stepTables(ctx context.Context, chosen []workload) ([]tables.Table, error) {
	dir, err := os.MkdirTemp("", "fieldcast-peers")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, scripts); err != nil {
		return nil, err
	}
	var results []result
	for _, w := range chosen {
		r := result{name: w.model, peers: make([]measurement, len(peers))}
		for range b.rounds {
			if err := b.measureRound(ctx, dir, w, &r); err != nil {
				return nil, err
			}
		}
		results = append(results, r)
	}
	return b.tabulate(results), nil
}

func (b bench) tabulate(results []result) []tables.Table {
	sides := []string{"model", "fieldcast"}
	for _, p := range peers {
		sides = append(sides, p.title)
	}
	times := tables.Table{
		Title:  fmt.Sprintf("A training step with plain AdamW on %s, in ms", b.coresText()),
		Header: slices.Concat(sides, []string{"ratio to the fastest", "largest difference"}),
	}
	memory := tables.Table{Title: "Peak resident memory, in MB", Header: slices.Concat(sides, []string{"ratio to the smallest"})}
	scaling := tables.Table{Title: "Scaling of fieldcast, in ms", Header: []string{"model", "1 core", b.coresText(), "ratio"}}
	for _, r := range results {
		var (
			spent, peaks []float64
			difference   float64
		)
		for _, m := range r.peers {
			spent, peaks, difference = append(spent, b.milliseconds(m)), append(peaks, m.peak/1e6), max(difference, m.Difference)
		}
		times.Rows = append(times.Rows, append(comparison(r.name, b.milliseconds(r.ours), spent), figure("%.0e", difference)))
		memory.Rows = append(memory.Rows, comparison(r.name, r.ours.peak/1e6, peaks))
		scaling.Rows = append(scaling.Rows, []tables.Cell{
			tables.Label(r.name), figure("%.2f", r.single.Wall), figure("%.2f", r.ours.Wall), figure("%.2fx", r.single.Wall/r.ours.Wall),
		})
	}
	if b.cores == 1 {
		return []tables.Table{times, memory}
	}
	return []tables.Table{times, memory, scaling}
}

// comparison is a row of our cost, the peers' and the least of theirs over ours. A cost of 0 was not measured.
func comparison(name string, ours float64, theirs []float64) []tables.Cell {
	row, best := []tables.Cell{tables.Label(name), figure("%.1f", ours)}, 0.0
	for _, cost := range theirs {
		row, best = append(row, figure("%.1f", cost)), least(best, cost)
	}
	return append(row, figure("%.1fx", best/ours))
}

// figure leaves the cell empty for what was not measured.
func figure(format string, value float64) tables.Cell {
	if value == 0 || math.IsInf(value, 0) || math.IsNaN(value) {
		return tables.Cell{}
	}
	return tables.Figure(format, value)
}
