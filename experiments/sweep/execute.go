package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fieldcast/fieldcast/experiments"
	"github.com/fieldcast/fieldcast/experiments/config"
	"github.com/fieldcast/fieldcast/experiments/internal/budget"
	"github.com/fieldcast/fieldcast/experiments/internal/folder"
	"github.com/fieldcast/fieldcast/experiments/internal/machine"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
	"github.com/fieldcast/fieldcast/experiments/internal/results"
	"github.com/fieldcast/fieldcast/experiments/internal/sweepfolder"
	"github.com/fieldcast/fieldcast/experiments/internal/train"
	"github.com/fieldcast/fieldcast/experiments/tables"
)

// A Shard is every Count-th run. Index may count from 0 or from 1: n/n is 0/n. The zero Shard is every run.
type Shard struct{ Index, Count int }

func (s Shard) has(run int) bool { return s.Count == 0 || run%s.Count == s.Index%s.Count }

// pending returns the indices of a shard's unfinished runs.
func (s *Sweep) pending(shard Shard) []int {
	var indices []int
	for i, run := range s.plan.Runs {
		if shard.has(i) && s.plan.Outcome(run).Results == nil {
			indices = append(indices, i)
		}
	}
	return indices
}

// checkData refuses to go on with a shard whose data files have changed.
func (s *Sweep) checkData(shard Shard) error {
	var runs []sweepfolder.Run
	for i, run := range s.plan.Runs {
		if shard.has(i) {
			runs = append(runs, run)
		}
	}
	return s.plan.CheckData(runs...)
}

// Execute saves the sweep and finishes a shard's runs. It leaves to the end, and waits for, those that
// another process holds. A run that fails is marked and does not stop the rest. Divergence is a result; any other failure is
// also returned.
func (s *Sweep) Execute(ctx context.Context, lab experiments.Lab, shard Shard) error {
	if err := s.plan.Update(ctx, func() { s.plan.PinWorkers(machine.Workers(0)) }); err != nil {
		return err
	}
	if err := s.checkData(shard); err != nil {
		return err
	}
	for _, run := range s.plan.Runs {
		lab.Donors = append(lab.Donors, s.plan.Folder(run))
	}
	lab.Command = s.plan.Command
	log := progress.Log{Writer: lab.Log}
	var fault error
	var waiting []int
	for queue := s.pending(shard); len(queue) > 0; queue = queue[1:] {
		i := queue[0]
		run := s.plan.Runs[i]
		if slices.Contains(waiting, i) {
			time.Sleep(200 * time.Millisecond)
		} else {
			log.Printf("run %d of %d: %s", i+1, len(s.plan.Runs), s.plan.Label(run))
		}
		switch err := s.finish(ctx, lab, run); {
		case ctx.Err() != nil:
			return cmp.Or(err, context.Cause(ctx))
		case errors.Is(err, folder.ErrBusy):
			if queue = append(queue, i); !slices.Contains(waiting, i) {
				waiting = append(waiting, i)
				log.Printf("another process has that run, so it is left for later")
			}
		case err != nil:
			log.Printf("%s failed: %v", s.plan.Label(run), err)
			marked := s.plan.SetFailure(run, err)
			if !errors.Is(err, train.ErrDiverged) {
				fault = cmp.Or(fault, fmt.Errorf("%s: %w", s.plan.Label(run), err))
			}
			fault = cmp.Or(fault, marked)
		}
	}
	return fault
}

func (s *Sweep) finish(ctx context.Context, lab experiments.Lab, run sweepfolder.Run) error {
	c, err := config.FromValues(run.Settings)
	if err != nil || s.plan.Outcome(run).Results != nil {
		return err
	}
	if err := s.plan.CheckData(run); err != nil { // again, as the earlier runs may have taken days
		return err
	}
	if _, err = lab.Compare(ctx, c, s.plan.Folder(run)); err != nil {
		return err
	}
	return s.plan.SetFailure(run, nil)
}

// DryRun returns a table of a shard's runs, with the time that each is expected to take on this machine.
func (s *Sweep) DryRun(ctx context.Context, shard Shard) (tables.Table, error) {
	table := tables.Table{Header: slices.Concat([]string{"run"}, s.plan.Keys, []string{"state", "estimated time"})}
	if err := s.checkData(shard); err != nil {
		return table, err
	}
	var estimator budget.Estimator
	total, pending := 0.0, s.pending(shard)
	for i, run := range s.plan.Runs {
		if !shard.has(i) {
			continue
		}
		row := []tables.Cell{tables.Figure("%.0f", float64(i+1))}
		for _, key := range s.plan.Keys {
			row = append(row, tables.Label(run.Varied[key]))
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
			return table, fmt.Errorf("%s: %w", s.plan.Label(run), err)
		}
		total, table.Rows = total+seconds, append(table.Rows, append(row, tables.Label("to do"), results.Seconds(seconds)))
	}
	table.Title = fmt.Sprintf("%d of %d runs to do, in an estimated %s", len(pending), len(table.Rows), progress.Duration(total))
	return table, nil
}
