package disk

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/fieldcast/fieldcast/datasets/internal/mapped"
)

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path, want, failure := filepath.Join(dir, "values"), []float32{1, -2.5}, errors.New("full")
	write := func(values []float32, result error) error {
		return WriteAtomic(path, func(file *os.File) error {
			_, err := file.Write(mapped.Bytes(values))
			return errors.Join(err, result)
		})
	}
	if err := write(want, nil); err != nil {
		t.Fatal(err)
	}
	if err := write([]float32{7}, failure); !errors.Is(err, failure) {
		t.Errorf("got %v, want %v", err, failure)
	}
	mapping, err := mapped.File(path)
	if err != nil {
		t.Fatal(err)
	}
	if got := mapped.Floats(mapping); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if entries, err := os.ReadDir(dir); errors.Join(err, mapping.Unmap()) != nil || len(entries) != 1 {
		t.Errorf("the folder holds %v (%v)", entries, err)
	}
}

func TestRemoveLeftovers(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a", "a.partial-1", "b.partial-2"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for i, path := range []string{filepath.Join(dir, "a"), dir} {
		err := RemoveLeftovers(path)
		if left, _ := os.ReadDir(dir); err != nil || len(left) != 2-i || left[0].Name() != "a" {
			t.Errorf("clearing %s left %v (%v)", path, left, err)
		}
	}
}
