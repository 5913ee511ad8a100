package report

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/experiments"
	"github.com/fieldcast/fieldcast/experiments/internal/toytest"
	"github.com/fieldcast/fieldcast/experiments/sweep"
)

func TestMain(m *testing.M) { toytest.Main(m) }

func TestPagesAreCompleteAndKeepNamesAsText(t *testing.T) {
	dir, lab := t.TempDir(), experiments.Lab{Command: []string{"fieldcast", "<b>it's</b>"}}
	if _, _, err := Write(dir); err == nil || !strings.Contains(err.Error(), "holds no results") {
		t.Errorf("an empty folder gave %v", err)
	}
	s, err := sweep.Plan(t.Context(), lab, dir, "diffusion", toytest.Overrides("data.seed=0,1", "seed=0,13")...)
	if err == nil {
		err = s.Execute(t.Context(), lab, sweep.Shard{})
	}
	if err != nil {
		t.Fatal(err)
	}
	for folder, parts := range map[string][]string{
		dir:                                      {"t_out test against data.seed", "seed=13: failed", `class="best"`},
		filepath.Join(dir, "data.seed=0,seed=0"): {"toy on the test split", "checkpoint_every"},
	} {
		if _, _, err := Write(folder); err != nil {
			t.Fatal(err)
		}
		content, err := os.ReadFile(filepath.Join(folder, pageFile))
		if err != nil {
			t.Fatal(err)
		}
		page := string(content)
		for _, part := range append(parts, "Training loss", "Error against time", "Spectrum", "data:image/gif;base64,", "&lt;b&gt;it") {
			if !strings.Contains(page, part) {
				t.Errorf("the page of %s lacks %q", folder, part)
			}
		}
		if strings.Contains(page, "<b>") || strings.Count(page, "src=") != strings.Count(page, `src="data:`) {
			t.Errorf("the page of %s has a user's markup, or refers to another file", folder)
		}
	}
}
