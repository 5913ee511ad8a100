package toytest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/experiments/config"
)

// WriteReadings saves trajectories of 6 frames on a grid of 4x3, whose u is 100 n + k + x.
func WriteReadings(t *testing.T, trajectories int) string {
	t.Helper()
	var text strings.Builder
	text.WriteString("run,t,x,y,u,nu\n")
	for i := range trajectories * 6 * 12 {
		n, k, x, y := i/72, i/12%6, i/3%4, i%3
		fmt.Fprintf(&text, "%d,%g,%d,%d,%d,%d\n", n, float64(k)/2, x, y, 100*n+k+x, n)
	}
	return WriteText(t, "readings.csv", text.String())
}

// WriteText saves text under a name in a new folder, and returns its path.
func WriteText(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// Custom returns a config that runs persistence on a file of [WriteReadings].
func Custom(t *testing.T, path string, overrides ...string) config.Config {
	t.Helper()
	c, err := config.Load("custom", append([]string{"data.path=" + path, "data.parameters=nu", "models=persistence"}, overrides...)...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// WantError fails the test unless an error's message holds each of the parts.
func WantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}
