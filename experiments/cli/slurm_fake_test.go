//go:build unix

package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/fieldcast/fieldcast/experiments/internal/sweepfolder"
	"github.com/fieldcast/fieldcast/experiments/internal/toytest"
	"github.com/fieldcast/fieldcast/experiments/tables"
)

// A fakeSlurm is a folder of scripts that take the place of Slurm's commands, and a sweep to submit to them.
type fakeSlurm struct {
	t        *testing.T
	bin, dir string
}

func newFakeSlurm(t *testing.T) fakeSlurm {
	f := fakeSlurm{t, t.TempDir(), t.TempDir()}
	t.Setenv("PATH", f.bin+":"+os.Getenv("PATH"))
	t.Setenv(stepTime, "0s")
	t.Setenv("SLURM_ARRAY_JOB_ID", "7")
	f.script("sbatch", "echo '7;north'")
	f.script("sinfo", "echo 64000")
	f.script("scontrol", "")
	return f
}

// script makes a command that records its arguments and then runs body.
func (f fakeSlurm) script(name, body string) {
	if err := os.WriteFile(filepath.Join(f.bin, name), []byte("#!/bin/sh\necho \"$*\" >>\"$0.calls\"\n"+body+"\n"), 0o777); err != nil {
		f.t.Fatal(err)
	}
}

// calls returns the arguments of each call of a command.
func (f fakeSlurm) calls(name string) []string {
	text, _ := os.ReadFile(filepath.Join(f.bin, name+".calls")) // no file is no call
	return slices.Collect(strings.Lines(string(text)))
}

func (f fakeSlurm) command(more ...string) []string {
	return withToy("sweep", f.dir, append(more, "--launcher=slurm")...)
}

// submit runs a command, and returns what it asked of sbatch.
func (f fakeSlurm) submit(args []string) string {
	f.t.Helper()
	fieldcast(f.t, args...)
	calls := f.calls("sbatch")
	return calls[len(calls)-1]
}

func TestCPUsOnSlurm(t *testing.T) {
	f := newFakeSlurm(t)
	want := func(cpus int, workers []int, args ...string) {
		t.Helper()
		request := f.submit(args)
		plan, err := sweepfolder.Open(f.dir)
		if err != nil {
			t.Fatal(err)
		}
		got := []int{plan.Runs[0].Workers(), plan.Runs[1].Workers()}
		if !strings.Contains(request, "--cpus-per-task="+strconv.Itoa(cpus)+" ") || !slices.Equal(got, workers) {
			t.Errorf("%v gave the workers %v and the request %s, want %v and %d CPUs", args, got, request, workers, cpus)
		}
	}
	f.script("sbatch", "echo 'too many CPUs' >&2; exit 1")
	toytest.WantError(t, run(t.Context(), f.command("seed=0,1", "--cpus=999"), io.Discard, io.Discard), "refused", "too many CPUs")
	f.script("sbatch", "echo 7")
	want(1, []int{1, 1}, f.command("seed=0,1")...)
	want(3, []int{3, 3}, f.command("seed=0,1", "--cpus=3")...)
	want(3, []int{3, 3}, f.command("seed=0,1")...)
	fieldcast(t, "sweep", f.dir, "--shard=0/2")
	want(5, []int{3, 5}, "sweep", f.dir, "--launcher=slurm", "--cpus=5")
	want(2, []int{2, 2}, f.command("seed=0,1", "workers=2")...)
	want(4, []int{2, 2}, "sweep", f.dir, "--launcher=slurm", "--cpus=4")
}

func TestMemoryOnSlurm(t *testing.T) {
	f := newFakeSlurm(t)
	requested := func(more ...string) string {
		f.dir = t.TempDir()
		request := f.submit(append([]string{"sweep", "diffusion", "--out", f.dir, "--launcher=slurm"}, more...))
		return strings.Join(regexp.MustCompile(`--mem\S*`).FindAllString(request, -1), " ")
	}
	mebibytes := func(more ...string) int {
		n, _ := strconv.Atoi(strings.Trim(requested(more...), "-me=M")) // anything else is too little
		return n
	}
	toy, withData, withModel := mebibytes(toytest.Overrides()...), mebibytes("models=[toy]"), mebibytes("models=[enf]")
	if toy != 1025 || withData <= toy || withModel <= withData {
		t.Errorf("asked for %d MiB, for %d with more data, and for %d with a larger model", toy, withData, withModel)
	}
	for flag, want := range map[string]string{"--mem=3G": "--mem=3G", "--sbatch=--mem-per-cpu=2G": "--mem-per-cpu=2G"} {
		if got := requested(flag); got != want {
			t.Errorf("%s asked for %q", flag, got)
		}
	}
	f.script("sinfo", "echo 1")
	if got := requested(); got != "" {
		t.Errorf("a cluster that does not count memory was asked for %q", got)
	}
}

