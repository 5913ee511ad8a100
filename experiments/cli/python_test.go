package cli

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fieldcast/fieldcast/experiments/internal/toytest"
)

// The test runs the manual's own text, under $PYTHON or else python3.
func TestThePythonRecipe(t *testing.T) {
	python := cmp.Or(os.Getenv("PYTHON"), "python3")
	if exec.CommandContext(t.Context(), python, "-c", "import xarray, netCDF4").Run() != nil {
		t.Skip("needs Python with xarray and netCDF4")
	}
	page, err := os.ReadFile("../../docs/your-data.md")
	if err != nil {
		t.Fatal(err)
	}
	_, recipe, _ := strings.Cut(string(page), "```python\n")
	recipe, _, _ = strings.Cut(recipe, "```")
	dir := filepath.Dir(toytest.WriteRecord(t, 0, 120))
	self, err := os.Executable()
	if err == nil {
		err = os.Symlink(self, filepath.Join(dir, "fieldcast"))
	}
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), python, "-c", recipe)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "PATH="+dir+string(os.PathListSeparator)+os.Getenv("PATH"), stepTime+"=0s", "FIELDCAST_MODELS=persistence")
	printed, err := cmd.CombinedOutput()
	for _, want := range []string{"coverage", "datetime64", "1970-01-05T23:00", "t2m_upper"} {
		if err != nil || !strings.Contains(string(printed), want) {
			t.Fatalf("the recipe gave %v, and should print %q:\n%s", err, want, printed)
		}
	}
}
