package sweep

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fieldcast/fieldcast/datasets/disk"
	"github.com/fieldcast/fieldcast/experiments"
	"github.com/fieldcast/fieldcast/experiments/internal/folder"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
)

// The script is the same for every sweep. What users name reaches it as arguments, never as code.
//
//go:embed job.sh
var jobScript []byte

// ErrUnfinished says that a job ended without finishing all its runs. The others have their results.
var ErrUnfinished = errors.New("not every run finished")

// Slurm says how to submit a sweep.
type Slurm struct {
	Partition string   // empty leaves it to the cluster
	Time      string   // the time limit of a task, as sbatch spells it; empty leaves it to the cluster
	CPUs      int      // for each task; 0 means the runs' number of workers, or 1 if they have none yet
	Memory    string   // for each task, as sbatch spells it; empty means an estimate
	Extra     []string // more arguments for sbatch
	Wait      bool     // return only when the job has ended
}

// Submit saves a sweep and queues a job array with a task for each unfinished run of a shard. The tasks
// run a copy of program, which is kept in the sweep's folder, so that every node can reach it.
// A job outlives ctx, which only ends the wait for it.
func (s *Sweep) Submit(ctx context.Context, lab experiments.Lab, shard Shard, o Slurm, program string) error {
	log := progress.Log{Writer: lab.Log}
	if _, err := exec.LookPath("sbatch"); err != nil {
		return errors.New("--launcher slurm needs sbatch on the PATH: run this on a login node, or use --shard with another scheduler")
	}
	dir, err := filepath.Abs(s.plan.Dir)
	if err != nil {
		return err
	}
	if o.CPUs < 0 || strings.Contains(dir, `\`) {
		return errors.New("--launcher slurm needs --cpus above 0, and an --out with no backslash")
	}
	if err := s.checkData(shard); err != nil {
		return err
	}
	var tasks []int
	var undo func()
	err = s.plan.Update(ctx, func() {
		tasks = s.pending(shard)
		undo = s.plan.AssignWorkers(tasks, o.CPUs)
	})
	if err != nil {
		return err
	}
	if tasks == nil {
		log.Printf("every run is finished, so nothing was submitted")
		return nil
	}
	home := filepath.Join(dir, "slurm")
	var job string
	args, err := s.prepare(ctx, tasks, o, home, program)
	if err == nil {
		job, err = sbatch(ctx, args, func(job string) {
			log.Printf("job %s has %d tasks: its logs are in %s, and `fieldcast report` gathers the results", job, len(tasks), home)
		})
	}
	switch {
	case errors.Is(err, errInterrupted) && job == "":
		return fmt.Errorf("%w before Slurm answered: `squeue --me` shows whether it took the job", err)
	case errors.Is(err, errInterrupted):
		return fmt.Errorf("%w, but job %s goes on: `fieldcast report` gathers its results, and `scancel %[2]s` stops it", err, job)
	case job == "": // a number of CPUs that was never granted must not bind the sweep
		return errors.Join(err, s.plan.Update(context.WithoutCancel(ctx), undo))
	case o.Wait:
		return s.checkEnded(job, tasks, home, err == nil)
	}
	return nil
}

// prepare puts the job's script and program into home, and returns the arguments for sbatch.
func (s *Sweep) prepare(ctx context.Context, tasks []int, o Slurm, home, program string) ([]string, error) {
	script, copied := filepath.Join(home, "job.sh"), filepath.Join(home, "fieldcast")
	if err := cmp.Or(folder.Make(home), folder.WriteFile(script, jobScript), install(program, copied)); err != nil {
		return nil, err
	}
	var array []string
	workers := 0
	for _, i := range tasks {
		array, workers = append(array, strconv.Itoa(i)), max(workers, s.plan.Runs[i].Workers())
		if err := s.plan.SetFailure(s.plan.Runs[i], nil); err != nil {
			return nil, err
		}
	}
	args := []string{
		"--parsable", "--job-name=fieldcast", "--array=" + strings.Join(array, ","), "--cpus-per-task=" + strconv.Itoa(cmp.Or(o.CPUs, workers)),
		"--requeue", "--signal=B:ALRM@30", "--open-mode=append", "--output=" + filepath.Join(strings.ReplaceAll(home, "%", "%%"), "%a.log"),
	}
	if o.Memory != "" {
		args = append(args, "--mem="+o.Memory)
	} else if !asksForMemory(o.Extra) && countsMemory(ctx) {
		mebibytes, err := s.memory(ctx, tasks)
		if err != nil {
			return nil, err
		}
		args = append(args, fmt.Sprintf("--mem=%dM", mebibytes))
	}
	if o.Partition != "" {
		args = append(args, "--partition="+o.Partition)
	}
	if o.Time != "" {
		args = append(args, "--time="+o.Time)
	}
	if o.Wait {
		args = append(args, "--wait")
	}
	return slices.Concat(args, o.Extra, []string{script, copied, filepath.Dir(home)}), nil
}

func install(program, path string) error {
	content, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	return disk.WriteAtomic(path, func(file *os.File) error {
		_, err := file.Write(content)
		return cmp.Or(err, file.Chmod(0o755))
	})
}

var errInterrupted = errors.New("interrupted")

// jobLine matches what sbatch --parsable prints: "JOB" or "JOB;CLUSTER".
var jobLine = regexp.MustCompile(`^(\d+)(;|$)`)

// sbatch runs that program to its end, and returns the job's ID, which is empty if Slurm took none.
// It calls accepted as soon as there is one, which under --wait is long before the end.
func sbatch(ctx context.Context, args []string, accepted func(job string)) (job string, err error) {
	cmd := exec.CommandContext(ctx, "sbatch", args...)
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	cmd.WaitDelay = time.Second // where sbatch is a wrapper, its child may outlive it and hold the pipes
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := cmd.Start(); err != nil {
		return "", err
	}
	for lines := bufio.NewScanner(stdout); job == "" && lines.Scan(); {
		if match := jobLine.FindStringSubmatch(lines.Text()); match != nil {
			job = match[1]
			accepted(job)
		}
	}
	err = cmd.Wait()
	switch {
	case err != nil && (ctx.Err() != nil || !cmd.ProcessState.Exited()): // Ctrl-C may reach sbatch before it ends ctx
		return job, errInterrupted
	case job == "":
		return "", fmt.Errorf("sbatch refused the job (%s): check --partition, --time, --cpus and --mem", strings.Join(strings.Fields(complaint.String()), " "))
	}
	return job, err
}

// checkEnded reports the tasks of an ended job that left no results. If every task exited with 0, the
// runs that failed only diverged, which is a result.
func (s *Sweep) checkEnded(job string, tasks []int, home string, exitedWell bool) error {
	var left []string
	for _, i := range tasks {
		outcome := s.plan.Outcome(s.plan.Runs[i])
		if outcome.Results == nil && (outcome.Failure == "" || !exitedWell) {
			left = append(left, s.plan.Label(s.plan.Runs[i])+": "+cmp.Or(outcome.Failure, "its task was stopped, perhaps for want of memory or time"))
		}
	}
	if left == nil {
		return nil
	}
	return fmt.Errorf("%w: job %s left %d of %d, among them %s; its logs are in %s, and the same command resumes it",
		ErrUnfinished, job, len(left), len(tasks), left[0], home)
}
