//go:build !windows

package hdf5

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestBrokenLibraryGivesItsReason(t *testing.T) {
	prefix := t.TempDir()
	broken := filepath.Join(prefix, condaLibrary)
	if err := errors.Join(os.Mkdir(filepath.Dir(broken), 0o700), os.WriteFile(broken, []byte("no library"), 0o600)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("FIELDCAST_HDF5", "")
	t.Setenv("CONDA_PREFIX", prefix)
	if !slices.Contains(candidates(), broken) {
		t.Errorf("%s is not among %v", broken, candidates())
	}
	if _, err := openFirst([]string{filepath.Join(prefix, "absent"), broken}); err == nil || !strings.Contains(err.Error(), broken) {
		t.Errorf("got %v, want why %s does not load", err, broken)
	}
}
