package sweep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/fieldcast/fieldcast/experiments"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
	"github.com/fieldcast/fieldcast/experiments/internal/sweepfolder"
)

// RunTask does the run of the Slurm task that this process is, in a job that [Sweep.Submit] queued.
//
// Slurm sends SIGALRM shortly before the time limit. The task then saves a checkpoint and requeues itself,
// but only if training has advanced: all other work starts afresh each time, and would never end.
func (s *Sweep) RunTask(ctx context.Context, lab experiments.Lab) error {
	task := os.Getenv("SLURM_ARRAY_TASK_ID")
	index, err := strconv.Atoi(task)
	if err != nil || index < 0 || index >= len(s.plan.Runs) {
		return fmt.Errorf("SLURM_ARRAY_TASK_ID=%q is no run of this sweep: submit it with --launcher slurm", task)
	}
	run := s.plan.Runs[index]
	before := s.training(run)
	limited, stop := signal.NotifyContext(ctx, syscall.SIGALRM)
	defer stop()
	err = s.Execute(limited, lab, Shard{index, len(s.plan.Runs)})
	if err == nil || limited.Err() == nil || ctx.Err() != nil {
		return err
	}
	if s.training(run) == before {
		err := errors.New("the time limit is too short for work that cannot be resumed, such as scoring or generating data: " +
			"submit the sweep again with a longer --time")
		return errors.Join(err, s.plan.SetFailure(run, err))
	}
	progress.Log{Writer: lab.Log}.Printf("the time limit is near, so the task is queued again")
	// Requeueing makes Slurm end this process, and so ctx.
	requeue := exec.CommandContext(context.WithoutCancel(ctx), "scontrol", "requeue", os.Getenv("SLURM_ARRAY_JOB_ID")+"_"+task)
	if complaint, err := requeue.CombinedOutput(); err != nil && ctx.Err() == nil {
		return fmt.Errorf("scontrol could not requeue the task (%w: %s): submit the sweep again", err, complaint)
	}
	return nil
}

// A trainingState says how far a run's checkpoints have come.
type trainingState struct{ steps, finishedModels int }

func (s *Sweep) training(run sweepfolder.Run) (state trainingState) {
	for _, file := range s.plan.Checkpoints(run) {
		state.steps += file.Step
		if file.Finished() {
			state.finishedModels++
		}
	}
	return state
}
