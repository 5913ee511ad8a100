package cli

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/datasets/formats"
	"github.com/fieldcast/fieldcast/experiments/internal/results"
)

// buildOutside builds testdata/outside as a module of its own, from the module cache, and returns its folder.
func buildOutside(t *testing.T) string {
	t.Helper()
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	const module = "github.com/fieldcast/fieldcast"
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	dir, program := t.TempDir(), read("testdata/outside/main.go")
	if lines := strings.Count(program, "\n"); lines >= 150 {
		t.Errorf("adding a model, a PDE and a group takes %d lines, want under 150", lines)
	}
	goMod := strings.Replace(read("../../go.mod"), module, "example.com/outside", 1) +
		fmt.Sprintf("require %s v0.0.0\nreplace %[1]s => %q\n", module, root)
	for name, text := range map[string]string{"main.go": program, "go.mod": goMod, "go.sum": read("../../go.sum")} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", "outside.exe")
	build.Dir, build.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return dir
}

func TestAnotherModuleAddsAModelAPDEAndAGroup(t *testing.T) {
	dir := buildOutside(t)
	// outside runs a command line, checks that it prints each of the parts, and returns its stdout.
	outside := func(line string, parts ...string) string {
		t.Helper()
		var stderr bytes.Buffer
		command := exec.CommandContext(t.Context(), filepath.Join(dir, "outside.exe"), strings.Fields(line)...)
		command.Dir, command.Stderr = dir, &stderr
		stdout, err := command.Output()
		said := fmt.Sprintf("%s%s%v", stdout, &stderr, err)
		if err != nil && !slices.Contains(parts, err.Error()) || slices.ContainsFunc(parts, func(p string) bool { return !strings.Contains(said, p) }) {
			t.Fatalf("%s: want %q, and got\n%s", line, parts, said)
		}
		return string(stdout)
	}
	const failure = "exit status 1"
	const fading = " diffusion data.name=fading data.supervised=3 data.train=4 data.test=2 score.observed=1 score.splits=test models=damped --format csv "
	const both = "models=damped,enf-plus enf-plus.group=horizontal enf-plus.steps=2 enf-plus.width=4 enf-plus.points=32 "

	table := outside("compare"+fading+both+"data.fade=0.5 --out run", "\ndamped,1,", "\nenf-plus,1,")
	again := outside("evaluate run --format csv")
	if !slices.Equal(slices.Sorted(strings.Lines(again)), slices.Sorted(strings.Lines(table))) {
		t.Errorf("evaluate printed\n%s\nand compare\n%s", again, table)
	}
	outside("compare"+fading+"data.fade=0.5 damped.rate=0.1 --out run", failure, "damped.rate=0.5, not 0.1")
	outside("compare"+fading+"--out run", failure, "data.fade=0.5, not 0.2")
	outside("compare"+fading+"damped.rate=2 --out new", failure, "damped.rate=2: it must be at most 1")

	// The runs of a sweep share finished models, but not across this key: only the faster rate converges.
	outside("sweep"+fading+"damped.rate=0.01,1 --out sweep", "model,damped.rate,")
	for rate, converged := range map[string]bool{"0.01": false, "1": true} {
		found, err := results.Read(filepath.Join(dir, "sweep", "damped.rate="+rate))
		if err != nil || (found.Rows[0].MSE < 1e-10) != converged {
			t.Errorf("at the rate %s the errors are %v (%v)", rate, found.Rows, err)
		}
	}

	if err := os.WriteFile(filepath.Join(dir, "now.csv"), []byte("t,x,y,u\n0,0.25,0.25,1\n0,0.75,0.5,1\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	outside("predict run model=damped times=2 --out later.csv --input now.csv")
	later, err := formats.Load(formats.Options{Path: filepath.Join(dir, "later.csv")})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := float64(later.Trajectories[0].Values[0]), math.Exp(-1); math.Abs(got-want) > 1e-4 {
		t.Errorf("predicted %g, want %g", got, want)
	}
}
