package sweep

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/fieldcast/fieldcast/datasets/disk"
	"github.com/fieldcast/fieldcast/experiments"
	"github.com/fieldcast/fieldcast/experiments/internal/folder"
	"github.com/fieldcast/fieldcast/experiments/internal/progress"
)

// The script is the same for every sweep. What users name reaches it as arguments, never as code.
//
//go:embed job.sh
var jobScript []byte

// Slurm says how to submit a sweep. An empty field leaves the choice to the cluster.
type Slurm struct {
	Partition string
	Time      string   // the time limit of a task, as sbatch spells it
	CPUs      int      // for each task; 0 means the runs' number of workers
	Extra     []string // more arguments for sbatch
	Wait      bool     // return only when the job has ended
}

// Submit saves a sweep and queues a job array with a task for each unfinished run of a shard. The tasks
// run a copy of program, which is kept in the sweep's folder, so that every node can reach it.
func (s *Sweep) Submit(ctx context.Context, lab experiments.Lab, shard Shard, o Slurm, program string) error {
	log := progress.Log{Writer: lab.Log}
	sbatch, err := exec.LookPath("sbatch")
	if err != nil {
		return errors.New("--launcher slurm needs sbatch on the PATH: run this on a login node, or use --shard with another scheduler")
	}
	dir, err := filepath.Abs(s.plan.Dir)
	if err != nil {
		return err
	}
	if o.CPUs < 0 || strings.Contains(dir, `\`) {
		return errors.New("--launcher slurm needs --cpus above 0, and an --out with no backslash")
	}
	s.plan.PinWorkers(o.CPUs)
	if err := s.plan.Save(ctx); err != nil {
		return err
	}
	var tasks []string
	workers := 0
	for _, i := range s.pending(shard) {
		tasks, workers = append(tasks, strconv.Itoa(i)), max(workers, s.plan.Runs[i].Workers())
	}
	if tasks == nil {
		log.Printf("every run is finished, so nothing was submitted")
		return nil
	}
	home := filepath.Join(dir, "slurm")
	script, copied := filepath.Join(home, "job.sh"), filepath.Join(home, "fieldcast")
	if err := cmp.Or(folder.Make(home), folder.WriteFile(script, jobScript), install(program, copied)); err != nil {
		return err
	}
	args := []string{
		"--parsable", "--job-name=fieldcast", "--array=" + strings.Join(tasks, ","), "--cpus-per-task=" + strconv.Itoa(cmp.Or(o.CPUs, workers)),
		"--requeue", "--signal=B:USR1@30", "--open-mode=append", "--output=" + filepath.Join(strings.ReplaceAll(home, "%", "%%"), "%a.log"),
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
	submit := exec.CommandContext(ctx, sbatch, slices.Concat(args, o.Extra, []string{script, copied, dir, strconv.Itoa(len(s.plan.Runs))})...)
	var complaint bytes.Buffer
	submit.Stderr = &complaint
	out, err := submit.Output()
	job := strings.TrimSpace(string(out))
	switch {
	case err != nil && job == "":
		return fmt.Errorf("sbatch refused the job (%s): check --partition, --time and --cpus", strings.Join(strings.Fields(complaint.String()), " "))
	case err != nil:
		return fmt.Errorf("job %s did not end well (%w): its logs are in %s, and the same command resumes it", job, err, home)
	}
	log.Printf("job %s has %d tasks: its logs are in %s, and `fieldcast report` gathers the results", job, len(tasks), home)
	return nil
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
