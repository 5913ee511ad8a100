package cli

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fieldcast/fieldcast/experiments/internal/runfolder"
	"github.com/fieldcast/fieldcast/experiments/internal/toytest"
)

// stepTime, in the environment, turns the test binary into the command, with a toy whose steps take that long.
const stepTime = "FIELDCAST_TEST_STEP"

func TestMain(m *testing.M) {
	if pause, err := time.ParseDuration(os.Getenv(stepTime)); err == nil {
		toytest.Register()
		toytest.OnStep = func(int) { time.Sleep(pause) }
		Main()
		return
	}
	toytest.Main(m)
}

// fieldcast runs the command in this process, and returns what it printed.
func fieldcast(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if err := run(t.Context(), args, &stdout, &stderr); err != nil {
		t.Fatalf("fieldcast %v: %v\n%s", args, err, &stderr)
	}
	return stdout.String()
}

func withToy(command, dir string, more ...string) []string {
	return slices.Concat([]string{command, "diffusion", "--out", dir, "--format", "csv"}, toytest.Overrides(more...))
}

// await returns once a model has saved a checkpoint in a folder.
func await(t *testing.T, dir string) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); len(runfolder.ReadMetrics(dir, "toy")) < 3; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("no checkpoint came to %s", dir)
		}
	}
}

func TestASignalledRunResumesToTheSameTable(t *testing.T) {
	want := fieldcast(t, withToy("compare", t.TempDir())...)
	for _, signal := range []os.Signal{os.Kill, os.Interrupt, syscall.SIGTERM} {
		if runtime.GOOS == "windows" && signal != os.Kill {
			continue
		}
		dir := t.TempDir()
		args := withToy("compare", dir, "train.checkpoint_every=0s")
		child := exec.CommandContext(t.Context(), os.Args[0], args...)
		var stderr bytes.Buffer
		child.Env, child.Stderr = append(os.Environ(), stepTime+"=100ms"), &stderr
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		await(t, dir)
		if err := child.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		if child.Wait() == nil || signal != os.Kill && !strings.Contains(stderr.String(), "the same command resumes it") {
			t.Errorf("after %v it said: %s", signal, &stderr)
		}
		if got := fieldcast(t, args...); got != want {
			t.Errorf("after %v the table is\n%s\nnot\n%s", signal, got, want)
		}
	}
}

// untimed drops the training time from a sweep's table in CSV.
func untimed(table string) string {
	var lines []string
	for line := range strings.Lines(table) {
		cells := strings.Split(line, ",")
		lines = append(lines, strings.Join(slices.Delete(cells, len(cells)-2, len(cells)-1), ","))
	}
	return strings.Join(lines, "")
}

func TestShardsGiveTheSameTable(t *testing.T) {
	axes, dir := []string{"data.seed=0,1", "seed=0,1"}, t.TempDir()
	want := untimed(fieldcast(t, withToy("sweep", t.TempDir(), axes...)...))
	if half := fieldcast(t, append(withToy("sweep", dir, axes...), "--shard", "1/2")...); !strings.Contains(half, "1, 1 to do") {
		t.Errorf("one shard of two printed\n%s", half)
	}
	fieldcast(t, "sweep", dir, "--shard", "2/2")
	if got := untimed(fieldcast(t, "report", dir, "--format", "csv")); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestMistakesGetOneMessage(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent")
	for want, args := range map[string][]string{
		"an argument is missing": {"compare"},
		"--out is missing":       {"train", "diffusion"},
		"choose from":            {"config", "--format", "xml"},
		"holds no trained model": {"evaluate", absent},
		"holds no results":       {"report", absent},
		"--launcher":             {"sweep", "diffusion", "--out", absent, "--time", "5"},
	} {
		var output bytes.Buffer
		if err := run(t.Context(), args, &output, &output); err == nil || !strings.Contains(err.Error(), want) || output.Len() > 0 {
			t.Errorf("%v: got %v and the output %q, want only %q", args, err, &output, want)
		}
	}
}

func TestBadShardsAreRefused(t *testing.T) {
	for _, text := range []string{"4/3", "1/0", "-1/2", "1", "1/2x"} {
		if new(shardValue).Set(text) == nil {
			t.Errorf("accepted the shard %s", text)
		}
	}
}
