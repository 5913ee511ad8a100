package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fieldcast/fieldcast/experiments"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/tables"
)

// failureFile, in a run's folder, holds the error that last stopped it.
const failureFile = "failed.txt"

// A Shard is every Count-th run. Index may count from 0 or from 1: n/n is 0/n. The zero Shard is every run.
// It is also a command-line flag.
type Shard struct{ Index, Count int }

func (s *Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// Type names the kind of flag.
func (*Shard) Type() string { return "i/n" }

// Set reads a shard such as "2/8".
func (s *Shard) Set(text string) error {
	if _, err := fmt.Sscanf(text+"\n", "%d/%d\n", &s.Index, &s.Count); err != nil || s.Count < 1 || s.Index < 0 || s.Index > s.Count {
		return errors.New("write i/n, with i from 1 to n or from 0 to n-1")
	}
	return nil
}

func (s *Shard) has(run int) bool { return s.Count == 0 || run%s.Count == s.Index%s.Count }

// An Outcome is what has become of a run.
type Outcome struct {
	Results *experiments.Results // nil unless it finished
	Failure string               // empty unless it failed
}

// Outcome reads what has become of a run.
func (s *Sweep) Outcome(run Run) Outcome {
	if results, err := experiments.ReadResults(s.Folder(run)); err == nil {
		return Outcome{Results: results}
	}
	failure, _ := os.ReadFile(filepath.Join(s.Folder(run), failureFile)) // no file is no failure
	return Outcome{Failure: string(failure)}
}

// pending returns the indices of a shard's unfinished runs.
func (s *Sweep) pending(shard Shard) []int {
	var indices []int
	for i, run := range s.Runs {
		if shard.has(i) && s.Outcome(run).Results == nil {
			indices = append(indices, i)
		}
	}
	return indices
}

// Execute saves the sweep and finishes a shard's runs. It leaves to the end, and waits for, those that
// another process holds. A run that fails is marked and does not stop the rest. Divergence is a result; any other failure is
// also returned.
func (s *Sweep) Execute(ctx context.Context, lab experiments.Lab, shard Shard) error {
	if err := s.save(ctx); err != nil {
		return err
	}
	for _, run := range s.Runs {
		lab.Donors = append(lab.Donors, s.Folder(run))
	}
	lab.Command = s.Command
	var fault error
	var waiting []int
	for queue := s.pending(shard); len(queue) > 0; queue = queue[1:] {
		i := queue[0]
		run := s.Runs[i]
		if slices.Contains(waiting, i) {
			time.Sleep(200 * time.Millisecond)
		} else {
			lab.Logf("run %d of %d: %s", i+1, len(s.Runs), s.Label(run))
		}
		switch err := s.finish(ctx, lab, run); {
		case ctx.Err() != nil:
			return cmp.Or(err, context.Cause(ctx))
		case errors.Is(err, experiments.ErrBusy):
			if queue = append(queue, i); !slices.Contains(waiting, i) {
				waiting = append(waiting, i)
				lab.Logf("another process has that run, so it is left for later")
			}
		case err != nil:
			lab.Logf("%s failed: %v", s.Label(run), err)
			marked := experiments.WriteFile(filepath.Join(s.Folder(run), failureFile), []byte(err.Error()))
			if !errors.Is(err, experiments.ErrDiverged) {
				fault = cmp.Or(fault, fmt.Errorf("%s: %w", s.Label(run), err))
			}
			fault = cmp.Or(fault, marked)
		}
	}
	return fault
}

func (s *Sweep) finish(ctx context.Context, lab experiments.Lab, run Run) error {
	c, err := config.FromValues(run.Settings)
	if err != nil || s.Outcome(run).Results != nil {
		return err
	}
	if _, err = lab.Compare(ctx, c, s.Folder(run)); err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(s.Folder(run), failureFile))
}

// DryRun returns a table of a shard's runs, with the time that each is expected to take on this machine.
func (s *Sweep) DryRun(ctx context.Context, shard Shard) (tables.Table, error) {
	table := tables.Table{Header: slices.Concat([]string{"run"}, s.Keys, []string{"state", "estimated time"})}
	var estimator experiments.Estimator
	total, pending := 0.0, s.pending(shard)
	for i, run := range s.Runs {
		if !shard.has(i) {
			continue
		}
		row := []tables.Cell{tables.Figure("%.0f", float64(i+1))}
		for _, key := range s.Keys {
			row = append(row, tables.Label(run.Settings[key]))
		}
		if !slices.Contains(pending, i) {
			table.Rows = append(table.Rows, append(row, tables.Label("finished"), tables.Cell{}))
			continue
		}
		c, err := config.FromValues(run.Settings)
		if err != nil {
			return table, err
		}
		seconds, err := estimator.Seconds(ctx, c)
		if err != nil {
			return table, fmt.Errorf("%s: %w", s.Label(run), err)
		}
		total, table.Rows = total+seconds, append(table.Rows, append(row, tables.Label("to do"), experiments.Seconds(seconds)))
	}
	table.Title = fmt.Sprintf("%d of %d runs to do, in an estimated %s", len(pending), len(table.Rows), experiments.Duration(total))
	return table, nil
}