func TestWaitPrintsTheTable(t *testing.T) {
	const firstTask = `echo '7;north'; shift $(($# - 3)); SLURM_ARRAY_TASK_ID=0 sh "$@"; `
	for name, c := range map[string]struct{ seeds, then, state, fault string }{
		"a task was killed":    {"seed=0,1", "exit 137", "1, 1 to do", "job 7 left 1 of 2"},
		"a task was cancelled": {"seed=0,1", "exit 0", "1, 1 to do", "job 7 left 1 of 2"},
		"a run diverged":       {"seed=0,13", `SLURM_ARRAY_TASK_ID=1 sh "$@"`, "1, 1 failed", ""},
	} {
		f := newFakeSlurm(t)
		f.script("sbatch", firstTask+c.then)
		var table, log bytes.Buffer
		err := run(t.Context(), f.command(c.seeds, "--wait"), &table, &log)
		if c.fault != "" {
			toytest.WantError(t, err, c.fault)
		} else if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if !strings.Contains(table.String(), c.state) || !strings.Contains(log.String(), "job 7 has 2 tasks") {
			t.Errorf("%s: the table is\n%s\nand the log\n%s", name, &table, &log)
		}
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestAnInterruptedWaitLeavesTheJob(t *testing.T) {
	f := newFakeSlurm(t)
	f.script("sbatch", "echo '7;north'; exec sleep 600")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	log := writerFunc(func(line []byte) (int, error) {
		if bytes.HasPrefix(line, []byte("job 7 ")) {
			interrupt()
		}
		return len(line), nil
	})
	toytest.WantError(t, run(ctx, f.command("--wait"), io.Discard, log), "job 7 goes on", "scancel 7")

	f.script("sbatch", "echo '7;north'; kill $$") // the signal reaches sbatch first
	toytest.WantError(t, run(t.Context(), f.command("--wait"), io.Discard, io.Discard), "job 7 goes on")
}

// meetLimit runs the first task, and warns it of its time limit once it has logged a line with the cue.
func (f fakeSlurm) meetLimit(cue string) error {
	home := filepath.Join(f.dir, "slurm")
	task := exec.CommandContext(f.t.Context(), "sh", filepath.Join(home, "job.sh"), filepath.Join(home, "fieldcast"), f.dir)
	task.Env = append(os.Environ(), "SLURM_ARRAY_TASK_ID=0")
	log, err := task.StderrPipe()
	if err = errors.Join(err, task.Start()); err != nil {
		f.t.Fatal(err)
	}
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.Contains(lines.Text(), cue) {
			err = errors.Join(err, task.Process.Signal(syscall.SIGALRM))
		}
	}
	return errors.Join(err, task.Wait())
}

func TestATaskRequeuesOnlyWhileItAdvances(t *testing.T) {
	f := newFakeSlurm(t)
	if request := f.submit(f.command()); !strings.Contains(request, "--signal=B:ALRM@") {
		t.Errorf("the request is %s", request)
	}
	t.Setenv(forecastTime, "300ms")
	if err := f.meetLimit("toy: scoring"); err != nil || !slices.Equal(f.calls("scontrol"), []string{"requeue 7_0\n"}) {
		t.Fatalf("having trained, the task ended with %v and called %q", err, f.calls("scontrol"))
	}
	if err := f.meetLimit("toy: scoring"); err == nil || len(f.calls("scontrol")) != 1 {
		t.Errorf("having only scored, the task ended with %v and called %q", err, f.calls("scontrol"))
	}
	if failure, _ := os.ReadFile(filepath.Join(f.dir, "run", "failed.txt")); !bytes.Contains(failure, []byte("longer --time")) {
		t.Errorf("the run's failure is %q", failure)
	}
}

func TestASweepsTableOnAFullDiskIsAnError(t *testing.T) {
	dir := t.TempDir()
	fieldcast(t, withToy("sweep", dir)...)
	full := writerFunc(func([]byte) (int, error) { return 0, syscall.ENOSPC })
	for _, command := range []string{"sweep", "report"} {
		for _, format := range []tables.Format{tables.Text, tables.CSV, tables.JSON, "markdown", "latex"} {
			if err := run(t.Context(), []string{command, dir, "--format", string(format)}, full, io.Discard); !errors.Is(err, syscall.ENOSPC) {
				t.Errorf("%s as %s gave %v", command, format, err)
			}
		}
	}
}
