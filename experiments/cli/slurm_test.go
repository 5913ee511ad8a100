package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fieldcast/fieldcast/experiments/models"
)

// forecastTime, in the environment, adds a baseline that takes that long over each forecast, and so slows scoring.
const forecastTime = "FIELDCAST_TEST_FORECAST"

func init() {
	pause, err := time.ParseDuration(os.Getenv(forecastTime))
	if err != nil {
		return
	}
	models.Register(models.Definition[struct{}]{Name: "slow", Baseline: true, New: func(_ struct{}, task models.Task) (models.Model, error) {
		kind, err := models.Find("persistence")
		if err != nil {
			return nil, err
		}
		persistence, err := kind.New(kind.Defaults(), task)
		return slowModel{persistence, pause}, err
	}})
}

type slowModel struct {
	models.Model
	pause time.Duration
}

func (m slowModel) Forecast(requests []models.Request) ([]models.Forecast, error) {
	time.Sleep(m.pause)
	return m.Model.Forecast(requests)
}

// TestSlurm needs a cluster: FIELDCAST_SLURM names a folder that its nodes share. It takes about
// six minutes, nearly all of them waiting.
func TestSlurm(t *testing.T) {
	shared := os.Getenv("FIELDCAST_SLURM")
	if shared == "" {
		t.Skip("FIELDCAST_SLURM is not set")
	}
	home, err := os.MkdirTemp(shared, "it's 100%a $HOME; ") //nolint:usetesting // the nodes must see it
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(home)
	t.Setenv("FIELDCAST_CACHE", filepath.Join(home, "cache"))
	axes, dir := []string{"data.seed=0,1", "seed=0,1,2,3", "workers=1", "train.checkpoint_every=0s"}, filepath.Join(home, "sweep")
	want := untimed(fieldcast(t, withToy("sweep", t.TempDir(), axes...)...))

	name := "fieldcast-test-" + home[strings.LastIndex(home, " ")+1:]
	slurm := func(program string, args ...string) string {
		out, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
		if err != nil {
			t.Fatalf("%s %v: %v\n%s", program, args, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	submit := func(step string, flags ...string) {
		t.Setenv(stepTime, step)
		fieldcast(t, append(withToy("sweep", dir, axes...), append(flags, "--launcher=slurm", "--sbatch=--job-name="+name)...)...)
	}
	drain := func() {
		for slurm("squeue", "--noheader", "--name="+name) != "" {
			time.Sleep(time.Second)
		}
	}
	defer slurm("scancel", "--name="+name)

	submit("100ms")
	await(t, filepath.Join(dir, "data.seed=0,seed=0"))
	job, _, _ := strings.Cut(slurm("squeue", "--noheader", "--name="+name, "--format=%F"), "\n")
	slurm("scancel", "--full", "--signal=KILL", job+"_0")
	drain()
	if table := fieldcast(t, "report", dir); !strings.Contains(table, "3, 1 to do") {
		t.Fatalf("with one task killed, the table is\n%s", table)
	}

	submit("3s", "--time=2") // Slurm warns after 60 to 90 s, and what is left of 40 steps takes longer
	drain()
	if log, _ := os.ReadFile(filepath.Join(dir, "slurm", "0.log")); strings.Count(string(log), "resuming from step") < 2 {
		t.Errorf("the task was not requeued at its time limit:\n%s", log)
	}
	if got := untimed(fieldcast(t, "report", dir, "--format", "csv")); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
